/* The executor: applies an action to memory that this process can address. Every route ends here.
 */
#ifndef NEWRMA_EXEC_EXECUTE_H
#define NEWRMA_EXEC_EXECUTE_H

#include "exec/cursor.h"
#include "exec/gate.h"

/* A target's memory, as one thread sees it. */
typedef struct {
    uintptr_t base; /* the address of window offset 0 */
    newrma_gate_t *gate;
    unsigned seat;
} newrma_target_t;

/* Applies the action to a span of window offsets, and moves the cursors that it uses along. */
void newrma_execute(const newrma_target_t *target, newrma_action_t action,
                    const newrma_span_t *offsets, newrma_cursor_t *operand,
                    newrma_cursor_t *result);

/* The same, for dense memory on all sides. */
NEWRMA_INLINE void newrma_execute_dense(newrma_target_t target, newrma_action_t action,
                                        size_t offset, size_t bytes, const void *operand,
                                        void *result)
{
    void *address = (void *) (target.base + offset);
    if (NEWRMA_RAW == action.element) {
        newrma_copy(action.fetches ? result : address, action.fetches ? address : operand, bytes);
    } else if (NEWRMA_LIKELY(newrma_action_size(action) == bytes)) {
        newrma_gate_update(target.gate, offset,
                           (newrma_update_t){action, target.seat, address, operand, result});
    } else {
        newrma_span_t span = newrma_span_dense(offset, bytes, 1);
        newrma_cursor_t operands;
        newrma_cursor_t results;
        newrma_cursor_init_dense(&operands, (uintptr_t) operand);
        newrma_cursor_init_dense(&results, (uintptr_t) result);
        newrma_execute(&(newrma_target_t){target.base, target.gate, target.seat}, action, &span,
                       &operands, &results);
    }
}

#endif
