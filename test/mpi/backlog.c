/* Far more pending work than any counter, ring or pool was sized for, in both directions at once.
 */
#include "suites.h"

static void issue_all(window_t *window, call_t call, word_t *words, int count)
{
    MPI_Request *requests = guarded_alloc(count * sizeof *requests);
    for (int i = 0; i < count; i++) {
        operation_t operation = word_operation(call, window->next, i);
        operation.source = operation.result = &words[i];
        operation.op = MPI_SUM;
        operation_issue(window, operation, &requests[i]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    MPI_Win_flush(window->next, window->win);
    guarded_free(requests);
}

static void pending_requests(const variant_t *variant)
{
    const int counts[] = {254, 255, 256, 257, 70000};
    window_t *window = words_open(variant, counts[COUNT_OF(counts) - 1]);
    window_lock_all(window);
    for (int k = 0; k < COUNT_OF(counts); k++) {
        int count = counts[k];
        word_t *words = guarded_alloc(count * sizeof *words);
        for (int i = 0; i < count; i++) {
            words[i] = count + i;
        }
        issue_all(window, CALL_RPUT, words, count);
        issue_all(window, CALL_RACCUMULATE, words, count);
        issue_all(window, CALL_RGET, words, count);
        for (int i = 0; i < count; i++) {
            CHECK_EQUAL(2 * (count + i), words[i]);
        }
        guarded_free(words);
    }
    window_close(window);
}

static void flood_of_accumulates(const variant_t *variant)
{
    enum { COUNT = 100000 };
    window_t *window = words_open(variant, 1);
    const word_t one = 1;
    epoch_begin(window, window->next);
    if (0 == window->rank) {
        dawdle();
    }
    for (int i = 0; i < COUNT; i++) {
        word_accumulate(window, window->next, 0, &one, MPI_SUM);
    }
    epoch_end(window);
    CHECK_EQUAL(COUNT, own_words(window)[0]);
    window_close(window);
}

/* Answers, too, need room while both sides are busy asking. */
static void flood_of_fetches(const variant_t *variant)
{
    enum { COUNT = 1500, BYTES = 4000 };
    window_t *window = window_open(variant, BYTES);
    pattern_fill(window->base, BYTES, window->rank);
    char *expected = pattern_alloc(BYTES, window->next);
    char *results = guarded_alloc(COUNT * BYTES);
    epoch_begin(window, window->next);
    for (int i = 0; i < COUNT; i++) {
        operation_issue(
            window,
            (operation_t){
                CALL_GET, window->next, 0, {BYTES, MPI_BYTE}, .result = results + i * BYTES},
            NULL);
    }
    epoch_end(window);
    for (int i = 0; i < COUNT; i++) {
        CHECK_BYTES(expected, results + i * BYTES, BYTES);
    }
    guarded_free(results);
    guarded_free(expected);
    window_close(window);
}

static const test_case_t cases[] = {
    {"pending-requests", pending_requests, .flavors = FLAVORS_BY_ROUTE},
    {"flood-of-accumulates", flood_of_accumulates, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_PSCW | SYNC_EXCLUSIVE},
    {"flood-of-fetches", flood_of_fetches, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_FENCE | SYNC_EXCLUSIVE},
};

const test_suite_t backlog_suite = TEST_SUITE("backlog", cases);
