/*
 * What must go to a streamed target in one message. The suite "counters" of test/mpi holds the
 * calls that send nothing, and test/stress/costs.c how messages grow with the ranks.
 */
#include "support.h"

enum { WORDS = 100, ATTEMPTS = 1000 };

/* A ring takes that many words in a few short batches, so that both cores work at once. */
enum { RING_BATCHES_FOR_WORDS = 4 };

typedef void epoch_t(window_t *window);

static unsigned long long messages_sent(const window_t *window)
{
    return route_counter(window->counters, window_reach(window, window->next).plain, "batches");
}

/* The progress thread sends early if the origin is descheduled, so the best attempt counts. */
static void check_one_message(const variant_t *variant, epoch_t *operations, unsigned by_ring)
{
    window_t *window = words_open(variant, 2 * WORDS);
    unsigned allowed = ROUTE_RING == window_reach(window, window->next).plain ? by_ring : 1;
    unsigned long long messages = allowed + 1;
    for (int i = 0; i < ATTEMPTS && messages > allowed; i++) {
        unsigned long long sent = messages_sent(window);
        unsigned long long trips = counters_read(window->counters, "round_trips");
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, window->next, 0, window->win);
        operations(window);
        MPI_Win_unlock(window->next, window->win);
        messages = messages_sent(window) - sent;
        if (messages <= allowed) {
            CHECK_EQUAL(1, counters_read(window->counters, "round_trips") - trips);
        }
    }
    CHECK(0 < messages && messages <= allowed, "%llu messages", messages);
    window_close(window);
}

static void issue(window_t *window, call_t call, int word, layout_t layout)
{
    static const word_t source[2 * WORDS];
    static word_t result[2 * WORDS];
    operation_issue(window,
                    (operation_t){call, window->next, word * sizeof(word_t), layout, source, result,
                                  .op = MPI_SUM},
                    NULL);
}

static void one_put(window_t *window)
{
    issue(window, CALL_PUT, 0, (layout_t){1, MPI_INT64_T});
}

static void one_fetch(window_t *window)
{
    issue(window, CALL_FETCH_AND_OP, 0, (layout_t){1, MPI_INT64_T});
}

static void hundred_operations(window_t *window)
{
    static const call_t calls[] = {CALL_PUT, CALL_GET, CALL_ACCUMULATE};
    for (int i = 0; i < WORDS; i++) {
        issue(window, calls[i % COUNT_OF(calls)], i, (layout_t){1, MPI_INT64_T});
    }
}

static void strided_put(window_t *window)
{
    MPI_Datatype strided;
    MPI_Type_vector(WORDS, 1, 2, MPI_INT64_T, &strided);
    MPI_Type_commit(&strided);
    issue(window, CALL_PUT, 0, (layout_t){1, strided});
    MPI_Type_free(&strided);
}

static void locked_put(const variant_t *variant)
{
    check_one_message(variant, one_put, 1);
}

static void locked_fetch(const variant_t *variant)
{
    check_one_message(variant, one_fetch, 1);
}

static void small_operations(const variant_t *variant)
{
    check_one_message(variant, hundred_operations, RING_BATCHES_FOR_WORDS);
}

static void strided_transfer(const variant_t *variant)
{
    check_one_message(variant, strided_put, RING_BATCHES_FOR_WORDS);
}

static unsigned long long messages_between_nodes(const window_t *window)
{
    return route_counter(window->counters, ROUTE_AM, "batches");
}

static void opening_an_epoch_is_free(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    unsigned long long sent = messages_between_nodes(window);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
    CHECK_EQUAL(sent, messages_between_nodes(window));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);

    sent = messages_between_nodes(window);
    epoch_post(window, 1, &window->previous, 0);
    epoch_start(window, 1, &window->next, 0);
    CHECK_EQUAL(sent, messages_between_nodes(window));
    MPI_Win_complete(window->win);
    CHECK_EQUAL(sent + (ROUTE_AM == window_reach(window, window->next).plain),
                messages_between_nodes(window));
    MPI_Win_wait(window->win);
    window_close(window);
}

static const test_case_t cases[] = {
    {"lock-put-unlock", locked_put, .flavors = FLAVORS_MALLOC},
    {"lock-fetch-unlock", locked_fetch, .flavors = FLAVORS_MALLOC},
    {"hundred-small-operations", small_operations, .flavors = FLAVORS_MALLOC},
    {"strided-transfer", strided_transfer, .flavors = FLAVORS_MALLOC},
    {"opening-an-epoch-is-free", opening_an_epoch_is_free, .flavors = FLAVORS_MALLOC},
};

int main(int argc, char **argv)
{
    static const test_suite_t suite = TEST_SUITE("one-message", cases);
    return test_main(argc, argv, (const test_suite_t *const[]){&suite, NULL});
}
