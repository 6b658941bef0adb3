/* Every rank adds to random words of a table spread over all ranks. SIZE: bytes on each rank. */
#include "window.h"
#include "workload.h"

enum { UPDATES = 256 }; /* between flushes */

static window_t window;
static uint64_t table_words;
static uint64_t issued;

typedef struct {
    int owner;
    uint64_t word;
    int64_t addend;
} update_t;

/* Scales by multiplying, as a division would cost as much as the update itself. */
static update_t nth_update(int rank, uint64_t n)
{
    uint64_t bits = scramble((uint64_t) rank, n);
    return (update_t){.owner = (int) (((bits >> 8 & 0xffffff) * (uint64_t) job_size) >> 24),
                      .word = ((bits >> 32) * table_words) >> 32,
                      .addend = 1 + (int64_t) (bits & 0xff)};
}

static int random_access_open(case_t *spec)
{
    table_words = (spec->size + sizeof(int64_t) - 1) / sizeof(int64_t);
    issued = 0;
    if (!window_open_zeroed(&window, spec->flavor, table_words * sizeof(int64_t))) {
        return 0;
    }
    MPI_Win_lock_all(0, window.win);
    return UPDATES;
}

static void random_access_run(long iterations)
{
    int64_t addends[UPDATES];
    for (long i = 0; i < iterations; i++) {
        for (int k = 0; k < UPDATES; k++) {
            update_t update = nth_update(job_rank, issued++);
            MPI_Aint at = window_displacement(&window, update.owner, update.word * sizeof(int64_t));
            addends[k] = update.addend;
            MPI_Accumulate(&addends[k], 1, MPI_INT64_T, update.owner, at, 1, MPI_INT64_T, MPI_SUM,
                           window.win);
        }
        MPI_Win_flush_all(window.win);
    }
}

/* Takes every rank's updates back, which must leave zeros. */
static bool random_access_close(void)
{
    int64_t *table = window.base;
    bool right = true;
    MPI_Win_unlock_all(window.win);
    window_begin_local(&window);
    for (int rank = 0; rank < job_size; rank++) {
        for (uint64_t n = 0; n < issued; n++) {
            update_t update = nth_update(rank, n);
            table[update.word] -= update.owner == job_rank ? update.addend : 0;
        }
    }
    for (uint64_t i = 0; i < table_words; i++) {
        right &= 0 == table[i];
    }
    window_end_local(&window);
    window_close(&window);
    return right;
}

const workload_t random_access_workload = {random_access_open, random_access_run,
                                           random_access_close};
