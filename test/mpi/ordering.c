/* Accumulates from one origin take effect in the order of their calls, with no flush between. */
#include "contention.h"
#include "suites.h"

enum { ROUNDS = 8, LARGE_BYTES = 64 << 10 };

/* Each round is a small write, a large one over it, and a small read that must see the large. */
static void alternate_sizes(const variant_t *variant, MPI_Datatype type, int count)
{
    int size;
    MPI_Type_size(type, &size);
    size_t bytes = (size_t) count * size;
    window_t *window = window_open(variant, bytes);
    char *sources = pattern_alloc(ROUNDS * bytes, window->rank);
    char *results = guarded_alloc(ROUNDS * size);
    const word_t overwritten = 0;
    operation_t large = {CALL_ACCUMULATE, window->next, .layout = {count, type}};
    operation_t write = {
        CALL_ACCUMULATE, window->next, bytes - size, {1, type}, .source = &overwritten};
    operation_t read = {CALL_FETCH_AND_OP, window->next, bytes - size, {1, type}, .op = MPI_NO_OP};
    epoch_begin(window, window->next);
    for (int round = 0; round < ROUNDS; round++) {
        large.source = sources + round * bytes;
        read.result = results + round * size;
        operation_issue(window, write, NULL);
        operation_issue(window, large, NULL);
        operation_issue(window, read, NULL);
    }
    epoch_end(window);
    for (int round = 0; round < ROUNDS; round++) {
        CHECK_BYTES(sources + (round + 1) * bytes - size, results + round * size, size);
    }
    pattern_fill(sources, ROUNDS * bytes, window->previous);
    CHECK_BYTES(sources + (ROUNDS - 1) * bytes, window->base, bytes);
    guarded_free(results);
    guarded_free(sources);
    window_close(window);
}

static void large_and_small(const variant_t *variant)
{
    alternate_sizes(variant, MPI_BYTE, LARGE_BYTES);
    alternate_sizes(variant, MPI_INT64_T, 40);
}

/* A large read must not see a write that was issued after it. */
static void write_after_large_read(const variant_t *variant)
{
    enum { BYTES = 8 * LARGE_BYTES };
    window_t *window = window_open(variant, BYTES);
    pattern_fill(window->base, BYTES, 1);
    char *before = pattern_alloc(BYTES, 1);
    char *result = guarded_alloc(BYTES);
    const char changed = (char) ~before[BYTES - 1];
    epoch_begin(window, window->next);
    operation_issue(window,
                    (operation_t){CALL_GET_ACCUMULATE,
                                  window->next,
                                  0,
                                  {BYTES, MPI_BYTE},
                                  .result = result,
                                  .op = MPI_NO_OP},
                    NULL);
    operation_issue(
        window,
        (operation_t){CALL_ACCUMULATE, window->next, BYTES - 1, {1, MPI_BYTE}, .source = &changed},
        NULL);
    epoch_end(window);
    CHECK_BYTES(before, result, BYTES);
    CHECK_EQUAL(changed, ((char *) window->base)[BYTES - 1]);
    guarded_free(result);
    guarded_free(before);
    window_close(window);
}

static void different_operations(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    const word_t operands[] = {5, 3, 7, 100, 1};
    const word_t expected = ((5 + 3) * 7) ^ 100;
    word_t fetched = 0;
    operation_t swap = word_operation(CALL_COMPARE_AND_SWAP, window->next, 0);
    swap.compare = &expected;
    swap.source = &operands[0];
    swap.result = &fetched;
    epoch_begin(window, window->next);
    word_accumulate(window, window->next, 0, &operands[0], MPI_REPLACE);
    word_accumulate(window, window->next, 0, &operands[1], MPI_SUM);
    word_accumulate(window, window->next, 0, &operands[2], MPI_PROD);
    word_accumulate(window, window->next, 0, &operands[3], MPI_BXOR);
    operation_issue(window, swap, NULL);
    word_accumulate(window, window->next, 0, &operands[4], MPI_SUM);
    epoch_end(window);
    CHECK_EQUAL(expected, fetched);
    CHECK_EQUAL(5 + 1, own_words(window)[0]);
    window_close(window);
}

/* Every token swapped in comes out once: to some rank, or as the last value. */
static void swaps_lose_no_token(const variant_t *variant)
{
    const call_t calls[] = {CALL_FETCH_AND_OP, CALL_GET_ACCUMULATE, CALL_RGET_ACCUMULATE};
    window_t *window = words_open(variant, 1);
    int count = contention_rounds(variant);
    word_t *tokens = guarded_alloc(count * sizeof *tokens);
    word_t *returned = guarded_alloc((count + 1) * sizeof *returned);
    window_lock_all(window);
    for (int i = 0; i < count; i++) {
        tokens[i] = 1 + window->rank * count + i;
        operation_t swap = word_operation(calls[i % COUNT_OF(calls)], 0, 0);
        swap.source = &tokens[i];
        swap.result = &returned[i];
        operation_issue(window, swap, NULL);
    }
    window_settle(window);
    returned[count] = own_words(window)[0];
    words_check_permutation(window->comm, returned, count + (0 == window->rank));
    guarded_free(returned);
    guarded_free(tokens);
    window_close(window);
}

static const test_case_t cases[] = {
    {"large-and-small", large_and_small, .flavors = FLAVORS_ALL,
     .syncs = SYNC_FENCE | SYNC_EXCLUSIVE},
    {"write-after-large-read", write_after_large_read, .flavors = FLAVORS_ALL,
     .syncs = SYNC_PSCW | SYNC_LOCK_ALL},
    {"different-operations", different_operations, .flavors = FLAVORS_ALL, .syncs = SYNCS_ALL},
    {"swaps-lose-no-token", swaps_lose_no_token, .flavors = FLAVORS_ALL},
};

const test_suite_t ordering_suite = TEST_SUITE("ordering", cases);
