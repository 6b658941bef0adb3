/*
 * Rank 0, under callgrind, takes each fast path several times and dumps a profile of each time,
 * labelled with the path's name and the number of calls. judge.awk reads those.
 */
#include "support.h"

#include <stdio.h>
#include <valgrind/callgrind.h>

enum { TARGET = 1, PROFILES = 8, MAPPED_CALLS = 1000, CALLS_IN_A_BATCH = 16, MAX_LABEL = 64 };

typedef struct {
    const char *name;
    void (*take)(MPI_Win win);
    traffic_t traffic;
} path_t;

static const word_t operand = 1;
static word_t result;

static void put(MPI_Win win)
{
    MPI_Put(&operand, 1, MPI_INT64_T, TARGET, 0, 1, MPI_INT64_T, win);
}

static void get(MPI_Win win)
{
    MPI_Get(&result, 1, MPI_INT64_T, TARGET, 0, 1, MPI_INT64_T, win);
}

static void accumulate(MPI_Win win)
{
    MPI_Accumulate(&operand, 1, MPI_INT64_T, TARGET, 0, 1, MPI_INT64_T, MPI_SUM, win);
}

static void fetch_and_op(MPI_Win win)
{
    MPI_Fetch_and_op(&operand, &result, MPI_INT64_T, TARGET, 0, MPI_SUM, win);
}

static void compare_and_swap(MPI_Win win)
{
    MPI_Compare_and_swap(&operand, &operand, &result, MPI_INT64_T, TARGET, 0, win);
}

static void flush(MPI_Win win)
{
    MPI_Win_flush(TARGET, win);
}

static void put_and_flush(MPI_Win win)
{
    put(win);
    flush(win);
}

static void unlock_and_lock(MPI_Win win)
{
    MPI_Win_unlock(TARGET, win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, win);
}

static void profile(window_t *window, path_t path, int calls)
{
    char label[MAX_LABEL];
    snprintf(label, sizeof label, "%s-%s %d", route_name(window_reach(window, TARGET).plain),
             path.name, calls);
    window_expect(window, TARGET, path.traffic);
    for (int i = 0; i < PROFILES; i++) {
        /* This one opens the batch, where there is one, and may wake the progress thread. */
        path.take(window->win);
        CALLGRIND_ZERO_STATS;
        CALLGRIND_TOGGLE_COLLECT;
        for (int call = 0; call < calls; call++) {
            path.take(window->win);
        }
        CALLGRIND_TOGGLE_COLLECT;
        CALLGRIND_DUMP_STATS_AT(label);
        flush(window->win);
    }
}

static void profile_paths(const variant_t *variant)
{
    static const path_t paths[] = {
        {"put", put, TRAFFIC_DENSE},
        {"accumulate", accumulate, TRAFFIC_WORDS},
        /* The paths above are profiled on streams too. */
        {"get", get, TRAFFIC_DENSE},
        {"fetch-and-op", fetch_and_op, TRAFFIC_WORDS},
        {"compare-and-swap", compare_and_swap, TRAFFIC_WORDS},
        {"flush", flush, TRAFFIC_NONE},
        {"put-flush", put_and_flush, TRAFFIC_DENSE},
        {"lock-unlock", unlock_and_lock, TRAFFIC_NONE},
    };
    enum { STREAMED_PATHS = 2 };
    window_t *window = words_open(variant, 1);
    if (0 == window->rank) {
        bool is_mapped = ROUTE_MAPPED == window_reach(window, TARGET).plain;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, TARGET, 0, window->win);
        CALLGRIND_START_INSTRUMENTATION;
        for (int i = 0; i < (is_mapped ? COUNT_OF(paths) : STREAMED_PATHS); i++) {
            profile(window, paths[i], is_mapped ? MAPPED_CALLS : CALLS_IN_A_BATCH);
        }
        CALLGRIND_STOP_INSTRUMENTATION;
        MPI_Win_unlock(TARGET, window->win);
    }
    window_close(window);
}

static const test_case_t cases[] = {{"profile", profile_paths, .flavors = FLAVORS_BY_ROUTE}};

int main(int argc, char **argv)
{
    static const test_suite_t suite = TEST_SUITE("paths", cases);
    return test_main(argc, argv, (const test_suite_t *const[]){&suite, NULL});
}
