/* Very many of each thing, with exact results and under a memory cap. A cap is the component's
 * buffers, which do not grow, plus what must be kept for each item. */
#include "meter.h"
#include "suites.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static long buffers(void)
{
    enum { LINKS = 8 * MIB };
    return LINKS + parameter_read("buffer_limit");
}

/* Written, so that it is resident before the meter starts. */
static void *touched(size_t bytes)
{
    return memset(guarded_alloc(bytes), -1, bytes);
}

typedef struct {
    pid_t target;
    atomic_int issued;
} flood_t;

/* The target stays stopped for as long as the origin gets on without it. */
static void *continue_on_stall(void *argument)
{
    enum { QUIET_SPELLS = 5 };
    flood_t *flood = argument;
    for (int seen = 0, quiet = 0; quiet < QUIET_SPELLS; dawdle()) {
        quiet = seen == flood->issued && seen > 0 ? quiet + 1 : 0;
        seen = flood->issued;
    }
    kill(flood->target, SIGCONT);
    return NULL;
}

static void flood_each_other(window_t *window, int stopped, int count)
{
    flood_t flood = {.target = getpid()};
    MPI_Bcast(&flood.target, 1, MPI_INT, stopped, window->comm);
    /* Connections and locks come first. */
    word_read(window, window->next, 0);
    MPI_Barrier(window->comm);
    pthread_t watcher;
    bool stops = window->next == stopped;
    if (stops) {
        REQUIRE(0 == kill(flood.target, SIGSTOP));
        REQUIRE(0 == pthread_create(&watcher, NULL, continue_on_stall, &flood));
    }
    MPI_Aint start = window_at(window, window->next, 0);
    static const word_t addends[] = {1, 2, 3};
    for (int i = 0; i < count; i++) {
        atomic_store_explicit(&flood.issued, i + 1, memory_order_relaxed);
        MPI_Accumulate(&addends[i % 3], 1, MPI_INT64_T, window->next, start, 1, MPI_INT64_T,
                       MPI_SUM, window->win);
    }
    window_settle(window);
    if (stops) {
        pthread_join(watcher, NULL);
    }
    CHECK_EQUAL(2L * count - (0 != count % 3), own_words(window)[0]);
    own_words(window)[0] = 0;
    window_settle(window);
}

static void accumulates_at_a_stopped_target(const variant_t *variant)
{
    int count = scaled(1000000);
    window_t *window = words_open(variant, 1);
    window_lock_all(window);
    meter_t meter = meter_start();
    for (int stopped = 0; stopped < window->size; stopped++) {
        flood_each_other(window, stopped, count);
    }
    meter_stop(meter, variant, "accumulates", count, buffers());
    window_close(window);
}

static void pending_requests(const variant_t *variant)
{
    enum { BYTES_A_REQUEST = 256 };
    int count = scaled(100000);
    window_t *window = words_open(variant, 1);
    window_lock_all(window);
    word_t *tickets = touched(count * sizeof *tickets);
    MPI_Request *requests = touched(count * sizeof *requests);
    operation_t draw = word_operation(CALL_RGET_ACCUMULATE, window->next, 0);
    draw.source = &(word_t){1};
    draw.op = MPI_SUM;
    meter_t meter = meter_start();
    for (int i = 0; i < count; i++) {
        draw.result = &tickets[i];
        operation_issue(window, draw, &requests[i]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < count; i++) {
        CHECK_EQUAL(i, tickets[i]);
    }
    meter_stop(meter, variant, "requests", count, buffers() + (long) count * BYTES_A_REQUEST);
    guarded_free(requests);
    guarded_free(tickets);
    window_close(window);
}

/* Every number below the count comes once, in no useful order. */
static int scattered(int i, int count)
{
    const long prime = 2147483647;
    return (int) (i * prime % count);
}

/* Each region is one word, with a word between it and the next. */
static void attached_regions(const variant_t *variant)
{
    enum { BYTES_A_REGION = 256 };
    int count = scaled(100000);
    window_t *window = window_open(variant, 0);
    word_t *pool = flavor_alloc(variant->flavor, 2 * count * sizeof *pool);
    word_t *values = touched(count * sizeof *values);
    MPI_Aint next_pool;
    MPI_Sendrecv(&(MPI_Aint){(MPI_Aint) pool}, 1, MPI_AINT, window->previous, 0, &next_pool, 1,
                 MPI_AINT, window->next, 0, window->comm, MPI_STATUS_IGNORE);
    memset(pool, 0, 2 * count * sizeof *pool);
    meter_t meter = meter_start();
    for (int i = 0; i < count; i++) {
        MPI_Win_attach(window->win, &pool[2 * scattered(i, count)], sizeof *pool);
    }
    epoch_begin(window, window->next);
    for (int i = 0; i < count; i++) {
        values[i] = i + 1;
        word_put(window, window->next, next_pool / sizeof *pool + 2 * i, &values[i]);
    }
    epoch_end(window);
    for (int i = 0; i < count; i++) {
        CHECK(i + 1 == pool[2 * i] && 0 == pool[2 * i + 1], "at region %d", i);
        MPI_Win_detach(window->win, &pool[2 * i]);
    }
    meter_stop(meter, variant, "regions", count, buffers() + (long) count * BYTES_A_REGION);
    window_close(window);
    guarded_free(values);
    guarded_free(pool);
}

/* Block i has one or two of the three ints from 3 * i on, in no pattern that a stride describes. */
static int block_length(int i)
{
    return 1 + __builtin_parity(i);
}

static MPI_Datatype irregular_type(int blocks, int *ints)
{
    int *lengths = guarded_alloc(blocks * sizeof *lengths);
    int *starts = guarded_alloc(blocks * sizeof *starts);
    *ints = 0;
    for (int i = 0; i < blocks; i++) {
        starts[i] = 3 * i;
        *ints += lengths[i] = block_length(i);
    }
    MPI_Datatype type;
    MPI_Type_indexed(blocks, lengths, starts, MPI_INT, &type);
    MPI_Type_commit(&type);
    guarded_free(starts);
    guarded_free(lengths);
    return type;
}

static void datatype_blocks(const variant_t *variant)
{
    enum { BYTES_A_BLOCK = 64 };
    int blocks = scaled(1000000);
    int ints;
    MPI_Datatype type = irregular_type(blocks, &ints);
    size_t bytes = 3 * blocks * sizeof(int);
    window_t *window = window_open(variant, bytes);
    window_lock_all(window);
    int *packed = touched(ints * sizeof *packed);
    int *fetched = touched(bytes);
    for (int i = 0; i < ints; i++) {
        packed[i] = i + 1;
    }
    operation_t operation = {
        CALL_PUT, window->next, 0, {1, type}, packed, fetched, .source_layout = {ints, MPI_INT}};

    meter_t meter = meter_start();
    operation_issue(window, operation, NULL);
    MPI_Win_flush(window->next, window->win);
    operation.call = CALL_GET_ACCUMULATE;
    operation.op = MPI_SUM;
    operation_issue(window, operation, NULL);
    window_settle(window);
    /* A neighbour's mapped window counts as resident here, too. */
    meter_stop(meter, variant, "blocks", blocks,
               buffers() + (long) (bytes + blocks * (size_t) BYTES_A_BLOCK));

    const int *own = window->base;
    for (int i = 0, value = 0; i < 3 * blocks; i++) {
        bool in_block = i % 3 < block_length(i / 3);
        value += in_block;
        CHECK_EQUAL(in_block ? value : -1, fetched[i]);
        CHECK_EQUAL(in_block ? 2 * value : 0, own[i]);
    }
    MPI_Type_free(&type);
    guarded_free(fetched);
    guarded_free(packed);
    window_close(window);
}

static void live_windows(const variant_t *variant)
{
    enum { DESCRIPTORS = 1024, BYTES_A_WINDOW = 48 * KIB };
    int count = scaled(1000);
    struct rlimit before;
    REQUIRE(0 == getrlimit(RLIMIT_NOFILE, &before));
    REQUIRE(0 == setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, before.rlim_max}));
    window_t **windows = touched(count * sizeof *windows);
    meter_t meter = meter_start();
    for (int i = 0; i < count; i++) {
        windows[i] = words_open(variant, EXERCISE_WORDS);
    }
    for (int i = 0; i < count; i++) {
        exercise(windows[i]);
    }
    for (int i = 0; i < count; i++) {
        window_close(windows[scattered(i, count)]);
    }
    meter_stop(meter, variant, "windows", count, buffers() + (long) count * BYTES_A_WINDOW);
    guarded_free(windows);
    REQUIRE(0 == setrlimit(RLIMIT_NOFILE, &before));
}

static void create_free_cycles(const variant_t *variant)
{
    /* Room for a ring in each direction, which are touched bit by bit. */
    enum { WARM_UP = 100, FLAT = MIB + MIB / 2 };
    int count = scaled(10000);
    for (int i = 0; i < WARM_UP; i++) {
        exercise_new_window(variant);
    }
    meter_t meter = meter_start();
    for (int i = 0; i < count; i++) {
        exercise_new_window(variant);
    }
    meter_stop(meter, variant, "cycles", count, FLAT);
}

/* Rank 0 has the window, and rank 1 the buffer. */
static void transfer_over_four_gibibytes(const variant_t *variant)
{
    const int count = (1 << 29) + 3;
    window_t *window = words_open(variant, 0 == job.rank ? count : 0);
    window_lock_all(window);
    word_t *words = 0 == job.rank ? window->base : guarded_alloc(count * sizeof *words);
    for (int i = 0; 1 == job.rank && i < count; i++) {
        words[i] = i;
    }
    static const call_t calls[] = {CALL_PUT, CALL_ACCUMULATE, CALL_GET};
    for (int i = 0; 1 == job.rank && i < COUNT_OF(calls); i++) {
        operation_issue(
            window,
            (operation_t){calls[i], 0, 0, {count, MPI_INT64_T}, words, words, .op = MPI_SUM}, NULL);
        MPI_Win_flush(0, window->win);
    }
    window_settle(window);
    int right = 0;
    while (right < count && 2 * right == words[right]) {
        right++;
    }
    CHECK_EQUAL(count, right);
    if (0 != job.rank) {
        guarded_free(words);
    }
    window_close(window);
}

#define CASE(name, body, flavors, syncs, needs)                                                    \
    {                                                                                              \
        name, body, flavors, syncs, 2, NEEDS_NEWRMA | (needs)                                      \
    }

static const test_case_t cases[] = {
    CASE("accumulates-at-a-stopped-target", accumulates_at_a_stopped_target, FLAVORS_BY_ROUTE,
         SYNC_OWN, 0),
    CASE("pending-requests", pending_requests, FLAVORS_BY_ROUTE, SYNC_OWN, 0),
    CASE("attached-regions", attached_regions, FLAVORS_DYNAMIC, SYNC_FENCE, 0),
    CASE("datatype-blocks", datatype_blocks, FLAVORS_BY_ROUTE, SYNC_OWN, 0),
    CASE("live-windows", live_windows, FLAVORS_BY_ROUTE, SYNC_FENCE, 0),
    CASE("create-free-cycles", create_free_cycles, FLAVORS_BY_ROUTE, SYNC_FENCE, 0),
    CASE("transfer-over-four-gibibytes", transfer_over_four_gibibytes, FLAVORS_BY_ROUTE, SYNC_OWN,
         NEEDS_OWN_JOB),
};

const test_suite_t scale_suite = TEST_SUITE("scale", cases);
