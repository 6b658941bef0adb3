/*
 * Counts keys in a distributed table with open addressing. An iteration claims or finds a key's
 * bucket by compare-and-swap, adds one to its count, and looks an earlier key up.
 * SIZE: bytes on each rank.
 */
#include "window.h"
#include "workload.h"

#include <stdlib.h>

typedef struct {
    int64_t key; /* 0 while free */
    int64_t count;
} bucket_t;

enum { MIN_BUCKETS = 4 };

static window_t window;
static uint64_t buckets_per_rank;
static uint64_t buckets;
static uint64_t inserted;
static bool all_found;

/* Keys come from a set that fills half of the table. */
static int64_t nth_key(int rank, uint64_t n)
{
    return 1 + (int64_t) (scramble((uint64_t) rank, n) % (buckets / 2));
}

static MPI_Aint locate(uint64_t bucket, size_t field, int *owner)
{
    *owner = (int) (bucket / buckets_per_rank);
    return window_displacement(&window, *owner,
                               bucket % buckets_per_rank * sizeof(bucket_t) + field);
}

/* Returns the key's bucket; claims a free one if asked to. Notes a key that is not there. */
static uint64_t find(int64_t key, bool claim)
{
    static const int64_t free_key = 0;
    uint64_t hash = scramble(UINT16_MAX, (uint64_t) key) >> 1;
    for (uint64_t probes = 0; probes < buckets; probes++) {
        uint64_t bucket = (hash + probes) % buckets;
        int owner = 0;
        int64_t held = -1;
        MPI_Aint at = locate(bucket, offsetof(bucket_t, key), &owner);
        if (claim) {
            MPI_Compare_and_swap(&key, &free_key, &held, MPI_INT64_T, owner, at, window.win);
        } else {
            MPI_Fetch_and_op(&key, &held, MPI_INT64_T, owner, at, MPI_NO_OP, window.win);
        }
        MPI_Win_flush(owner, window.win);
        if (key == held || free_key == held) {
            all_found &= claim || key == held;
            return bucket;
        }
    }
    all_found = false;
    return 0;
}

static int hash_table_open(case_t *spec)
{
    buckets_per_rank = spec->size / sizeof(bucket_t);
    if (buckets_per_rank < MIN_BUCKETS) {
        job_fail("%s: the size must be %zu at least", spec->name, MIN_BUCKETS * sizeof(bucket_t));
    }
    buckets = buckets_per_rank * (uint64_t) job_size;
    inserted = 0;
    all_found = true;
    if (!window_open_zeroed(&window, spec->flavor, buckets_per_rank * sizeof(bucket_t))) {
        return 0;
    }
    MPI_Win_lock_all(0, window.win);
    return 1;
}

static void hash_table_run(long iterations)
{
    static const int64_t one = 1;
    for (long i = 0; i < iterations; i++) {
        int owner = 0;
        uint64_t bucket = find(nth_key(job_rank, inserted++), true);
        MPI_Aint at = locate(bucket, offsetof(bucket_t, count), &owner);
        MPI_Accumulate(&one, 1, MPI_INT64_T, owner, at, 1, MPI_INT64_T, MPI_SUM, window.win);
        find(nth_key(job_rank, inserted / 2), false);
    }
    MPI_Win_flush_all(window.win);
}

/* Over all ranks, each key's count in the table must equal the times that it was inserted. */
static bool hash_table_close(void)
{
    const bucket_t *table = window.base;
    int64_t keys = (int64_t) buckets / 2;
    int64_t *balance = job_allocate((size_t) (keys + 1) * sizeof(int64_t));
    bool right = all_found;
    MPI_Win_unlock_all(window.win);
    window_begin_local(&window);
    for (uint64_t i = 0; right && i < buckets_per_rank; i++) {
        right = 0 <= table[i].key && table[i].key <= keys;
        balance[right ? table[i].key : 0] += table[i].count;
    }
    window_end_local(&window);
    for (uint64_t n = 0; n < inserted; n++) {
        balance[nth_key(job_rank, n)]--;
    }
    MPI_Allreduce(MPI_IN_PLACE, balance, (int) keys + 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    for (int64_t key = 0; key <= keys; key++) {
        right &= 0 == balance[key];
    }
    free(balance);
    window_close(&window);
    return right;
}

const workload_t hash_table_workload = {hash_table_open, hash_table_run, hash_table_close};
