#include "exec/gate.h"

#include "base/spin.h"

static uint32_t ticket_of(const newrma_gate_t *gate, const newrma_stripe_t *stripe)
{
    return (uint32_t) (stripe - gate->stripes) + 1;
}

/* Closes the stripe if it is OPEN, and then holds it. */
static bool try_close(newrma_gate_t *gate, newrma_stripe_t *stripe)
{
    uint32_t open = NEWRMA_STRIPE_OPEN;
    if (NEWRMA_STRIPE_OPEN != NEWRMA_PEEK(&stripe->state)
        || !atomic_compare_exchange_strong(&stripe->state, &open, NEWRMA_STRIPE_HELD)) {
        return false;
    }
    /* Sequential consistency: an updater either sees HELD, or has its seat seen here. */
    for (unsigned seat = 0; seat < NEWRMA_SEATS; seat++) {
        unsigned turns = 0;
        while (ticket_of(gate, stripe) == gate->seats[seat].stripe) {
            newrma_spin(&turns);
        }
    }
    return true;
}

void newrma_gate_take(newrma_gate_t *gate, newrma_stripe_t *stripe)
{
    unsigned turns = 0;
    while (!newrma_stripe_try_take(stripe) && !try_close(gate, stripe)) {
        newrma_spin(&turns);
    }
    stripe->handoffs = 0;
}

#define DEFINE_UPDATE(bits)                                                                        \
    static void update_##bits(const newrma_update_t *update)                                       \
    {                                                                                              \
        _Atomic uint##bits##_t *word = update->target;                                             \
        newrma_action_t action = update->action;                                                   \
        uint##bits##_t old;                                                                        \
        uint##bits##_t next;                                                                       \
        if (NEWRMA_NO_OP == action.op) {                                                           \
            old = *word;                                                                           \
        } else if (NEWRMA_SUM == action.op && action.element <= NEWRMA_UINT64) {                   \
            memcpy(&next, update->operand, sizeof next);                                           \
            old = atomic_fetch_add(word, next);                                                    \
        } else if (NEWRMA_REPLACE == action.op) {                                                  \
            memcpy(&next, update->operand, sizeof next);                                           \
            old = atomic_exchange(word, next);                                                     \
        } else if (NEWRMA_COMPARE_SWAP == action.op) {                                             \
            memcpy(&next, update->operand, sizeof next);                                           \
            memcpy(&old, (const char *) update->operand + sizeof next, sizeof old);                \
            atomic_compare_exchange_strong(word, &old, next);                                      \
        } else {                                                                                   \
            old = NEWRMA_PEEK(word);                                                               \
            do {                                                                                   \
                next = old;                                                                        \
                newrma_action_kernel(action)(&next, update->operand, sizeof next);                 \
            } while (!atomic_compare_exchange_weak(word, &old, next));                             \
        }                                                                                          \
        if (action.fetches) {                                                                      \
            memcpy(update->result, &old, sizeof old);                                              \
        }                                                                                          \
    }

DEFINE_UPDATE(32)
DEFINE_UPDATE(64)

static bool try_update_atomically(newrma_gate_t *gate, newrma_stripe_t *stripe,
                                  const newrma_update_t *update, size_t size)
{
    _Atomic uint32_t *seat = &gate->seats[update->seat].stripe;
    uint32_t vacant = 0;
    if (NEWRMA_STRIPE_OPEN != NEWRMA_PEEK(&stripe->state)
        || !atomic_compare_exchange_strong(seat, &vacant, ticket_of(gate, stripe))) {
        return false;
    }
    bool open = NEWRMA_STRIPE_OPEN == stripe->state;
    if (open && 8 == size) {
        update_64(update);
    } else if (open) {
        update_32(update);
    }
    /* Orders the update before the plain code of whoever is closing the stripe. */
    atomic_store_explicit(seat, 0, memory_order_release);
    return open;
}

void newrma_gate_update_contended(newrma_gate_t *gate, newrma_stripe_t *stripe,
                                  newrma_update_t update)
{
    size_t size = newrma_action_size(update.action);
    if ((4 != size && 8 != size) || 0 != ((uintptr_t) update.target & (size - 1))
        || NEWRMA_SHORT_INT == update.action.element) {
        newrma_gate_take(gate, stripe);
        newrma_stripe_update(stripe, &update);
        return;
    }
    unsigned turns = 0;
    while (!try_update_atomically(gate, stripe, &update, size)) {
        if (newrma_stripe_try_take(stripe)) {
            newrma_stripe_update(stripe, &update);
            return;
        }
        newrma_spin(&turns);
    }
}
