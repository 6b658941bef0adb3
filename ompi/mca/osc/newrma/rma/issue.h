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
    unsigned op; /* as newrma_op_handle gives it */
    bool is_atomic;
    bool fetches;
    int rank;
    newrma_buffer_t target, operand, result;
    ompi_request_t **request;
} newrma_call_t;

/* Refuses device memory. */
NEWRMA_COLD int newrma_check_host_memory(const void *one, const void *other);

/* For any call. */
int newrma_issue(newrma_window_t *window, const newrma_call_t *call);

/* For one with a valid action, and dense buffers of one size. */
int newrma_issue_dense(newrma_window_t *window, int rank, ptrdiff_t displacement, size_t bytes,
                       const void *operand, void *result, newrma_action_t action,
                       ompi_request_t **request);

#endif
