/* From MPI's datatypes to layouts. */
#ifndef NEWRMA_RMA_FLATTEN_H
#define NEWRMA_RMA_FLATTEN_H

#include "compat/ompi.h"
#include "exec/action.h"
#include "exec/layout.h"

/*
 * The layout of a type that is not empty: built in `scratch` if it is small, and otherwise kept
 * with the type. It lasts as long as both do, and needs no release. NULL if memory is short.
 */
newrma_layout_t *newrma_flatten(ompi_datatype_t *type, newrma_layout_t *scratch);

/* Whether each block holds whole elements. Open MPI may describe a pair's members one by one. */
bool newrma_has_whole_elements(const newrma_layout_t *layout, newrma_element_t element);

/* A new layout of the same type that does, with the holes of MPI_SHORT_INT. NULL likewise. */
newrma_layout_t *newrma_flatten_by_element(newrma_layout_t *bytes, size_t type_size,
                                           newrma_element_t element);

void newrma_flatten_finalize(void);

#endif
