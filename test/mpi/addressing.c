/* Each operation reaches the right word of the right rank when sizes, units and rank order differ.
 */
#include "suites.h"

/* Rank 0's slots start at the window's first word, and the sum is in its last. */
static size_t word_count(int rank, int size)
{
    return (size_t) size * CALL_COUNT + 1 + 37 * rank;
}

static word_t mark(int writer, int owner, size_t slot)
{
    return 1000000 * (writer + 1) + 10000 * owner + (word_t) slot;
}

enum { INITIAL = -1 };

static window_t *open_uneven(const variant_t *variant)
{
    const int units[] = {1, 4, 8};
    int rank = variant_rank(variant);
    size_t words = word_count(rank, variant_size(variant));
    window_t *window = window_open_with(
        variant, (window_spec_t){words * sizeof(word_t), .unit = units[rank % COUNT_OF(units)]});
    for (size_t slot = 0; slot < words; slot++) {
        own_words(window)[slot] = mark(INITIAL, rank, slot);
    }
    return window;
}

static bool is_allowed(const window_t *window, call_t call)
{
    return !call_traits[call].has_request || window->sync & SYNCS_PASSIVE;
}

static void visit(window_t *window, int target)
{
    word_t sources[CALL_COUNT];
    word_t olds[CALL_COUNT];
    word_t results[CALL_COUNT] = {0};
    const word_t one = 1;
    epoch_begin(window, target);
    for (call_t call = 0; call < CALL_COUNT; call++) {
        size_t slot = window->rank * CALL_COUNT + call;
        sources[call] = mark(window->rank, target, slot);
        olds[call] = mark(INITIAL, target, slot);
        operation_t operation = word_operation(call, target, slot);
        operation.source = &sources[call];
        operation.compare = &olds[call];
        operation.result = &results[call];
        if (is_allowed(window, call)) {
            operation_issue(window, operation, NULL);
        }
    }
    word_accumulate(window, target, word_count(target, window->size) - 1, &one, MPI_SUM);
    epoch_end(window);
    for (call_t call = 0; call < CALL_COUNT; call++) {
        check_context("%s on rank %d", call_traits[call].name, target);
        CHECK_EQUAL(is_allowed(window, call) && call_traits[call].fetches ? olds[call] : 0,
                    results[call]);
    }
}

static void visit_all(window_t *window)
{
    for (int distance = 0; distance < window->size; distance++) {
        visit(window, (window->rank + distance) % window->size);
    }
    size_t last = word_count(window->rank, window->size) - 1;
    for (size_t slot = 0; slot <= last; slot++) {
        int origin = (int) (slot / CALL_COUNT);
        call_t call = slot % CALL_COUNT;
        bool written =
            origin < window->size && is_allowed(window, call) && call_traits[call].writes;
        check_context("word %zu", slot);
        CHECK_EQUAL(mark(written ? origin : INITIAL, window->rank, slot)
                        + (last == slot ? window->size : 0),
                    own_words(window)[slot]);
    }
}

static void all_to_all(const variant_t *variant)
{
    window_t *window = open_uneven(variant);
    visit_all(window);
    window_close(window);
}

/* The same rank number means a different process in each of these windows. */
static void live_windows_in_other_orders(const variant_t *variant)
{
    int rank = variant_rank(variant);
    variant_t parts[] = {variant_split(variant, 0, rank), variant_split(variant, 0, -rank),
                         variant_split(variant, 0, rank % 2), variant_split(variant, 0 == rank, 0)};
    window_t *windows[COUNT_OF(parts)];
    for (int i = 0; i < COUNT_OF(parts); i++) {
        windows[i] = open_uneven(&parts[i]);
    }
    for (int i = 0; i < COUNT_OF(parts); i++) {
        visit_all(windows[i]);
    }
    for (int i = 0; i < COUNT_OF(parts); i++) {
        window_close(windows[i]);
        MPI_Comm_free(&parts[i].comm);
    }
}

static void peers_allocate_differently(const variant_t *variant)
{
    variant_t own = *variant;
    if (variant_rank(variant) % 2) {
        own.flavor =
            variant->flavor & FLAVORS_CREATE ? FLAVOR_CREATE_MALLOC : FLAVOR_DYNAMIC_MALLOC;
    }
    all_to_all(&own);
}

static const test_case_t cases[] = {
    {"all-to-all", all_to_all, .flavors = FLAVORS_ALL, .syncs = SYNCS_ALL},
    {"live-windows-in-other-orders", live_windows_in_other_orders, .flavors = FLAVORS_ALL,
     .syncs = SYNCS_ACTIVE | SYNC_EXCLUSIVE, .min_ranks = 2},
    {"peers-allocate-differently", peers_allocate_differently, .flavors = FLAVORS_ALLOC_MEM,
     .syncs = SYNCS_ALL, .min_ranks = 2},
};

const test_suite_t addressing_suite = TEST_SUITE("addressing", cases);
