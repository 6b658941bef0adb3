/* What default settings must do where the network has RMA of its own. For two ranks on two nodes.
 */
#include "support.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { ORIGIN, TARGET };
#define ARRAY_WORDS ((size_t) 128 << 10)

static route_t route_of_an_update(const variant_t *variant, size_t words, MPI_Info info)
{
    window_t *window =
        window_open_with(variant, (window_spec_t){words * sizeof(word_t), .info = info});
    epoch_begin(window, window->next);
    CHECK_EQUAL(0, word_fetch(window, window->next, 0, 1, MPI_SUM));
    epoch_end(window);
    CHECK_EQUAL(1, *own_words(window));
    route_t route = 0;
    while (route < ROUTE_COUNT && 0 == route_counter(window->counters, route, "operations")) {
        route++;
    }
    window_close(window);
    return route;
}

static void auto_gives_counters_to_ucx_atomics(const variant_t *variant)
{
    CHECK(parameter_is("atomics", "auto"), "the choice was not left to the component");
    MPI_Info hint;
    MPI_Info_create(&hint);
    MPI_Info_set(hint, "acc_single_intrinsic", "true");
    CHECK_EQUAL(ROUTE_ATOMIC, route_of_an_update(variant, 1, MPI_INFO_NULL));
    CHECK_EQUAL(ROUTE_ATOMIC, route_of_an_update(variant, ARRAY_WORDS, hint));
    CHECK_EQUAL(ROUTE_AM, route_of_an_update(variant, ARRAY_WORDS, MPI_INFO_NULL));
    MPI_Info_free(&hint);
}

/* The origin is not the target's parent, so it cannot wait for the stop. */
static bool is_stopped(pid_t process)
{
    char pattern[128];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/stat", (int) process);
    glob_t threads;
    REQUIRE(0 == glob(pattern, 0, NULL, &threads));
    bool stopped = true;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char state = 0;
        FILE *file = fopen(threads.gl_pathv[i], "re");
        REQUIRE(NULL != file && 1 == fscanf(file, "%*d (%*[^)]) %c", &state));
        fclose(file);
        stopped &= 'T' == state;
    }
    globfree(&threads);
    return stopped;
}

static void put_and_get_back(window_t *window, int bytes)
{
    operation_t transfer = {CALL_PUT, TARGET, .layout = {bytes, MPI_BYTE},
                            pattern_alloc(bytes, bytes), guarded_alloc(bytes)};
    for (; transfer.call <= CALL_GET; transfer.call++) {
        operation_issue(window, transfer, NULL);
        MPI_Win_flush(TARGET, window->win);
    }
    CHECK_BYTES(transfer.source, transfer.result, bytes);
    guarded_free(transfer.result);
    guarded_free((void *) transfer.source);
}

static void auto_reaches_a_stopped_target(const variant_t *variant)
{
    CHECK(parameter_is("transfers", "auto"), "the choice was not left to the component");
    const int sizes[] = {8, 4096, ARRAY_WORDS * sizeof(word_t)};
    window_t *window = words_open(variant, ARRAY_WORDS);
    int target = getpid();
    MPI_Bcast(&target, 1, MPI_INT, TARGET, window->comm);
    epoch_begin(window, ORIGIN == window->rank ? TARGET : NO_TARGET);
    if (ORIGIN == window->rank) {
        /* The connection, the lock and the key take the target's help, once. */
        put_and_get_back(window, sizeof(word_t));
        unsigned long long before = route_counter(window->counters, ROUTE_NATIVE, "operations");
        REQUIRE(0 == kill(target, SIGSTOP));
        while (!is_stopped(target)) {
            dawdle();
        }
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            put_and_get_back(window, sizes[i]);
        }
        CHECK(is_stopped(target), "the target ran");
        REQUIRE(0 == kill(target, SIGCONT));
        CHECK_EQUAL(before + 2ULL * COUNT_OF(sizes),
                    route_counter(window->counters, ROUTE_NATIVE, "operations"));
    }
    epoch_end(window);
    if (TARGET == window->rank) {
        void *last = pattern_alloc(window->bytes, window->bytes);
        CHECK_BYTES(last, window->base, window->bytes);
        guarded_free(last);
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"auto-gives-counters-to-ucx-atomics", auto_gives_counters_to_ucx_atomics,
     .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_SHARED, .needs = NEEDS_NODES},
    {"auto-reaches-a-stopped-target", auto_reaches_a_stopped_target,
     .flavors = FLAVORS_BY_ROUTE | FLAVOR_DYNAMIC_MALLOC, .syncs = SYNC_EXCLUSIVE | SYNC_LOCK_ALL,
     .needs = NEEDS_NODES},
};

const test_suite_t verbs_suite = TEST_SUITE("verbs", cases);
