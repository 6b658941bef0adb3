/* From MPI's predefined types and ops to the executor's. */
#ifndef NEWRMA_RMA_ELEMENT_H
#define NEWRMA_RMA_ELEMENT_H

#include "compat/ompi.h"
#include "exec/action.h"

#define NEWRMA_KNOWN_TYPES 128

/* By Fortran handle, for the predefined types with no gaps that have been used. Else NEWRMA_RAW. */
extern _Atomic uint8_t newrma_known_elements[NEWRMA_KNOWN_TYPES];

NEWRMA_INLINE newrma_element_t newrma_known_element(const ompi_datatype_t *type)
{
    unsigned handle = (unsigned) type->d_f_to_c_index;
    return handle < NEWRMA_KNOWN_TYPES ? NEWRMA_PEEK(&newrma_known_elements[handle]) : NEWRMA_RAW;
}

/* What any type is made of. NEWRMA_RAW if that is more than one predefined type. */
newrma_element_t newrma_element_of(ompi_datatype_t *type);

void newrma_elements_forget(void);

/* NEWRMA_OP_COUNT for an op that is not predefined. */
NEWRMA_INLINE newrma_op_t newrma_op_of(const ompi_op_t *op)
{
    static const uint8_t ops[OMPI_OP_BASE_FORTRAN_OP_MAX] = {
        [OMPI_OP_BASE_FORTRAN_NULL] = NEWRMA_OP_COUNT,
        [OMPI_OP_BASE_FORTRAN_MAX] = NEWRMA_MAX,
        [OMPI_OP_BASE_FORTRAN_MIN] = NEWRMA_MIN,
        [OMPI_OP_BASE_FORTRAN_SUM] = NEWRMA_SUM,
        [OMPI_OP_BASE_FORTRAN_PROD] = NEWRMA_PROD,
        [OMPI_OP_BASE_FORTRAN_LAND] = NEWRMA_LAND,
        [OMPI_OP_BASE_FORTRAN_BAND] = NEWRMA_BAND,
        [OMPI_OP_BASE_FORTRAN_LOR] = NEWRMA_LOR,
        [OMPI_OP_BASE_FORTRAN_BOR] = NEWRMA_BOR,
        [OMPI_OP_BASE_FORTRAN_LXOR] = NEWRMA_LXOR,
        [OMPI_OP_BASE_FORTRAN_BXOR] = NEWRMA_BXOR,
        [OMPI_OP_BASE_FORTRAN_MAXLOC] = NEWRMA_MAXLOC,
        [OMPI_OP_BASE_FORTRAN_MINLOC] = NEWRMA_MINLOC,
        [OMPI_OP_BASE_FORTRAN_REPLACE] = NEWRMA_REPLACE,
        [OMPI_OP_BASE_FORTRAN_NO_OP] = NEWRMA_NO_OP,
    };
    unsigned handle = (unsigned) op->o_f_to_c_index;
    return handle < NEWRMA_COUNT_OF(ops) ? ops[handle] : NEWRMA_OP_COUNT;
}

#endif
