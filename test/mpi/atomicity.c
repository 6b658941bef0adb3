/* Accumulates are atomic per element, whichever calls, sizes and routes meet on it. */
#include "contention.h"
#include "shapes.h"
#include "suites.h"

#include <string.h>

typedef struct {
    MPI_Datatype type;
    int count;
    int stride;
    size_t skew;
} array_t;

/* All ranks add ones to rank 0's whole array, and fetch-and-add one of its elements. */
static void race_on_array(const variant_t *variant, array_t array)
{
    const element_t *element = element_of(array.type);
    size_t extent = element_extent(element);
    size_t step = array.stride * extent;
    int hot = array.count / 2;
    window_t *window = window_open(variant, array.skew + array.count * step);
    char *ones = guarded_alloc(array.count * extent);
    for (int i = 0; i < array.count; i++) {
        element_set(element, ones + i * extent, 1, 0);
    }
    operation_t bulk = {CALL_ACCUMULATE,
                        0,
                        array.skew,
                        {array.count, array.type},
                        ones,
                        .source_layout = {array.count, array.type},
                        .op = MPI_SUM};
    if (1 != array.stride) {
        bulk.layout.count = 1;
        MPI_Type_vector(array.count, 1, array.stride, array.type, &bulk.layout.type);
        MPI_Type_commit(&bulk.layout.type);
    }
    char fetched[MAX_ELEMENT_BYTES];
    operation_t single = {CALL_FETCH_AND_OP, 0,    array.skew + hot * step,
                          {1, array.type},   ones, fetched,
                          .op = MPI_SUM};

    int rounds = contention_rounds(variant) / 4;
    long double previous = -2;
    window_lock_all(window);
    for (int round = 0; round < rounds; round++) {
        operation_issue(window, bulk, NULL);
        operation_issue(window, single, NULL);
        MPI_Win_flush(0, window->win);
        long double seen = element_first(element, fetched);
        CHECK(previous + 2 <= seen, "the element went from %Lg to %Lg", previous, seen);
        previous = seen;
    }
    window_settle(window);
    for (int i = 0; 0 == window->rank && i < array.count; i++) {
        CHECK_EQUAL((hot == i ? 2 : 1) * rounds * window->size,
                    element_first(element, (char *) window->base + array.skew + i * step));
    }
    layout_free(bulk.layout, array.type);
    guarded_free(ones);
    window_close(window);
}

static void bulk_against_single(const variant_t *variant)
{
    const array_t arrays[] = {{MPI_INT, 300, 1, 0},
                              {MPI_INT64_T, 64, 2, 0},
                              {MPI_DOUBLE, 16, 1, 0},
                              {MPI_INT64_T, 1200, 1, 3},
                              {MPI_LONG_DOUBLE, 300, 1, 0}};
    for (int i = 0; i < COUNT_OF(arrays); i++) {
        check_context("array %d", i);
        race_on_array(variant, arrays[i]);
    }
}

static word_t draw_by_swap(window_t *window)
{
    word_t guess = -1;
    word_t seen = 0;
    while (guess != seen) {
        guess = seen;
        seen = word_swap_if(window, 0, 0, guess, guess + 1);
    }
    return seen;
}

static void tickets_are_unique(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    int rounds = contention_rounds(variant);
    word_t *tickets = guarded_alloc(rounds * sizeof *tickets);
    window_lock_all(window);
    for (int round = 0; round < rounds; round++) {
        tickets[round] = round % 4 ? word_fetch(window, 0, 0, 1, MPI_SUM) : draw_by_swap(window);
    }
    words_check_permutation(window->comm, tickets, rounds);
    guarded_free(tickets);
    window_close(window);
}

/* Each rank replaces elements with bytes that are all alike, and looks at what it fetches. */
static void race_on_element(window_t *window, MPI_Datatype type, size_t offset, int rounds)
{
    size_t size = element_extent(element_of(type));
    for (int round = 0; round < rounds; round++) {
        char source[MAX_ELEMENT_BYTES];
        char fetched[MAX_ELEMENT_BYTES];
        memset(source, 1 + (round + 16 * window->rank) % 63, sizeof source);
        operation_t operation = {round % 3 ? CALL_FETCH_AND_OP : CALL_GET_ACCUMULATE,
                                 0,
                                 offset,
                                 {1, type},
                                 source,
                                 fetched,
                                 .op = round % 2 ? MPI_REPLACE : MPI_NO_OP};
        operation_issue(window, operation, NULL);
        MPI_Win_flush(0, window->win);
        CHECK(0 == memcmp(fetched, fetched + 1, size - 1), "a torn element at byte %zu", offset);
    }
}

static void no_torn_elements(const variant_t *variant)
{
    window_t *window = window_open(variant, 8192);
    int rounds = contention_rounds(variant);
    window_lock_all(window);
    race_on_element(window, MPI_INT64_T, 0, rounds);
    race_on_element(window, MPI_C_DOUBLE_COMPLEX, 56, rounds);
    race_on_element(window, MPI_INT64_T, 4093, rounds);
    window_close(window);
}

static void neighbours_keep_their_bytes(const variant_t *variant)
{
    window_t *window = window_open(variant, variant_size(variant));
    int rounds = 3 * contention_rounds(variant);
    const uint8_t one = 1;
    window_lock_all(window);
    for (int round = 0; round < rounds; round++) {
        operation_issue(
            window,
            (operation_t){CALL_ACCUMULATE, 0, window->rank, {1, MPI_UINT8_T}, &one, .op = MPI_SUM},
            NULL);
    }
    window_settle(window);
    for (int rank = 0; 0 == window->rank && rank < window->size; rank++) {
        CHECK_EQUAL((uint8_t) rounds, ((uint8_t *) window->base)[rank]);
    }
    window_close(window);
}

/* The default hints do not promise that different operations exclude each other; programs assume
 * it. */
static void mutex_of_swap_and_replace(const variant_t *variant)
{
    enum { MUTEX, COUNTER, WORDS };
    window_t *window = words_open(variant, WORDS);
    int rounds = contention_rounds(variant) / 5;
    word_t self = 1 + window->rank;
    window_lock_all(window);
    for (int round = 0; round < rounds; round++) {
        while (0 != word_swap_if(window, 0, MUTEX, 0, self)) {
        }
        word_write(window, 0, COUNTER, word_read(window, 0, COUNTER) + 1);
        CHECK_EQUAL(self, word_fetch(window, 0, MUTEX, 0, MPI_REPLACE));
    }
    window_settle(window);
    CHECK_EQUAL(rounds * window->size, word_read(window, 0, COUNTER));
    window_close(window);
}

static void in_any_epoch(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    int rounds = contention_rounds(variant);
    const word_t one = 1;
    epoch_begin(window, 0);
    for (int round = 0; round < rounds; round++) {
        word_accumulate(window, 0, 0, &one, MPI_SUM);
    }
    epoch_end(window);
    CHECK_EQUAL(0 == window->rank ? rounds * window->size : 0, own_words(window)[0]);
    window_close(window);
}

static const test_case_t cases[] = {
    {"in-any-epoch", in_any_epoch, .flavors = FLAVORS_ALL, .syncs = SYNCS_ALL, .min_ranks = 2},
    {"bulk-against-single", bulk_against_single,
     .flavors = FLAVORS_BY_ROUTE | FLAVOR_DYNAMIC_ALLOC_MEM, .min_ranks = 2},
    {"tickets-are-unique", tickets_are_unique, .flavors = FLAVORS_ALL, .min_ranks = 2},
    {"no-torn-elements", no_torn_elements, .flavors = FLAVORS_BY_ROUTE, .min_ranks = 2},
    {"neighbours-keep-their-bytes", neighbours_keep_their_bytes, .flavors = FLAVORS_BY_ROUTE,
     .min_ranks = 2},
    {"mutex-of-swap-and-replace", mutex_of_swap_and_replace, .flavors = FLAVORS_BY_ROUTE,
     .min_ranks = 2},
};

const test_suite_t atomicity_suite = TEST_SUITE("atomicity", cases);
