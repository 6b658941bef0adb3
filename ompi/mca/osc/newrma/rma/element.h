/* From MPI's predefined types and ops to the executor's. */
#ifndef NEWRMA_RMA_ELEMENT_H
#define NEWRMA_RMA_ELEMENT_H

#include "compat/ompi.h"
#include "exec/action.h"

#define NEWRMA_KNOWN_TYPES 128

/* Ops are numbered by their Fortran handles, and this one comes after them. */
#define NEWRMA_COMPARE_SWAP_HANDLE OMPI_OP_BASE_FORTRAN_OP_MAX

/* The valid actions on the predefined types with no gaps that have been used, by Fortran handles.
 * They do not fetch, and all others are zero. */
extern NEWRMA_HIDDEN _Atomic newrma_action_t
    newrma_known_actions[NEWRMA_KNOWN_TYPES][NEWRMA_COMPARE_SWAP_HANDLE + 1];

/* MPI_OP_NULL's for an op that is not predefined. */
NEWRMA_INLINE unsigned newrma_op_handle(const ompi_op_t *op)
{
    unsigned handle = (unsigned) op->o_f_to_c_index;
    return handle < NEWRMA_COMPARE_SWAP_HANDLE ? handle : OMPI_OP_BASE_FORTRAN_NULL;
}

NEWRMA_INLINE newrma_action_t newrma_known_action(const ompi_datatype_t *type, unsigned op_handle)
{
    unsigned handle = (unsigned) type->d_f_to_c_index;
    return handle < NEWRMA_KNOWN_TYPES ? NEWRMA_PEEK(&newrma_known_actions[handle][op_handle]) : 0;
}

/* What any type is made of. NEWRMA_RAW if that is more than one predefined type. */
newrma_element_t newrma_element_of(ompi_datatype_t *type);

void newrma_elements_forget(void);

/* NEWRMA_OP_COUNT for MPI_OP_NULL. */
newrma_op_t newrma_op_of(unsigned op_handle);

#endif
