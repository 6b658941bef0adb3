/* A target that waits inside MPI, in whatever way, serves its origins. The job without the
 * progress thread is the one that puts these to the test. */
#include "suites.h"

/* Rank 0 waits until each other rank has read from it and then released it. */
typedef struct {
    const variant_t *variant;
    window_t *flags;
    int origins;
} scene_t;

static void meet_in_barrier(const scene_t *scene)
{
    MPI_Barrier(scene->variant->comm);
}

static void meet_in_new_window(const scene_t *scene)
{
    window_close(words_open(scene->variant, 1));
}

static void send_message(const scene_t *scene)
{
    MPI_Send(NULL, 0, MPI_BYTE, 0, 0, scene->variant->comm);
}

static void wait_in_receive(const scene_t *scene)
{
    for (int origin = 1; origin <= scene->origins; origin++) {
        MPI_Recv(NULL, 0, MPI_BYTE, origin, 0, scene->variant->comm, MPI_STATUS_IGNORE);
    }
}

static void wait_by_probing(const scene_t *scene)
{
    for (int found = 0; !found;) {
        MPI_Iprobe(scene->origins, 0, scene->variant->comm, &found, MPI_STATUS_IGNORE);
    }
    wait_in_receive(scene);
}

static void raise_flag(const scene_t *scene)
{
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, scene->flags->win);
    word_fetch(scene->flags, 0, 0, 1, MPI_SUM);
    MPI_Win_unlock(0, scene->flags->win);
}

static void poll_by(const scene_t *scene, call_t call)
{
    word_t seen = 0;
    operation_t fetch = word_operation(call, 0, 0);
    fetch.op = MPI_NO_OP;
    fetch.result = &seen;
    window_lock_all(scene->flags);
    while (seen < scene->origins) {
        operation_issue(scene->flags, fetch, NULL);
        if (!call_traits[call].has_request) {
            MPI_Win_flush_local(0, scene->flags->win);
        }
    }
}

static void wait_by_fetching(const scene_t *scene)
{
    poll_by(scene, CALL_FETCH_AND_OP);
}

static void wait_by_requests(const scene_t *scene)
{
    poll_by(scene, CALL_RGET_ACCUMULATE);
}

static void wait_by_locking(const scene_t *scene)
{
    for (word_t seen = 0; seen < scene->origins;) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, scene->flags->win);
        word_get(scene->flags, 0, 0, &seen);
        MPI_Win_unlock(0, scene->flags->win);
    }
}

static void wait_by_flushing(const scene_t *scene)
{
    window_lock_all(scene->flags);
    while (own_words(scene->flags)[0] < scene->origins) {
        MPI_Win_flush(0, scene->flags->win);
    }
}

static void wait_by_syncing(const scene_t *scene)
{
    window_lock_all(scene->flags);
    while (own_words(scene->flags)[0] < scene->origins) {
        MPI_Win_sync(scene->flags->win);
    }
}

static void complete_epoch(const scene_t *scene)
{
    epoch_start(scene->flags, 1, (int[]){0}, 0);
    MPI_Win_complete(scene->flags->win);
}

static void wait_by_testing(const scene_t *scene)
{
    for (int origin = 1; origin <= scene->origins; origin++) {
        epoch_post(scene->flags, 1, &origin, 0);
        for (int done = 0; !done;) {
            MPI_Win_test(scene->flags->win, &done);
        }
    }
}

static void any_wait_serves_another_window(const variant_t *variant)
{
    const struct {
        void (*wait)(const scene_t *scene);
        void (*release)(const scene_t *scene);
    } ways[] = {
        {meet_in_barrier, meet_in_barrier}, {meet_in_new_window, meet_in_new_window},
        {wait_in_receive, send_message},    {wait_by_probing, send_message},
        {wait_by_fetching, raise_flag},     {wait_by_locking, raise_flag},
        {wait_by_requests, raise_flag},     {wait_by_flushing, raise_flag},
        {wait_by_syncing, raise_flag},      {wait_by_testing, complete_epoch},
    };
    for (int i = 0; i < COUNT_OF(ways); i++) {
        check_context("way %d", i);
        window_t *data = words_open(variant, 1);
        own_words(data)[0] = 42;
        scene_t scene = {variant, words_open(variant, 1), data->size - 1};
        if (0 == data->rank) {
            ways[i].wait(&scene);
        } else {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, data->win);
            CHECK_EQUAL(42, word_read(data, 0, 0));
            MPI_Win_unlock(0, data->win);
            ways[i].release(&scene);
        }
        window_close(scene.flags);
        window_close(data);
    }
}

/* The origin starts only after a large message, which rank 0's test loop alone must push out. */
static void test_loop_moves_messages(const variant_t *variant)
{
    enum { BYTES = 1 << 20 };
    scene_t scene = {variant, words_open(variant, 1), variant_size(variant) - 1};
    char *sent = pattern_alloc(BYTES, 1);
    char *received = guarded_alloc(BYTES);
    if (0 == scene.flags->rank) {
        MPI_Request request;
        MPI_Isend(sent, BYTES, MPI_BYTE, scene.origins, 0, variant->comm, &request);
        wait_by_testing(&scene);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        if (scene.origins == scene.flags->rank) {
            MPI_Recv(received, BYTES, MPI_BYTE, 0, 0, variant->comm, MPI_STATUS_IGNORE);
            CHECK_BYTES(sent, received, BYTES);
        }
        complete_epoch(&scene);
    }
    guarded_free(received);
    guarded_free(sent);
    window_close(scene.flags);
}

/* As mpi4py's mutex does: a token goes round, and no rank flushes the one that it sends to. */
static void operations_leave_unflushed(const variant_t *variant)
{
    enum { LAPS = 10 };
    window_t *window = words_open(variant, 1);
    const word_t one = 1;
    window_lock_all(window);
    for (int lap = 0; lap < LAPS; lap++) {
        while (own_words(window)[0] < lap + (0 != window->rank)) {
            MPI_Win_sync(window->win);
            MPI_Win_flush(window->rank, window->win);
        }
        word_accumulate(window, window->next, 0, &one, MPI_SUM);
    }
    window_settle(window);
    CHECK_EQUAL(LAPS, own_words(window)[0]);
    window_close(window);
}

static const test_case_t cases[] = {
    {"any-wait-serves-another-window", any_wait_serves_another_window,
     .flavors = FLAVORS_BY_ROUTE | FLAVOR_DYNAMIC_MALLOC, .min_ranks = 2},
    {"test-loop-moves-messages", test_loop_moves_messages, .flavors = FLAVORS_BY_ROUTE,
     .min_ranks = 2},
    {"operations-leave-unflushed", operations_leave_unflushed, .flavors = FLAVORS_ALL,
     .min_ranks = 2},
};

const test_suite_t progress_suite = TEST_SUITE("progress", cases);
