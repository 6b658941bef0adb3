/* Any of the ten data calls from one description, with its route declared to the window. */
#ifndef TEST_OPERATION_H
#define TEST_OPERATION_H

#include "window.h"

typedef enum {
    CALL_PUT,
    CALL_GET,
    CALL_ACCUMULATE,
    CALL_GET_ACCUMULATE,
    CALL_FETCH_AND_OP,
    CALL_COMPARE_AND_SWAP,
    CALL_RPUT,
    CALL_RGET,
    CALL_RACCUMULATE,
    CALL_RGET_ACCUMULATE,
    CALL_COUNT
} call_t;

typedef struct {
    const char *name;
    bool writes;
    bool fetches;
    bool atomic;
    bool single; /* takes one predefined element */
    bool has_request;
} call_traits_t;

extern const call_traits_t call_traits[CALL_COUNT];

typedef struct {
    int count;
    MPI_Datatype type;
} layout_t;

typedef struct {
    call_t call;
    int target;
    size_t offset;      /* in bytes; an address on a dynamic window opened with no memory */
    layout_t layout;    /* at the target */
    const void *source; /* for calls that write */
    void *result;       /* for calls that fetch */
    const void *compare;
    layout_t source_layout; /* the target's, if left out */
    layout_t result_layout;
    MPI_Op op; /* MPI_REPLACE, if left out */
} operation_t;

/* Returns the call's error code. The request is MPI_REQUEST_NULL for calls that make none.
 * With NULL for the request, a request is waited for at once. */
int operation_issue(window_t *window, operation_t operation, MPI_Request *request);

#endif
