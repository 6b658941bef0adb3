/* What the component adds to a process: libraries, signal handlers, a thread, files. Each case must
 * come before any window with a stream peer. */
#include "suites.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static window_t *open_and_use(const variant_t *variant, flavor_t flavor)
{
    variant_t flavored = *variant;
    flavored.flavor = flavor;
    window_t *window = words_open(&flavored, EXERCISE_WORDS);
    exercise(window);
    return window;
}

static void mapped_windows_need_no_thread(const variant_t *variant)
{
    thread_list_t before = process_threads_since(NULL);
    window_t *window = open_and_use(variant, variant->flavor);
    CHECK_EQUAL(0, process_threads_since(&before).count);
    CHECK(process_maps_at(window->base, "(deleted)"), "its memory has a name that could be left");
    window_close(window);
}

static unsigned long long context_switches(const thread_list_t *threads)
{
    unsigned long long total = 0;
    for (int i = 0; i < threads->count; i++) {
        total += thread_status(threads->ids[i], "voluntary_ctxt_switches", 10)
                 + thread_status(threads->ids[i], "nonvoluntary_ctxt_switches", 10);
    }
    return total;
}

static long long cpu_nanoseconds_of_other_threads(void)
{
    struct timespec own;
    struct timespec all;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
    return (all.tv_sec - own.tv_sec) * 1000000000LL + all.tv_nsec - own.tv_nsec;
}

/* A thread that naps, or spins, never has a quiet spell, however long it is given. */
static bool falls_quiet(const thread_list_t *threads)
{
    enum { SPELL_MICROSECONDS = 300000, SPELLS = 30, MAX_BUSY_NANOSECONDS = 100000000 };
    for (int spell = 0; spell < SPELLS; spell++) {
        unsigned long long switches = context_switches(threads);
        long long busy = cpu_nanoseconds_of_other_threads();
        usleep(SPELL_MICROSECONDS);
        if (switches == context_switches(threads)
            && cpu_nanoseconds_of_other_threads() - busy < MAX_BUSY_NANOSECONDS) {
            return true;
        }
    }
    return false;
}

static void check_blocks_signals(pid_t thread)
{
    const int signals[] = {SIGINT, SIGTERM, SIGALRM, SIGUSR1, SIGCHLD, SIGPROF};
    unsigned long long blocked = thread_status(thread, "SigBlk", 16);
    for (int i = 0; i < COUNT_OF(signals); i++) {
        CHECK(blocked & 1ULL << (signals[i] - 1), "a new thread takes signal %d", signals[i]);
    }
}

static thread_list_t started;

/* Runs at exit, after MPI_Finalize. A thread's entry can outlast its join by a moment. */
static void check_threads_are_gone(void)
{
    for (int i = 0; i < started.count; i++) {
        for (int tries = 0; 0 == tgkill(getpid(), started.ids[i], 0); tries++) {
            REQUIRE(CHECK(tries < 1000, "a thread outlives MPI_Finalize"));
            dawdle();
        }
    }
}

static void thread_is_discreet(const variant_t *variant)
{
    thread_list_t before = process_threads_since(NULL);
    window_t *first = open_and_use(variant, FLAVOR_CREATE_MALLOC);
    window_t *second = open_and_use(variant, FLAVOR_DYNAMIC_MALLOC);
    started = process_threads_since(&before);
    atexit(check_threads_are_gone);
    if (1 == job.node_count) {
        CHECK_EQUAL(job.progress_thread, started.count); /* otherwise UCX adds one */
    }
    CHECK(falls_quiet(&started), "a thread keeps running with nothing to do");
    for (int i = 0; i < started.count; i++) {
        check_blocks_signals(started.ids[i]);
    }
    window_close(second);
    window_close(first);
}

static void one_node_needs_no_ucx(const variant_t *variant)
{
    struct sigaction before[NSIG] = {0};
    for (int number = 1; number < NSIG; number++) {
        sigaction(number, NULL, &before[number]);
    }
    bool had_ucx = process_maps("libucs");
    for (flavor_t flavor = 1; flavor & FLAVORS_ALL; flavor <<= 1) {
        window_close(open_and_use(variant, flavor));
    }
    CHECK(!process_maps("newrma_ucx") && had_ucx == process_maps("libucs"), "UCX was loaded");
    for (int number = 1; number < NSIG; number++) {
        struct sigaction after = {0};
        sigaction(number, NULL, &after);
        CHECK(before[number].sa_handler == after.sa_handler, "signal %d was taken", number);
    }
}

static void remote_peers_bring_ucx(const variant_t *variant)
{
    CHECK(!process_maps("newrma_ucx"), "UCX was loaded before it was needed");
    thread_is_discreet(variant);
    CHECK(process_maps("newrma_ucx"), "the remote peers were not reached through UCX");
}

enum { NEEDS_FRESH = NEEDS_OWN_JOB | NEEDS_NEWRMA };

static const test_case_t cases[] = {
    {"mapped-windows-need-no-thread", mapped_windows_need_no_thread,
     .flavors = FLAVORS_STATIC & ~FLAVORS_MALLOC, .syncs = SYNC_EXCLUSIVE,
     .needs = NEEDS_FRESH | NEEDS_ONE_NODE},
    {"thread-is-discreet", thread_is_discreet, .syncs = SYNC_EXCLUSIVE, .min_ranks = 2,
     .needs = NEEDS_FRESH | NEEDS_ONE_NODE},
    {"one-node-needs-no-ucx", one_node_needs_no_ucx, .syncs = SYNC_EXCLUSIVE,
     .needs = NEEDS_FRESH | NEEDS_ONE_NODE},
    {"remote-peers-bring-ucx", remote_peers_bring_ucx, .syncs = SYNC_EXCLUSIVE,
     .needs = NEEDS_FRESH | NEEDS_NODES},
};

const test_suite_t footprint_suite = TEST_SUITE("footprint", cases);
