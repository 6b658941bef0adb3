/*
 * The gate makes accumulates on one target atomic per element, among all threads of its node.
 *
 * An element belongs to the stripe of its first byte. A stripe is FREE, HELD or OPEN.
 *
 * Invariant: plain code updates an element only while it holds the element's stripe and no
 * atomic update of that stripe is under way. Atomic updates start only while it is OPEN, and are
 * announced in a seat, so whoever takes an OPEN stripe can wait them out.
 *
 * A stripe opens once single-element updates keep coming from different threads, which then share
 * no cache line but the data's. Any other update closes it again.
 */
#ifndef NEWRMA_EXEC_GATE_H
#define NEWRMA_EXEC_GATE_H

#include "exec/action.h"
#include "exec/copy.h"

#define NEWRMA_STRIPES 16
#define NEWRMA_STRIPE_BYTES ((size_t) 32 << 10)
#define NEWRMA_SEATS 16
#define NEWRMA_HANDOFFS_TO_OPEN 64

enum { NEWRMA_STRIPE_FREE, NEWRMA_STRIPE_HELD, NEWRMA_STRIPE_OPEN };

typedef struct {
    _Alignas(NEWRMA_CACHE_LINE) _Atomic uint32_t state;
    uint32_t last_seat; /* of the last single update; like the count, guarded by the stripe */
    uint32_t handoffs;
} newrma_stripe_t;

/* All zero at first. */
typedef struct {
    newrma_stripe_t stripes[NEWRMA_STRIPES];
    struct {
        _Alignas(NEWRMA_CACHE_LINE) _Atomic uint32_t stripe; /* its number plus 1, or 0 */
    } seats[NEWRMA_SEATS];
} newrma_gate_t;

/* `offset` is the element's place in the window, which all origins agree on. */
NEWRMA_INLINE newrma_stripe_t *newrma_gate_stripe(newrma_gate_t *gate, size_t offset)
{
    return &gate->stripes[offset / NEWRMA_STRIPE_BYTES % NEWRMA_STRIPES];
}

NEWRMA_INLINE bool newrma_stripe_try_take(newrma_stripe_t *stripe)
{
    uint32_t free = NEWRMA_STRIPE_FREE;
    /* Load first, since even a failing exchange would take an OPEN stripe's line from its users. */
    return NEWRMA_STRIPE_FREE == NEWRMA_PEEK(&stripe->state)
           && atomic_compare_exchange_strong(&stripe->state, &free, NEWRMA_STRIPE_HELD);
}

NEWRMA_INLINE void newrma_stripe_release(newrma_stripe_t *stripe, uint32_t state)
{
    /* Orders the holder's updates before those of whoever sees the new state. */
    atomic_store_explicit(&stripe->state, state, memory_order_release);
}

/* Takes a stripe for plain updates, to be released as FREE. */
void newrma_gate_take(newrma_gate_t *gate, newrma_stripe_t *stripe);

/* The update of a single element. */
typedef struct {
    newrma_action_t action;
    unsigned seat; /* below NEWRMA_SEATS; threads may share one, at a cost in speed only */
    void *target;
    const void *operand;
    void *result;
} newrma_update_t;

NEWRMA_INLINE void newrma_update_plainly(const newrma_update_t *update, size_t size)
{
    newrma_action_t action = update->action;
    if (8 == size && NEWRMA_SHORT_INT != action.element) {
        /* Read the operand before the result is written: some programs use one buffer. */
        uint64_t old;
        memcpy(&old, update->target, sizeof old);
        newrma_action_kernel(action)(update->target, update->operand, size);
        if (action.fetches) {
            memcpy(update->result, &old, sizeof old);
        }
        return;
    }
    char old[NEWRMA_LARGEST_ELEMENT];
    if (action.fetches) {
        newrma_copy_small(old, update->target, size);
    }
    newrma_action_kernel(action)(update->target, update->operand, size);
    if (action.fetches) {
        newrma_action_copier(action)(update->result, old, size);
    }
}

/* Does the update with the stripe held, and releases it. */
NEWRMA_INLINE void newrma_stripe_update(newrma_stripe_t *stripe, const newrma_update_t *update)
{
    newrma_update_plainly(update, newrma_action_size(update->action));
    uint32_t state = NEWRMA_STRIPE_FREE;
    if (NEWRMA_UNLIKELY(stripe->last_seat != update->seat)) {
        stripe->last_seat = update->seat;
        state = ++stripe->handoffs < NEWRMA_HANDOFFS_TO_OPEN ? state : NEWRMA_STRIPE_OPEN;
    }
    newrma_stripe_release(stripe, state);
}

void newrma_gate_update_contended(newrma_gate_t *gate, newrma_stripe_t *stripe,
                                  newrma_update_t update);

NEWRMA_INLINE void newrma_gate_update(newrma_gate_t *gate, size_t offset, newrma_update_t update)
{
    newrma_stripe_t *stripe = newrma_gate_stripe(gate, offset);
    if (NEWRMA_LIKELY(newrma_stripe_try_take(stripe))) {
        newrma_stripe_update(stripe, &update);
    } else {
        newrma_gate_update_contended(gate, stripe, update);
    }
}

#endif
