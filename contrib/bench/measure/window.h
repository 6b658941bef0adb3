/* Windows of every flavor behind one interface. Displacements are in bytes. */
#ifndef BENCH_WINDOW_H
#define BENCH_WINDOW_H

#include "job.h"

typedef struct flavor flavor_t;

typedef struct {
    const flavor_t *flavor;
    MPI_Win win;
    void *base;
    MPI_Aint *starts; /* by rank, on a dynamic window */
} window_t;

const flavor_t *flavor_find(const char *name);

/* Collective. False if the MPI library refuses this flavor. */
bool window_open(window_t *window, const flavor_t *flavor, size_t bytes);
bool window_open_zeroed(window_t *window, const char *flavor, size_t bytes);
void window_close(window_t *window);

/* Collective brackets round a rank's loads and stores on its own part, outside any epoch. */
void window_begin_local(const window_t *window);
void window_end_local(const window_t *window);

/* Memory of the kind that the flavor exposes, for flavors that take the user's memory. */
void *flavor_allocate(const flavor_t *flavor, size_t bytes);
void flavor_release(const flavor_t *flavor, void *memory);

static inline MPI_Aint window_displacement(const window_t *window, int rank, size_t offset)
{
    return (NULL == window->starts ? 0 : window->starts[rank]) + (MPI_Aint) offset;
}

#endif
