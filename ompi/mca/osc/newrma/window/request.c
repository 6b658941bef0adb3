#include "window/request.h"

#include "base/system.h"

newrma_request_t *_Atomic newrma_finished_requests;

static void drop(newrma_request_t *request)
{
    if (0 == --request->holders) {
        OMPI_REQUEST_FINI(&request->super);
        OBJ_DESTRUCT(&request->super);
        free(request);
    }
}

static int free_request(ompi_request_t **handle)
{
    drop((newrma_request_t *) *handle);
    *handle = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

newrma_request_t *newrma_request_new(ompi_win_t *win)
{
    newrma_request_t *request = newrma_allocated(malloc(sizeof *request));
    OBJ_CONSTRUCT(&request->super, ompi_request_t);
    OMPI_REQUEST_INIT(&request->super, false);
    request->super.req_state = OMPI_REQUEST_ACTIVE;
    request->super.req_type = OMPI_REQUEST_WIN;
    request->super.req_mpi_object.win = win;
    request->super.req_status = ompi_request_empty.req_status;
    request->super.req_free = free_request;
    atomic_init(&request->holders, 2);
    return request;
}

void newrma_request_finish(newrma_request_t *request, int error)
{
    request->super.req_status.MPI_ERROR = error;
    request->next = NEWRMA_PEEK(&newrma_finished_requests);
    NEWRMA_POKE(&newrma_finished_requests, request);
}

int newrma_requests_announce(newrma_request_t *finished)
{
    int count = 0;
    for (newrma_request_t *next; NULL != finished; finished = next, count++) {
        next = finished->next;
        /* Orders the data and the status before the completion, which only 6.0 does itself. */
        atomic_thread_fence(memory_order_release);
        ompi_request_complete(&finished->super, true);
        drop(finished);
    }
    return count;
}
