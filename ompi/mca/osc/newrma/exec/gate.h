/*
 * The gate makes accumulates on one target atomic per element, among all threads of its node.
 *
 * An element belongs to the stripe of its first byte. A stripe has a lock, and is open or closed.
 *
 * Invariant: plain code updates an element only while it holds the element's stripe, the stripe is
 * closed, and no atomic update of it is under way. Only the holder opens or closes it. Atomic
 * updates start only while it is open, and are announced in a seat, so a closer can wait them out.
 *
 * A stripe opens after a long run of single-element updates, and any other update closes it. Its
 * users then share no cache line but the data's. The owner of a seat announces itself with a plain
 * store, and leaves the fence to the rare closer, who runs it on every core with membarrier.
 */
#ifndef NEWRMA_EXEC_GATE_H
#define NEWRMA_EXEC_GATE_H

#include "exec/word.h"

#define NEWRMA_STRIPES 16
#define NEWRMA_STRIPE_BYTES ((size_t) 64 << 10)
#define NEWRMA_SEATS 16

/* A thread at a gate. Its seat is this modulo NEWRMA_SEATS. Never 0. */
typedef uint32_t newrma_visitor_t;
/* Set only in a number that no other thread has, where all processes have passed the next call. */
#define NEWRMA_MAY_OWN_SEAT (UINT32_C(1) << 31)

/* Signs this process up for membarrier. False if the system does not allow that. */
bool newrma_gate_allow_owners(void);

typedef struct {
    _Alignas(NEWRMA_CACHE_LINE) _Atomic bool is_held;
    /* The stripe guards these. */
    newrma_visitor_t last_visitor;
    uint32_t demand;   /* for opening: what single updates have lost since the last other one */
    uint32_t closings; /* that took a membarrier; each doubles the demand that opens it */
} newrma_stripe_t;

typedef struct {
    _Alignas(NEWRMA_CACHE_LINE) _Atomic newrma_visitor_t owner; /* for good; 0 until then */
    /* The stripe that is being updated, as its number plus 1; or 0. */
    _Atomic uint32_t owner_at, guest_at;
} newrma_seat_t;

/* All zero at first. */
typedef struct {
    /* Apart from the locks, so that looking never takes a line that is being fought over. */
    _Atomic bool is_open[NEWRMA_STRIPES];
    newrma_stripe_t stripes[NEWRMA_STRIPES];
    newrma_seat_t seats[NEWRMA_SEATS];
} newrma_gate_t;

/* `offset` is the element's place in the window, which all origins agree on. */
NEWRMA_INLINE unsigned newrma_stripe_of(size_t offset)
{
    return offset / NEWRMA_STRIPE_BYTES % NEWRMA_STRIPES;
}

void newrma_stripe_wait(newrma_stripe_t *stripe);

NEWRMA_INLINE void newrma_stripe_hold(newrma_stripe_t *stripe)
{
    if (NEWRMA_UNLIKELY(atomic_exchange_explicit(&stripe->is_held, true, memory_order_acquire))) {
        newrma_stripe_wait(stripe);
    }
}

NEWRMA_INLINE void newrma_stripe_release(newrma_stripe_t *stripe)
{
    /* Orders the holder's updates before the next one's. */
    atomic_store_explicit(&stripe->is_held, false, memory_order_release);
}

NEWRMA_COLD void newrma_gate_close(newrma_gate_t *gate, unsigned number, newrma_visitor_t visitor);

/* Holds a stripe for plain updates. */
NEWRMA_INLINE newrma_stripe_t *newrma_gate_take(newrma_gate_t *gate, unsigned number,
                                                newrma_visitor_t visitor)
{
    newrma_stripe_t *stripe = &gate->stripes[number];
    newrma_stripe_hold(stripe);
    if (NEWRMA_UNLIKELY(NEWRMA_PEEK(&gate->is_open[number]))) {
        newrma_gate_close(gate, number, visitor);
    }
    stripe->demand = 0;
    return stripe;
}

/* For a word whose stripe has been announced in a seat. It clears the announcement. */
NEWRMA_INLINE bool newrma_update_if_open(const newrma_gate_t *gate, unsigned number,
                                         newrma_update_t update, bool has_instruction,
                                         _Atomic uint32_t *announcement)
{
    bool is_open = gate->is_open[number];
    if (NEWRMA_LIKELY(is_open)) {
        newrma_update_word(update, has_instruction);
    }
    /* Orders the update before the plain code of whoever is closing the stripe. */
    atomic_store_explicit(announcement, 0, memory_order_release);
    return is_open;
}

/* Updates a word if its stripe is open and the visitor owns its seat. */
NEWRMA_INLINE bool newrma_gate_update_as_owner(newrma_gate_t *gate, size_t offset,
                                               newrma_update_t update, bool has_instruction,
                                               newrma_visitor_t visitor)
{
    newrma_seat_t *seat = &gate->seats[visitor % NEWRMA_SEATS];
    if (NEWRMA_UNLIKELY(visitor != NEWRMA_PEEK(&seat->owner) || !newrma_is_aligned(update))) {
        return false;
    }
    unsigned number = newrma_stripe_of(offset);
    NEWRMA_POKE(&seat->owner_at, number + 1);
    /* The compiler keeps that before the look at the stripe; the closer makes the CPU do so. */
    atomic_signal_fence(memory_order_seq_cst);
    return newrma_update_if_open(gate, number, update, has_instruction, &seat->owner_at);
}

/* Updates any one element. Returns whether that took a plain store, which a flush has to fence. */
bool newrma_gate_update(newrma_gate_t *gate, size_t offset, void *target, const void *operand,
                        void *result, newrma_action_t action, newrma_visitor_t visitor);

#endif
