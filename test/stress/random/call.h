/* One operation of a program, from its MPI call to the check of its buffers. */
#ifndef STRESS_CALL_H
#define STRESS_CALL_H

#include "stage.h"

typedef struct {
    shape_t shape;
    char *memory;
    char *expected;
} buffer_t;

typedef struct {
    const step_t *step; /* NULL once it is finished */
    buffer_t origin;
    buffer_t result;
    MPI_Request request;
} pending_t;

pending_t call_start(const stage_t *stage, const step_t *step, bool may_use_request);

/* For a call that has a request, or that is complete at its origin. Checks the buffers, and then
 * spoils them, so that a late read of them shows at the target. */
void call_finish(pending_t *pending);

#endif
