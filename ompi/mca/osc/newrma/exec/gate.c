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

bool newrma_gate_allow_owners(void)
{
    static _Atomic int outcome;
    if (0 == outcome) {
        outcome =
            0 == syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, 0, 0) ? 1 : -1;
    }
    return outcome > 0;
}

NEWRMA_INLINE bool try_take(newrma_stripe_t *stripe, uint32_t state)
{
    /* Load first, since even a failing exchange would take an OPEN stripe's line from its users. */
    return state == NEWRMA_PEEK(&stripe->state)
           && atomic_compare_exchange_strong(&stripe->state, &state, NEWRMA_STRIPE_HELD);
}

/* Waits out the atomic updates of a stripe that was OPEN. Each of them either has its seat seen
 * here, or sees HELD: by sequential consistency for a guest, and by the barrier for an owner. */
static NEWRMA_COLD void drain(newrma_gate_t *gate, newrma_stripe_t *stripe,
                              newrma_visitor_t visitor)
{
    bool has_other_owners = false;
    for (const newrma_seat_t *seat = gate->seats; seat < gate->seats + NEWRMA_SEATS; seat++) {
        newrma_visitor_t owner = seat->owner;
        has_other_owners = has_other_owners || (0 != owner && visitor != owner);
    }
    if (has_other_owners) {
        if (0 != syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL_EXPEDITED, 0, 0)) {
            newrma_abort("membarrier: %s", strerror(errno));
        }
        stripe->closings += stripe->closings < MOST_DOUBLINGS;
    }
    uint32_t ticket = (uint32_t) (stripe - gate->stripes) + 1;
    for (const newrma_seat_t *seat = gate->seats; seat < gate->seats + NEWRMA_SEATS; seat++) {
        for (unsigned turns = 0; ticket == seat->owner_at || ticket == seat->guest_at;) {
            newrma_spin(&turns);
        }
    }
}

void newrma_gate_take(newrma_gate_t *gate, newrma_stripe_t *stripe, newrma_visitor_t visitor)
{
    for (unsigned turns = 0; !try_take(stripe, NEWRMA_STRIPE_FREE); newrma_spin(&turns)) {
        if (try_take(stripe, NEWRMA_STRIPE_OPEN)) {
            drain(gate, stripe, visitor);
            break;
        }
    }
    stripe->demand = 0;
}

/* With the stripe held, which it releases. */
NEWRMA_INLINE bool update_plainly(newrma_stripe_t *stripe, newrma_update_t update,
                                  newrma_visitor_t visitor)
{
    /* The operand is read before the result is written: some programs use one buffer. */
    newrma_action_t action = update.action;
    size_t size = newrma_element_size(action);
    char old[NEWRMA_LARGEST_ELEMENT];
    newrma_copy_small(old, update.target, size);
    newrma_action_kernel(action)(update.target, update.operand, size);

    stripe->demand +=
        visitor != stripe->last_visitor ? HANDOFF_DEMAND : 0 != (visitor & NEWRMA_MAY_OWN_SEAT);
    stripe->last_visitor = visitor;
    bool opens = stripe->demand >> stripe->closings >= DEMAND_TO_OPEN;
    newrma_stripe_release(stripe, opens ? NEWRMA_STRIPE_OPEN : NEWRMA_STRIPE_FREE);

    if (newrma_fetches(action) && NEWRMA_SHORT_INT == newrma_element(action)) {
        newrma_action_copier(action)(update.result, old, size);
    } else if (newrma_fetches(action)) {
        newrma_copy_small(update.result, old, size);
    }
    return NEWRMA_NO_OP != newrma_op(action);
}

bool newrma_gate_update(newrma_gate_t *gate, size_t offset, void *target, const void *operand,
                        void *result, newrma_action_t action, newrma_visitor_t visitor)
{
    newrma_update_t update = {target, operand, result, action};
    newrma_stripe_t *stripe = newrma_gate_stripe(gate, offset);
    newrma_seat_t *seat = &gate->seats[visitor % NEWRMA_SEATS];
    bool has_instruction = 0 != (action & NEWRMA_HAS_INSTRUCTION);
    bool is_word = 0 != (action & NEWRMA_IS_WORD) && newrma_is_aligned(update);
    if (is_word && NEWRMA_STRIPE_OPEN == NEWRMA_PEEK(&stripe->state)
        && newrma_gate_update_as_owner(gate, offset, update, has_instruction, visitor)) {
        return false;
    }
    for (unsigned turns = 0; !try_take(stripe, NEWRMA_STRIPE_FREE); newrma_spin(&turns)) {
        if (!is_word) {
            newrma_gate_take(gate, stripe, visitor);
            break;
        }
        if (NEWRMA_STRIPE_OPEN != NEWRMA_PEEK(&stripe->state)) {
            continue;
        }
        if (0 != (visitor & NEWRMA_MAY_OWN_SEAT) && 0 == NEWRMA_PEEK(&seat->owner)) {
            atomic_compare_exchange_strong(&seat->owner, &(uint32_t){0}, visitor);
        }
        if (atomic_compare_exchange_strong(&seat->guest_at, &(uint32_t){0},
                                           newrma_gate_ticket(offset))
            && newrma_update_if_open(stripe, update, has_instruction, &seat->guest_at)) {
            return false;
        }
    }
    return update_plainly(stripe, update, visitor);
}
