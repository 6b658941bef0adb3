/* What all windows share: the ways to other processes, and the life of the engine. */
#ifndef NEWRMA_WINDOW_PROCESS_H
#define NEWRMA_WINDOW_PROCESS_H

#include "compat/ompi.h"
#include "link/endpoint.h"

typedef struct {
    uint64_t name;
    newrma_endpoint_t *ring; /* either is NULL until a window needs it */
    newrma_endpoint_t *ucx;
} newrma_process_t;

/* The same for processes that should be able to share memory, and for no others. */
uint64_t newrma_process_node(void);

/* The rest needs the engine lock, but for the last. Those that return false have said why. */

newrma_process_t *newrma_process(ompi_group_t *group, int rank);

/* Gives the place of this process's inbox, which is private if none can be shared. */
bool newrma_process_open_inbox(newrma_place_t *inbox);

bool newrma_process_open_ucx(void);

/* From now on opal_progress, and the progress thread if it is on, drive the engine. */
bool newrma_process_start_serving(void);

/* Closes every endpoint, for good. */
void newrma_processes_disconnect(void);

void newrma_process_finalize(void);

#endif
