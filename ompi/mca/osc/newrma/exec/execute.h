/* The executor: applies an action to memory that this process can address. Every route ends here.
 */
#ifndef NEWRMA_EXEC_EXECUTE_H
#define NEWRMA_EXEC_EXECUTE_H

#include "exec/copy.h"
#include "exec/cursor.h"
#include "exec/gate.h"

/* A target's memory, as one thread sees it. */
typedef struct {
    uintptr_t base; /* the address of window offset 0 */
    newrma_gate_t *gate;
    newrma_visitor_t visitor;
} newrma_target_t;

/* Applies the action to the next bytes of `offsets`, and moves the cursors that it uses along. */
void newrma_execute(const newrma_target_t *target, newrma_action_t action, newrma_cursor_t *offsets,
                    size_t bytes, newrma_cursor_t *operand, newrma_cursor_t *result);

/* The same for one span, whose operand and result are dense. */
void newrma_execute_span(const newrma_target_t *target, newrma_action_t action,
                         const newrma_span_t *offsets, const void *operand, void *result);

/* The same for one element. Returns whether it took a plain store, which a flush has to fence. */
NEWRMA_INLINE bool newrma_execute_one(newrma_target_t target, newrma_action_t action, size_t offset,
                                      const void *operand, void *result)
{
    return newrma_gate_update(target.gate, offset, (void *) (target.base + offset), operand, result,
                              action, target.visitor);
}

/* The same for several elements that follow each other. */
NEWRMA_INLINE void newrma_execute_array(newrma_target_t target, newrma_action_t action,
                                        size_t offset, size_t bytes, const void *operand,
                                        void *result)
{
    if (offset % NEWRMA_STRIPE_BYTES + bytes > NEWRMA_STRIPE_BYTES) {
        newrma_execute_span(&(newrma_target_t){target.base, target.gate, target.visitor}, action,
                            &(newrma_span_t){offset, bytes, 1, 0, NULL}, operand, result);
        return;
    }
    void *address = (void *) (target.base + offset);
    newrma_stripe_t *stripe =
        newrma_gate_take(target.gate, newrma_stripe_of(offset), target.visitor);
    if (newrma_fetches(action)) {
        newrma_action_copier(action)->dense(result, address, bytes);
    }
    if (NEWRMA_NO_OP != newrma_op(action)) {
        newrma_action_kernel(action)->dense(address, operand, bytes);
    }
    newrma_stripe_release(stripe);
}

/* The same for dense memory on all sides. */
NEWRMA_INLINE void newrma_execute_dense(newrma_target_t target, newrma_action_t action,
                                        size_t offset, size_t bytes, const void *operand,
                                        void *result)
{
    void *address = (void *) (target.base + offset);
    if (NEWRMA_RAW == newrma_element(action)) {
        newrma_copy(newrma_fetches(action) ? result : address,
                    newrma_fetches(action) ? address : operand, bytes);
    } else if (newrma_element_size(action) == bytes) {
        newrma_execute_one(target, action, offset, operand, result);
    } else {
        newrma_execute_array(target, action, offset, bytes, operand, result);
    }
}

#endif
