/* When a call says that an operation is complete, locally or at the target, it is. */
#include "shapes.h"
#include "suites.h"

#include <string.h>

typedef enum {
    BY_WAIT,
    BY_TEST_LOOP,
    BY_FLUSH_LOCAL,
    BY_FLUSH_LOCAL_ALL,
    BY_FLUSH,
    BY_FLUSH_ALL,
    MEANS_COUNT
} means_t;

static const int sizes[] = {SHAPE_GRANULE, 9000, 300000};
enum { MAX_BYTES = 300000, WINDOW_BYTES = 3 * MAX_BYTES };

static void issue_and_complete(window_t *window, operation_t operation, means_t means)
{
    MPI_Request request;
    operation_issue(window, operation, &request);
    switch (means) {
    case BY_WAIT:
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    case BY_TEST_LOOP:
        for (int done = 0; !done;) {
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        break;
    case BY_FLUSH_LOCAL:
        MPI_Win_flush_local(operation.target, window->win);
        break;
    case BY_FLUSH_LOCAL_ALL:
        MPI_Win_flush_local_all(window->win);
        break;
    case BY_FLUSH:
        MPI_Win_flush(operation.target, window->win);
        break;
    default:
        MPI_Win_flush_all(window->win);
    }
    CHECK_EQUAL(MPI_REQUEST_NULL, request);
}

/* The source is spoilt as soon as it may be, and the result is looked at as soon as it may be. */
static void write_then_read(window_t *window, const call_t calls[2], layout_t layout, int bytes,
                            means_t means)
{
    static unsigned seed;
    char *expected = pattern_alloc(bytes, ++seed);
    char *buffer = pattern_alloc(bytes, seed);
    layout_t dense = {bytes, MPI_BYTE};
    operation_t operation = {calls[0],
                             window->next,
                             0,
                             layout,
                             buffer,
                             buffer,
                             .source_layout = dense,
                             .result_layout = dense};
    issue_and_complete(window, operation, means);
    memset(buffer, 0, bytes);
    MPI_Win_flush(window->next, window->win);

    operation.call = calls[1];
    operation.op = MPI_NO_OP;
    issue_and_complete(window, operation, means);
    CHECK_BYTES(expected, buffer, bytes);
    guarded_free(buffer);
    guarded_free(expected);
}

static void buffers_are_done_with(const variant_t *variant)
{
    const call_t pairs[2][2][2] = {
        {{CALL_RPUT, CALL_RGET}, {CALL_RACCUMULATE, CALL_RGET_ACCUMULATE}},
        {{CALL_PUT, CALL_GET}, {CALL_ACCUMULATE, CALL_GET_ACCUMULATE}}};
    window_t *window = window_open(variant, WINDOW_BYTES);
    window_lock_all(window);
    for (int i = 0; i < 2 * COUNT_OF(sizes); i++) {
        shape_t shape = i % 2 ? SHAPE_VECTOR : SHAPE_PLAIN;
        int bytes = sizes[i / 2];
        layout_t layout = shape_build(shape, MPI_BYTE, bytes);
        for (int k = 0; k < 2 * MEANS_COUNT; k++) {
            means_t means = k / 2;
            const call_t *calls = pairs[means > BY_TEST_LOOP][k % 2];
            check_context("%s, %d bytes, %s, means %d", call_traits[calls[0]].name, bytes,
                          shape_name(shape), means);
            write_then_read(window, calls, layout, bytes, means);
        }
        layout_free(layout, MPI_BYTE);
    }
    window_close(window);
}

/* The writer tells the others outside MPI, so nothing but its own call can have moved the data. */
static void publish(window_t *window, atomic_int *written, int round)
{
    int bytes = sizes[round % COUNT_OF(sizes)];
    int target = window->size - 1;
    char *data = pattern_alloc(bytes, round);
    char *seen = guarded_alloc(bytes);
    operation_t operation = {
        round % 2 ? CALL_PUT : CALL_ACCUMULATE, target, 0, {bytes, MPI_BYTE}, data, .result = seen};
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window->win);
    if (0 == window->rank) {
        operation_issue(window, operation, NULL);
        if (round % 5 < 2) {
            MPI_Win_unlock(target, window->win);
            *written = round + 1;
            MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window->win);
        } else {
            round % 5 < 4 ? MPI_Win_flush(target, window->win) : MPI_Win_flush_all(window->win);
            *written = round + 1;
        }
    } else {
        while (*written <= round) {
            MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, window->comm, &(int){0}, MPI_STATUS_IGNORE);
        }
        if (target == window->rank) {
            CHECK_BYTES(data, window->base, bytes);
        } else {
            operation.call = CALL_GET;
            issue_and_complete(window, operation, BY_FLUSH);
            CHECK_BYTES(data, seen, bytes);
        }
    }
    MPI_Win_unlock(target, window->win);
    MPI_Barrier(window->comm);
    guarded_free(seen);
    guarded_free(data);
}

static void others_see_flushed_data(const variant_t *variant)
{
    window_t *window = window_open(variant, MAX_BYTES);
    atomic_int *board = board_open(window->comm);
    for (int round = 0; round < 30; round++) {
        check_context("round %d", round);
        publish(window, board, round);
    }
    board_close(board);
    window_close(window);
}

static void flush_all_covers_every_target(const variant_t *variant)
{
    window_t *window = words_open(variant, variant_size(variant));
    window_lock_all(window);
    for (word_t round = 1; round <= 20; round++) {
        for (int target = 0; target < window->size; target++) {
            word_put(window, target, window->rank, &round);
        }
        window_settle(window);
        for (int origin = 0; origin < window->size; origin++) {
            CHECK_EQUAL(round, own_words(window)[origin]);
        }
        MPI_Barrier(window->comm);
    }
    window_close(window);
}

static void wait_after_the_window_is_gone(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    own_words(window)[0] = 42;
    word_t seen[2] = {0};
    MPI_Request requests[2];
    epoch_begin(window, window->next);
    for (int i = 0; i < 2; i++) {
        operation_t get = word_operation(CALL_RGET, window->next, 0);
        get.result = &seen[i];
        operation_issue(window, get, &requests[i]);
    }
    epoch_end(window);
    CHECK_ERROR(MPI_SUCCESS, MPI_Wait(&requests[0], MPI_STATUS_IGNORE));
    window_close(window);
    CHECK_ERROR(MPI_SUCCESS, MPI_Wait(&requests[1], MPI_STATUS_IGNORE));
    CHECK_EQUAL(2 * 42, seen[0] + seen[1]);
}

/* Rank 0 keeps the lock until the others have seen a test return, so a test that blocks hangs. */
static void test_does_not_block(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    int target = window->size - 1;
    if (0 == window->rank) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window->win);
        word_write(window, target, 0, 7);
    }
    MPI_Barrier(window->comm);
    /* A lock on this node is taken at once, so only a remote origin can have a request waiting. */
    bool waits = 0 != window->rank && ROUTE_AM == window_reach(window, target).plain
                 && OFFLOAD_NEVER == job.transfers;
    word_t seen = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    if (waits) {
        operation_t get = word_operation(CALL_RGET, target, 0);
        get.result = &seen;
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window->win);
        operation_issue(window, get, &request);
        dawdle();
        int done;
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done, "a get passed an exclusive lock");
    }
    MPI_Barrier(window->comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(waits ? 7 : 0, seen);
    if (waits || 0 == window->rank) {
        MPI_Win_unlock(target, window->win);
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"buffers-are-done-with", buffers_are_done_with, .flavors = FLAVORS_BY_ROUTE},
    {"others-see-flushed-data", others_see_flushed_data, .flavors = FLAVORS_ALL, .min_ranks = 2},
    {"flush-all-covers-every-target", flush_all_covers_every_target, .flavors = FLAVORS_ALL},
    {"wait-after-the-window-is-gone", wait_after_the_window_is_gone, .flavors = FLAVORS_ALL,
     .syncs = SYNCS_PASSIVE},
    {"test-does-not-block", test_does_not_block, .min_ranks = 3,
     .needs = NEEDS_NODES | NEEDS_NEWRMA},
};

const test_suite_t completion_suite = TEST_SUITE("completion", cases);
