/* The one description of a data call, which every route takes. */
#ifndef NEWRMA_ROUTE_OPERATION_H
#define NEWRMA_ROUTE_OPERATION_H

#include "exec/cursor.h"
#include "window/window.h"

typedef struct {
    newrma_action_t action;
    size_t bytes;            /* of the target; never 0 */
    newrma_cursor_t target;  /* over window offsets, which are addresses in a dynamic window */
    newrma_cursor_t operand; /* unless the op is NO_OP */
    newrma_cursor_t result;  /* if the action fetches */
    uintptr_t hull_start;    /* the smallest range of offsets that holds the target */
    size_t hull_size;
    ompi_request_t **request; /* if set, a route that finishes later puts a request there */
} newrma_operation_t;

NEWRMA_INLINE void newrma_operation_init_dense(newrma_operation_t *operation,
                                               newrma_action_t action, size_t offset, size_t bytes,
                                               const void *operand, void *result)
{
    operation->action = action;
    operation->bytes = operation->hull_size = bytes;
    operation->hull_start = offset;
    operation->request = NULL;
    newrma_cursor_init_dense(&operation->target, offset);
    newrma_cursor_init_dense(&operation->operand, (uintptr_t) operand);
    newrma_cursor_init_dense(&operation->result, (uintptr_t) result);
}

#endif
