#include "exec/gate.h"

#include "base/spin.h"
#include "base/system.h"
#include "exec/copy.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

/* In units of one atomic instruction. Handing the stripe to another core costs many. */
#define DEMAND_TO_OPEN 2048
#define HANDOFF_DEMAND 32
#define MOST_DOUBLINGS 12
#define FIRST_BACKOFF 16

bool newrma_gate_allow_owners(void)
{
    static _Atomic int outcome;
    if (0 == outcome) {
        outcome =
            0 == syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) ? 1 : -1;
    }
    return outcome > 0;
}

/* Long pauses let the holder do several updates while it has the data in its cache. */
void newrma_stripe_wait(newrma_stripe_t *stripe)
{
    unsigned turns = 0;
    do {
        for (unsigned until = 2 * turns + FIRST_BACKOFF;
             turns < until && turns < NEWRMA_SPINS_BEFORE_YIELD;) {
            newrma_spin(&turns);
        }
        newrma_spin(&turns);
    } while (NEWRMA_PEEK(&stripe->is_held)
             || atomic_exchange_explicit(&stripe->is_held, true, memory_order_acquire));
}

/* Each atomic update either has its seat seen here, or sees the stripe closed: by sequential
 * consistency for a guest, and by the barrier for an owner. */
void newrma_gate_close(newrma_gate_t *gate, unsigned number, newrma_visitor_t visitor)
{
    gate->is_open[number] = false;
    bool has_other_owners = false;
    for (const newrma_seat_t *seat = gate->seats; seat < gate->seats + NEWRMA_SEATS; seat++) {
        newrma_visitor_t owner = seat->owner;
        has_other_owners = has_other_owners || (0 != owner && visitor != owner);
    }
    if (has_other_owners) {
        if (0 != syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0)) {
            newrma_abort("membarrier: %s", strerror(errno));
        }
        gate->stripes[number].closings += gate->stripes[number].closings < MOST_DOUBLINGS;
    }
    for (const newrma_seat_t *seat = gate->seats; seat < gate->seats + NEWRMA_SEATS; seat++) {
        for (unsigned turns = 0; number + 1 == seat->owner_at || number + 1 == seat->guest_at;) {
            newrma_spin(&turns);
        }
    }
}

/* With the closed stripe held, which it releases. */
NEWRMA_INLINE bool update_plainly(newrma_gate_t *gate, unsigned number, newrma_update_t update,
                                  newrma_visitor_t visitor)
{
    /* The operand is read before the result is written: some programs use one buffer. */
    newrma_action_t action = update.action;
    size_t size = newrma_element_size(action);
    char old[NEWRMA_LARGEST_ELEMENT];
    if (newrma_fetches(action)) {
        newrma_copy_small(old, update.target, size);
    }
    newrma_action_kernel(action)->dense(update.target, update.operand, size);

    newrma_stripe_t *stripe = &gate->stripes[number];
    stripe->demand +=
        visitor != stripe->last_visitor ? HANDOFF_DEMAND : 0 != (visitor & NEWRMA_MAY_OWN_SEAT);
    stripe->last_visitor = visitor;
    if (NEWRMA_UNLIKELY(stripe->demand >> stripe->closings >= DEMAND_TO_OPEN)) {
        /* Orders the plain updates before the atomic ones. */
        atomic_store_explicit(&gate->is_open[number], true, memory_order_release);
    }
    newrma_stripe_release(stripe);

    if (newrma_fetches(action) && NEWRMA_SHORT_INT == newrma_element(action)) {
        newrma_action_copier(action)->dense(update.result, old, size);
    } else if (newrma_fetches(action)) {
        newrma_copy_small(update.result, old, size);
    }
    return NEWRMA_NO_OP != newrma_op(action);
}

/* False if the stripe has closed, or the seat is busy. */
NEWRMA_INLINE bool update_atomically(newrma_gate_t *gate, size_t offset, newrma_update_t update,
                                     newrma_visitor_t visitor)
{
    bool has_instruction = 0 != (update.action & NEWRMA_HAS_INSTRUCTION);
    unsigned number = newrma_stripe_of(offset);
    newrma_seat_t *seat = &gate->seats[visitor % NEWRMA_SEATS];
    if (0 != (visitor & NEWRMA_MAY_OWN_SEAT) && 0 == NEWRMA_PEEK(&seat->owner)) {
        atomic_compare_exchange_strong(&seat->owner, &(uint32_t){0}, visitor);
    }
    return newrma_gate_update_as_owner(gate, offset, update, has_instruction, visitor)
           || (atomic_compare_exchange_strong(&seat->guest_at, &(uint32_t){0}, number + 1)
               && newrma_update_if_open(gate, number, update, has_instruction, &seat->guest_at));
}

bool newrma_gate_update(newrma_gate_t *gate, size_t offset, void *target, const void *operand,
                        void *result, newrma_action_t action, newrma_visitor_t visitor)
{
    newrma_update_t update = {target, operand, result, action};
    unsigned number = newrma_stripe_of(offset);
    if (0 == (action & NEWRMA_IS_WORD) || !newrma_is_aligned(update)) {
        newrma_gate_take(gate, number, visitor);
        return update_plainly(gate, number, update, visitor);
    }
    for (unsigned turns = 0;; newrma_spin(&turns)) {
        if (!NEWRMA_PEEK(&gate->is_open[number])) {
            newrma_stripe_hold(&gate->stripes[number]);
            if (!NEWRMA_PEEK(&gate->is_open[number])) {
                return update_plainly(gate, number, update, visitor);
            }
            newrma_stripe_release(&gate->stripes[number]);
        }
        if (update_atomically(gate, offset, update, visitor)) {
            return false;
        }
    }
}
