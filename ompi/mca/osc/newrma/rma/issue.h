/* Checks a data call, describes it, and hands it to the routes. They return an MPI error class. */
#ifndef NEWRMA_RMA_ISSUE_H
#define NEWRMA_RMA_ISSUE_H

#include "route/operation.h"

typedef struct {
    uintptr_t address; /* for the target, the displacement */
    size_t count;
    ompi_datatype_t *type;
} newrma_buffer_t;

typedef struct {
    uint8_t op; /* newrma_op_t; NEWRMA_OP_COUNT for one that is not predefined */
    bool is_atomic;
    bool fetches;
    int rank;
    newrma_buffer_t target, operand, result;
    ompi_request_t **request;
} newrma_call_t;

/* For any call. */
int newrma_issue(newrma_window_t *window, const newrma_call_t *call);

/* For one with a valid action, and dense buffers of one size. */
int newrma_issue_dense(newrma_window_t *window, int rank, ptrdiff_t displacement,
                       newrma_operation_t *operation);

#endif
