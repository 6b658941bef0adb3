/* The atomicity gate under threads. */
#include "unit.h"

#include "exec/execute.h"

#include <sched.h>
#include <string.h>

enum { THREADS = 4, UPDATES = 100000, BULK_EVERY = 5000, WORDS = 4, STALLED_TURNS = 50 };

static newrma_gate_t gate;
static _Alignas(8) char memory[WORDS * sizeof(uint64_t) + 1];
static size_t misalignment;
static _Atomic bool was_open;
static _Atomic bool was_fetched[WORDS][THREADS * UPDATES];

/* The words lie on both sides of a stripe's end. */
#define OFFSET (NEWRMA_STRIPE_BYTES - WORDS / 2 * sizeof(uint64_t))

static void apply(newrma_visitor_t visitor, newrma_action_t action, size_t word, size_t bytes,
                  const void *operand, void *result)
{
    newrma_target_t target = {(uintptr_t) memory - OFFSET, &gate, visitor};
    newrma_execute_dense(target, action, OFFSET + misalignment + word * sizeof(uint64_t), bytes,
                         operand, result);
}

static bool first_is_open(void)
{
    return gate.is_open[newrma_stripe_of(OFFSET)];
}

static void open_first_stripe(void)
{
    memset(&gate, 0, sizeof gate);
    for (unsigned i = 0; i < UPDATES && !first_is_open(); i++) {
        uint64_t word = 0;
        apply(1 + i % 2, newrma_action(NEWRMA_NO_OP, NEWRMA_UINT64, true), 0, sizeof word, &word,
              &word);
    }
}

static newrma_visitor_t owner(unsigned seat)
{
    return (NEWRMA_SEATS + seat) | (newrma_gate_allow_owners() ? NEWRMA_MAY_OWN_SEAT : 0);
}

/* Half of the threads are guests in the others' seats. They change seats, which opens the stripe
 * however the threads are scheduled. */
static void count_up(unsigned thread)
{
    static const uint64_t ones[WORDS] = {1, 1, 1, 1};
    for (unsigned i = 0; i < UPDATES; i++) {
        uint64_t old[WORDS] = {0};
        bool is_bulk = 0 == i % BULK_EVERY;
        size_t first = is_bulk ? 0 : i % WORDS;
        size_t count = is_bulk ? WORDS : 1;
        apply(thread < THREADS / 2 ? owner(1 + thread) : 1 + i / WORDS % 2,
              newrma_action(NEWRMA_SUM, NEWRMA_UINT64, true), first, count * sizeof *old, ones,
              old);
        if (first_is_open()) {
            NEWRMA_POKE(&was_open, true);
        }
        for (size_t k = 0; k < count; k++) {
            CHECK(old[k] < THREADS * UPDATES
                      && !atomic_exchange(&was_fetched[first + k][old[k]], true),
                  "word %zu gave %zu twice", first + k, (size_t) old[k]);
        }
    }
}

static void test_counters(void)
{
    for (misalignment = 0; misalignment < 2; misalignment++) {
        memset(memory, 0, sizeof memory);
        memset(was_fetched, 0, sizeof was_fetched);
        memset(&gate, 0, sizeof gate);
        was_open = false;
        unit_in_threads(THREADS, count_up);
        CHECK(was_open || 0 != misalignment, "the stripe never opened");
        uint64_t words[WORDS];
        memcpy(words, memory + misalignment, sizeof words);
        for (size_t word = 0; word < WORDS; word++) {
            size_t bulks = 0 == word ? 0 : UPDATES / BULK_EVERY;
            CHECK_EQUAL(THREADS * (UPDATES / WORDS + bulks), words[word]);
        }
    }
}

/* An open stripe has its own code for each op, which must agree with the kernels. */
static void compare_with_kernel(newrma_action_t action)
{
    size_t size = newrma_element_size(action);
    char operand[2 * NEWRMA_LARGEST_ELEMENT];
    char expected[sizeof memory];
    char before[sizeof memory];
    char result[sizeof memory];
    pattern_fill(memory, sizeof memory, (unsigned) unit_random());
    pattern_fill(operand, sizeof operand, (unsigned) unit_random());
    if (unit_below(2)) {
        memcpy(operand + size, memory, size);
    }
    memcpy(expected, memory, sizeof memory);
    memcpy(before, memory, sizeof memory);
    newrma_action_kernel(action)->dense(expected, operand, size);
    apply(unit_below(2) ? owner(1) : 1, action, 0, size, operand, result);
    check_context("op %d on element %d", newrma_op(action), newrma_element(action));
    CHECK_BYTES(expected, memory, sizeof memory);
    CHECK_BYTES(before, result, size);
    CHECK_EQUAL(true, first_is_open());
}

static void test_open_stripe(void)
{
    misalignment = 0;
    open_first_stripe();
    for (unsigned i = 0; i < 8 * NEWRMA_ELEMENT_COUNT * NEWRMA_OP_COUNT; i++) {
        newrma_action_t action =
            newrma_action(i % NEWRMA_OP_COUNT, i / NEWRMA_OP_COUNT % NEWRMA_ELEMENT_COUNT, true);
        size_t size = newrma_element_size(action);
        if ((4 == size || 8 == size) && NEWRMA_SHORT_INT != newrma_element(action)
            && NULL != newrma_action_kernel(action)) {
            compare_with_kernel(action);
        }
    }
    apply(1, newrma_action(NEWRMA_SUM, NEWRMA_UINT8, false), 0, 1, "", &(char){0});
    CHECK_EQUAL(false, first_is_open());
}

static _Atomic uint32_t *announcement;

/* Thread 0 plays an atomic update that stalls, while thread 1 closes the stripe. */
static void stall_or_close(unsigned thread)
{
    if (1 == thread) {
        newrma_stripe_t *stripe = newrma_gate_take(&gate, newrma_stripe_of(OFFSET), 1);
        CHECK_EQUAL(0, *announcement);
        CHECK(stripe->is_held && !first_is_open(), "the stripe is not held and closed");
        return;
    }
    while (first_is_open()) {
        sched_yield();
    }
    for (int turn = 0; turn < STALLED_TURNS; turn++) {
        sched_yield();
    }
    *announcement = 0;
}

static void test_closing(void)
{
    misalignment = 0;
    newrma_seat_t *seat = &gate.seats[NEWRMA_SEATS - 1];
    for (int as_owner = 0; as_owner < 2; as_owner++) {
        open_first_stripe();
        announcement = as_owner ? &seat->owner_at : &seat->guest_at;
        *announcement = newrma_stripe_of(OFFSET) + 1;
        unit_in_threads(2, stall_or_close);
    }
}

const unit_test_t gate_tests[] = {
    {"gate: closing a stripe waits for its atomic updates", test_closing},
    {"gate: single and bulk updates by threads lose nothing", test_counters},
    {"gate: a stripe opens, updates as the kernels do, and closes", test_open_stripe},
    {0}};
