/* The requests of operations that outlive their call. All others get ompi_request_empty. */
#ifndef NEWRMA_WINDOW_REQUEST_H
#define NEWRMA_WINDOW_REQUEST_H

#include "compat/ompi.h"

typedef struct newrma_request {
    ompi_request_t super;
    struct newrma_request *next; /* among the finished */
    _Atomic int holders;         /* the user and the operation */
} newrma_request_t;

newrma_request_t *newrma_request_new(ompi_win_t *win);

/* From any thread, with the engine lock. Open MPI is told later, by an application thread. */
void newrma_request_finish(newrma_request_t *request, int error);

/* Those that Open MPI has not been told of. With no lock, it is only a hint. */
extern NEWRMA_HIDDEN newrma_request_t *_Atomic newrma_finished_requests;

/* Takes them, with the engine lock. */
NEWRMA_INLINE newrma_request_t *newrma_requests_take(void)
{
    newrma_request_t *finished = NEWRMA_PEEK(&newrma_finished_requests);
    NEWRMA_POKE(&newrma_finished_requests, NULL);
    return finished;
}

/* Tells Open MPI of them, and returns how many there were. */
int newrma_requests_announce(newrma_request_t *finished);

#endif
