/* Where a transfer's 8-byte words lie at the target: as a list of blocks, and as a datatype. */
#ifndef BENCH_LAYOUT_H
#define BENCH_LAYOUT_H

#include "case.h"

typedef struct shape shape_t;

typedef struct {
    const shape_t *shape; /* NULL if contiguous */
    int words;
    int block_count;
    int *starts; /* ascending */
    int *lengths;
    int span;
} layout_t;

void layout_open(layout_t *layout, case_t *spec);
void layout_close(layout_t *layout);

/* A new, committed datatype for a layout that is not contiguous. */
MPI_Datatype layout_build_type(const layout_t *layout, MPI_Datatype element);

#endif
