/* MPI_THREAD_MULTIPLE. */
#include "contention.h"
#include "suites.h"

#include <pthread.h>

enum { THREADS = 4 };

typedef struct worker {
    void (*body)(const struct worker *worker);
    int index;
    const variant_t *variant;
    window_t *window;
    void *data;
    pthread_t thread;
} worker_t;

static void *run_worker(void *argument)
{
    const worker_t *worker = argument;
    worker->body(worker);
    return NULL;
}

static void run_workers(int count, worker_t model)
{
    worker_t workers[THREADS];
    for (int i = 0; i < count; i++) {
        workers[i] = model;
        workers[i].index = i;
        REQUIRE(0 == pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]));
    }
    for (int i = 0; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
    }
}

static int rounds_each(const variant_t *variant)
{
    return contention_rounds(variant) / 2;
}

static void draw_tickets(const worker_t *worker)
{
    int rounds = rounds_each(worker->variant);
    word_t *tickets = (word_t *) worker->data + worker->index * rounds;
    for (int round = 0; round < rounds; round++) {
        tickets[round] = word_fetch(worker->window, 0, 0, 1, MPI_SUM);
    }
}

static void share_one_epoch(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    int count = THREADS * rounds_each(variant);
    word_t *tickets = guarded_alloc(count * sizeof *tickets);
    window_lock_all(window);
    run_workers(THREADS,
                (worker_t){draw_tickets, .variant = variant, .window = window, .data = tickets});
    words_check_permutation(window->comm, tickets, count);
    guarded_free(tickets);
    window_close(window);
}

static void put_own_word(const worker_t *worker)
{
    static const word_t marks[THREADS] = {10, 11, 12, 13};
    word_put(worker->window, worker->window->next, worker->index, &marks[worker->index]);
}

static void main_thread_completes_their_work(const variant_t *variant)
{
    window_t *window = words_open(variant, THREADS);
    epoch_begin(window, window->next);
    run_workers(THREADS, (worker_t){put_own_word, .window = window});
    epoch_end(window);
    for (int i = 0; i < THREADS; i++) {
        CHECK_EQUAL(10 + i, own_words(window)[i]);
    }
    window_close(window);
}

enum { STRIDED_BYTES = 20000, SHARE_BYTES = 2 * STRIDED_BYTES };

/* All threads meet the datatype for the first time at once. */
static void move_by_requests(const worker_t *worker)
{
    window_t *window = worker->window;
    char *source = guarded_alloc(STRIDED_BYTES);
    char *result = guarded_alloc(STRIDED_BYTES);
    layout_t dense = {STRIDED_BYTES, MPI_BYTE};
    operation_t operation = {.target = window->next,
                             .offset = worker->index * SHARE_BYTES,
                             .layout = {1, worker->data},
                             .source = source,
                             .result = result,
                             .source_layout = dense,
                             .result_layout = dense};
    for (int round = 0; round < 10; round++) {
        pattern_fill(source, STRIDED_BYTES, round * THREADS + worker->index);
        operation.call = CALL_RPUT;
        operation_issue(window, operation, NULL);
        MPI_Win_flush_all(window->win);
        operation.call = CALL_RGET;
        operation_issue(window, operation, NULL);
        CHECK_BYTES(source, result, STRIDED_BYTES);
    }
    guarded_free(result);
    guarded_free(source);
}

static void share_a_datatype(const variant_t *variant)
{
    window_t *window = window_open(variant, THREADS * SHARE_BYTES);
    MPI_Datatype strided;
    MPI_Type_vector(STRIDED_BYTES / 10, 10, 20, MPI_BYTE, &strided);
    MPI_Type_commit(&strided);
    window_lock_all(window);
    run_workers(THREADS, (worker_t){move_by_requests, .window = window, .data = strided});
    MPI_Type_free(&strided);
    window_close(window);
}

enum { LOCK_ROUNDS = 20 };

static void lock_own_target(const worker_t *worker)
{
    window_t *window = worker->window;
    for (int target = worker->index; target < window->size; target += THREADS) {
        for (int round = 0; round < LOCK_ROUNDS; round++) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window->win);
            word_write(window, target, 0, word_read(window, target, 0) + 1);
            MPI_Win_unlock(target, window->win);
        }
    }
}

static void lock_different_targets(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    run_workers(THREADS, (worker_t){lock_own_target, .window = window});
    window_settle(window);
    CHECK_EQUAL(LOCK_ROUNDS * window->size, own_words(window)[0]);
    window_close(window);
}

static void use_own_windows(const worker_t *worker)
{
    for (int round = 0; round < 3; round++) {
        exercise_new_window(&worker->variant[worker->index]);
    }
}

static void create_windows_at_once(const variant_t *variant)
{
    variant_t copies[THREADS];
    for (int i = 0; i < THREADS; i++) {
        copies[i] = variant_split(variant, 0, 0);
    }
    run_workers(THREADS, (worker_t){use_own_windows, .variant = copies});
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_free(&copies[i].comm);
    }
}

static void allocate_and_attach(const worker_t *worker)
{
    MPI_Win win = worker->window->win;
    for (int round = 0; round < 200; round++) {
        size_t bytes = 1 + round * 997 % 20000;
        void *memory = flavor_alloc(worker->window->flavor, bytes);
        CHECK_ERROR(MPI_SUCCESS, MPI_Win_attach(win, memory, (MPI_Aint) bytes));
        CHECK_ERROR(MPI_SUCCESS, MPI_Win_detach(win, memory));
        guarded_free(memory);
    }
}

static void allocate_and_attach_at_once(const variant_t *variant)
{
    window_t *window = words_open(variant, EXERCISE_WORDS);
    run_workers(THREADS, (worker_t){allocate_and_attach, .window = window});
    exercise(window);
    window_close(window);
}

/* Rank 0 unlocks only after the second thread of each other rank has used the same window. */
static void wait_or_work(const worker_t *worker)
{
    window_t *window = worker->window;
    int target = 0 == worker->index ? 0 : window->size - 1;
    if (0 != worker->index) {
        dawdle();
    }
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window->win);
    CHECK_EQUAL(0 == target ? 7 : 0, word_read(window, target, 0));
    MPI_Win_unlock(target, window->win);
    if (0 != worker->index) {
        MPI_Barrier(window->comm);
    }
}

static void waiting_for_a_lock_blocks_no_other(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    if (0 == window->rank) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        MPI_Barrier(window->comm);
        MPI_Barrier(window->comm);
        own_words(window)[0] = 7;
        MPI_Win_unlock(0, window->win);
    } else {
        MPI_Barrier(window->comm);
        run_workers(2, (worker_t){wait_or_work, .window = window});
    }
    window_close(window);
}

/* Rank 0 holds its own lock until it hears from the last rank, where this thread waits for it. */
static void wait_for_rank_0(const worker_t *worker)
{
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, worker->window->win);
    CHECK_EQUAL(7, word_read(worker->window, 0, 0));
    MPI_Win_unlock(0, worker->window->win);
}

/* The last rank does its `work` beside a thread that waits for rank 0's lock. */
static void beside_a_waiting_thread(window_t *window, void (*work)(window_t *window))
{
    worker_t waiter = {wait_for_rank_0, .window = window};
    bool is_last = window->size - 1 == window->rank;
    if (0 == window->rank) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
    }
    MPI_Barrier(window->comm);
    if (is_last) {
        REQUIRE(0 == pthread_create(&waiter.thread, NULL, run_worker, &waiter));
        dawdle();
        work(window);
    }
    MPI_Barrier(window->comm);
    if (0 == window->rank) {
        own_words(window)[0] = 7;
        MPI_Win_unlock(0, window->win);
    }
    if (is_last) {
        pthread_join(waiter.thread, NULL);
    }
    window_close(window);
}

static void detach_own_memory(window_t *window)
{
    MPI_Win_detach(window->win, window->base);
    MPI_Win_attach(window->win, window->base, (MPI_Aint) window->bytes);
}

/* On the native route, rank 0 holds a key that the detach has to take back. */
static void waiting_for_a_lock_blocks_no_detach(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    if (0 == window->rank) {
        MPI_Win_lock(MPI_LOCK_SHARED, window->size - 1, 0, window->win);
        word_t seen;
        word_get(window, window->size - 1, 0, &seen);
        MPI_Win_unlock(window->size - 1, window->win);
    }
    beside_a_waiting_thread(window, detach_own_memory);
}

static void unlock_rank_0(const worker_t *worker)
{
    MPI_Win_unlock(0, worker->window->win);
}

static void lock_self(window_t *window)
{
    MPI_Win_lock(MPI_LOCK_SHARED, window->rank, 0, window->win);
    MPI_Win_unlock(window->rank, window->win);
}

/* A thread's locks come in order, but one that another thread has ended is out of the way. */
static void lock_that_another_thread_ended(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    if (window->size - 1 == window->rank) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->win);
        run_workers(1, (worker_t){unlock_rank_0, .window = window});
    }
    MPI_Barrier(window->comm);
    beside_a_waiting_thread(window, lock_self);
}

static void probe_or_work(const worker_t *worker)
{
    if (0 == worker->index) {
        MPI_Message message;
        MPI_Mprobe(0, 0, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    } else {
        exercise_new_window(worker->variant);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF);
    }
}

static void waiting_for_a_message_blocks_no_other(const variant_t *variant)
{
    run_workers(2, (worker_t){probe_or_work, .variant = variant});
}

static const test_case_t cases[] = {
    /* First, so that in a job of this suite alone they are the process's first windows. */
    {"create-windows-at-once", create_windows_at_once, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE,
     .needs = NEEDS_THREADS},
    {"share-one-epoch", share_one_epoch, .flavors = FLAVORS_ALL, .needs = NEEDS_THREADS},
    {"main-thread-completes-their-work", main_thread_completes_their_work, .flavors = FLAVORS_ALL,
     .syncs = SYNCS_ALL, .needs = NEEDS_THREADS},
    {"share-a-datatype", share_a_datatype, .flavors = FLAVORS_BY_ROUTE, .needs = NEEDS_THREADS},
    {"lock-different-targets", lock_different_targets, .flavors = FLAVORS_BY_ROUTE,
     .needs = NEEDS_THREADS},
    {"allocate-and-attach-at-once", allocate_and_attach_at_once, .flavors = FLAVORS_DYNAMIC,
     .syncs = SYNC_SHARED, .needs = NEEDS_THREADS},
    {"waiting-for-a-lock-blocks-no-other", waiting_for_a_lock_blocks_no_other,
     .flavors = FLAVORS_BY_ROUTE, .min_ranks = 2, .needs = NEEDS_THREADS},
    {"waiting-for-a-lock-blocks-no-detach", waiting_for_a_lock_blocks_no_detach,
     .flavors = FLAVORS_DYNAMIC, .min_ranks = 2, .needs = NEEDS_THREADS},
    {"lock-that-another-thread-ended", lock_that_another_thread_ended, .flavors = FLAVORS_BY_ROUTE,
     .min_ranks = 2, .needs = NEEDS_THREADS},
    {"waiting-for-a-message-blocks-no-other", waiting_for_a_message_blocks_no_other,
     .flavors = FLAVORS_BY_ROUTE, .syncs = SYNCS_ALL, .needs = NEEDS_THREADS},
};

const test_suite_t threads_suite = TEST_SUITE("threads", cases);
