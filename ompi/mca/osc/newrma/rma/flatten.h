/* From MPI's datatypes to layouts. */
#ifndef NEWRMA_RMA_FLATTEN_H
#define NEWRMA_RMA_FLATTEN_H

#include "compat/ompi.h"
#include "exec/layout.h"

/*
 * The layout of a type that is not empty: built in `scratch` if it is small, and otherwise kept
 * with the type. It lasts as long as both do, and needs no release. NULL if memory is short.
 */
newrma_layout_t *newrma_flatten(ompi_datatype_t *type, newrma_layout_t *scratch);

/* A new layout in which each MPI_SHORT_INT is one block, its hole included. NULL likewise. */
newrma_layout_t *newrma_flatten_over_holes(ompi_datatype_t *type);

void newrma_flatten_finalize(void);

#endif
