/* Progress while a rank is away from MPI. It returns only once the others have finished, so a
 * component that needs its help hangs. */
#include "suites.h"

enum { AWAY, FINISHED };

/* Rank 0 leaves MPI while the others do the work. */
static void in_absence(window_t *window, void (*work)(window_t *window))
{
    atomic_int *board = board_open(window->comm);
    if (0 == window->rank) {
        board[AWAY] = 1;
        board_await(&board[FINISHED], window->size - 1);
    } else {
        board_await(&board[AWAY], 1);
        work(window);
        board[FINISHED]++;
    }
    board_close(board);
}

static void lock_and_add(window_t *window)
{
    const word_t one = 1;
    for (int round = 0; round < 3; round++) {
        /* In the pause the target's thread may go back to sleep. */
        dawdle();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        word_accumulate(window, 0, 0, &one, MPI_SUM);
        MPI_Win_unlock(0, window->win);
    }
}

static void serves_contended_locks(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    in_absence(window, lock_and_add);
    CHECK_EQUAL(0 == window->rank ? 3 * (window->size - 1) : 0, own_words(window)[0]);
    window_close(window);
}

enum { LARGE_BYTES = 1 << 20 };

static void make_each_call(window_t *window)
{
    size_t slot = window->rank * LARGE_BYTES / sizeof(word_t);
    char *source = pattern_alloc(LARGE_BYTES, window->rank);
    char *result = guarded_alloc(LARGE_BYTES);
    MPI_Win_lock_all(0, window->win);
    CHECK_EQUAL(0, word_fetch(window, 0, slot, 5, MPI_SUM));
    CHECK_EQUAL(5, word_swap_if(window, 0, slot, 5, 6));
    CHECK_EQUAL(6, word_read(window, 0, slot));
    operation_t large = {CALL_PUT,        0, slot * sizeof(word_t), {LARGE_BYTES, MPI_BYTE}, source,
                         .result = result};
    operation_issue(window, large, NULL);
    MPI_Win_flush(0, window->win);
    large.call = CALL_RGET;
    operation_issue(window, large, NULL);
    CHECK_BYTES(source, result, LARGE_BYTES);
    MPI_Win_unlock_all(window->win);
    guarded_free(result);
    guarded_free(source);
}

static void serves_data(const variant_t *variant)
{
    window_t *window =
        window_open(variant, 0 == variant_rank(variant) ? variant_size(variant) * LARGE_BYTES : 0);
    in_absence(window, make_each_call);
    window_close(window);
}

static void start_and_add(window_t *window)
{
    const word_t one = 1;
    epoch_start(window, 1, (int[]){0}, 0);
    word_accumulate(window, 0, 0, &one, MPI_SUM);
    MPI_Win_complete(window->win);
}

static void serves_a_posted_epoch(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    int origin_count = 0 == window->rank ? window->size - 1 : 0;
    int *origins = guarded_alloc(origin_count * sizeof *origins);
    for (int i = 0; i < origin_count; i++) {
        origins[i] = i + 1;
    }
    epoch_post(window, origin_count, origins, 0);
    in_absence(window, start_and_add);
    MPI_Win_wait(window->win);
    CHECK_EQUAL(origin_count, own_words(window)[0]);
    guarded_free(origins);
    window_close(window);
}

/* Every rank leaves operations behind and, outside MPI, watches for the previous rank's. */
static void sends_what_was_left_behind(const variant_t *variant)
{
    enum { ROUNDS = 3, OPERATIONS = 5 };
    window_t *window = window_open(variant, sizeof(atomic_int));
    const int one = 1;
    window_lock_all(window);
    for (int round = 1; round <= ROUNDS; round++) {
        for (int i = 0; i < OPERATIONS; i++) {
            operation_issue(
                window,
                (operation_t){CALL_ACCUMULATE, window->next, 0, {1, MPI_INT}, &one, .op = MPI_SUM},
                NULL);
        }
        board_await(window->base, round * OPERATIONS);
        dawdle();
    }
    window_settle(window);
    CHECK_EQUAL(ROUNDS * OPERATIONS, *(int *) window->base);
    window_close(window);
}

static const test_case_t cases[] = {
    {"serves-contended-locks", serves_contended_locks, .flavors = FLAVORS_ALL, .min_ranks = 2,
     .needs = NEEDS_PROGRESS_THREAD},
    {"serves-data", serves_data, .flavors = FLAVORS_ALL, .min_ranks = 2,
     .needs = NEEDS_PROGRESS_THREAD},
    {"serves-a-posted-epoch", serves_a_posted_epoch, .flavors = FLAVORS_BY_ROUTE, .min_ranks = 2,
     .needs = NEEDS_PROGRESS_THREAD},
    {"sends-what-was-left-behind", sends_what_was_left_behind, .flavors = FLAVORS_BY_ROUTE,
     .min_ranks = 2, .needs = NEEDS_PROGRESS_THREAD},
};

const test_suite_t absent_target_suite = TEST_SUITE("absent-target", cases);
