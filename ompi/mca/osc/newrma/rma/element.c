#include "rma/element.h"

#include <string.h>

_Atomic newrma_action_t newrma_known_actions[NEWRMA_KNOWN_TYPES][NEWRMA_COMPARE_SWAP_HANDLE + 1];

newrma_op_t newrma_op_of(unsigned op_handle)
{
    static const uint8_t ops[] = {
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
        [NEWRMA_COMPARE_SWAP_HANDLE] = NEWRMA_COMPARE_SWAP,
    };
    return ops[op_handle];
}

/* Types that Open MPI's own table for reductions lacks, or takes for something else. */
static newrma_element_t by_name(const ompi_datatype_t *type)
{
    const struct {
        const ompi_datatype_t *type;
        newrma_element_t element;
    } named[] = {
        {MPI_SHORT_INT, NEWRMA_SHORT_INT},
        {MPI_2INT, NEWRMA_INT_INT},
        {MPI_LONG_INT, NEWRMA_LONG_INT},
        {MPI_FLOAT_INT, NEWRMA_FLOAT_INT},
        {MPI_DOUBLE_INT, NEWRMA_DOUBLE_INT},
        {MPI_LONG_DOUBLE_INT, NEWRMA_LONG_DOUBLE_INT},
        {MPI_2INTEGER, NEWRMA_INT_INT},
        {MPI_2REAL, NEWRMA_FLOAT_FLOAT},
        {MPI_2DOUBLE_PRECISION, NEWRMA_DOUBLE_DOUBLE},
        {MPI_OFFSET, NEWRMA_INT64},
        {MPI_C_BOOL, NEWRMA_BOOL},
        {MPI_CXX_BOOL, NEWRMA_BOOL},
#if OMPI_HAVE_FORTRAN_REAL16
        {MPI_REAL16, NEWRMA_QUAD},
#endif
#if OMPI_HAVE_FORTRAN_COMPLEX32
        {MPI_COMPLEX32, NEWRMA_QUAD_COMPLEX},
#endif
    };
    for (size_t i = 0; i < NEWRMA_COUNT_OF(named); i++) {
        if (type == named[i].type) {
            return named[i].element;
        }
    }
    return NEWRMA_RAW;
}

/* The elements of one kind follow each other in order of size. */
static newrma_element_t of_size(size_t size, newrma_element_t first, newrma_element_t last)
{
    for (newrma_element_t element = first; element <= last; element++) {
        if (size == newrma_elements[element].size) {
            return element;
        }
    }
    return NEWRMA_RAW;
}

static newrma_element_t by_kind(const ompi_datatype_t *type)
{
    size_t size = type->super.size;
    switch (type->super.flags & OMPI_DATATYPE_FLAG_DATA_TYPE) {
    case OMPI_DATATYPE_FLAG_DATA_FLOAT:
        return of_size(size, NEWRMA_FLOAT, NEWRMA_LONG_DOUBLE);
    case OMPI_DATATYPE_FLAG_DATA_COMPLEX:
        return of_size(size, NEWRMA_FLOAT_COMPLEX, NEWRMA_LONG_DOUBLE_COMPLEX);
    default:
        break;
    }
    switch (ompi_op_ddt_map[type->id]) {
    case OMPI_OP_BASE_TYPE_UINT8_T:
    case OMPI_OP_BASE_TYPE_UINT16_T:
    case OMPI_OP_BASE_TYPE_UINT32_T:
    case OMPI_OP_BASE_TYPE_UINT64_T:
    case OMPI_OP_BASE_TYPE_UNSIGNED_LONG:
    case OMPI_OP_BASE_TYPE_BYTE:
        return of_size(size, NEWRMA_UINT8, NEWRMA_UINT64);
    case -1:
        return NEWRMA_RAW;
    default:
        return of_size(size, NEWRMA_INT8, NEWRMA_INT64);
    }
}

static newrma_element_t classify(const ompi_datatype_t *type)
{
    size_t size = type->super.size;
    newrma_element_t element = by_name(type);
    if (NEWRMA_RAW == element) {
        element = by_kind(type);
    }
    if (NEWRMA_RAW == element
        || (size != newrma_elements[element].size && NEWRMA_SHORT_INT != element)) {
        element = of_size(size, NEWRMA_OPAQUE1, NEWRMA_OPAQUE32);
    }
    return NEWRMA_RAW == element ? NEWRMA_OPAQUE1 : element;
}

static void learn_actions(unsigned type_handle, newrma_element_t element)
{
    for (unsigned op_handle = 0; op_handle <= NEWRMA_COMPARE_SWAP_HANDLE; op_handle++) {
        newrma_op_t op = newrma_op_of(op_handle);
        if (NEWRMA_OP_COUNT != op && NULL != newrma_elements[element].kernels[op]) {
            NEWRMA_POKE(&newrma_known_actions[type_handle][op_handle],
                        newrma_action(op, element, false));
        }
    }
}

/* Open MPI counts a struct's empty members among its types. This looks at the data alone. */
static NEWRMA_COLD const ompi_datatype_t *single_type_with_data(const ompi_datatype_t *type)
{
    const ompi_datatype_t *const basics[] = {MPI_INT8_T,
                                             MPI_INT16_T,
                                             MPI_INT32_T,
                                             MPI_INT64_T,
                                             MPI_LONG,
                                             MPI_UINT8_T,
                                             MPI_UINT16_T,
                                             MPI_UINT32_T,
                                             MPI_UINT64_T,
                                             MPI_UNSIGNED_LONG,
                                             MPI_FLOAT,
                                             MPI_DOUBLE,
                                             MPI_LONG_DOUBLE,
                                             MPI_C_BOOL,
                                             MPI_C_FLOAT_COMPLEX,
                                             MPI_C_DOUBLE_COMPLEX,
                                             MPI_C_LONG_DOUBLE_COMPLEX};
    for (size_t i = 0; i < NEWRMA_COUNT_OF(basics); i++) {
        if (type->super.bdt_used == basics[i]->super.bdt_used) {
            return basics[i];
        }
    }
    return NULL;
}

newrma_element_t newrma_element_of(ompi_datatype_t *type)
{
    const ompi_datatype_t *basic = ompi_datatype_get_single_predefined_type_from_args(type);
    basic = NULL == basic ? single_type_with_data(type) : basic;
    if (NULL == basic) {
        return NEWRMA_RAW;
    }
    newrma_element_t element =
        newrma_element(newrma_known_action(basic, OMPI_OP_BASE_FORTRAN_REPLACE));
    if (NEWRMA_RAW != element) {
        return element;
    }
    element = classify(basic);
    unsigned handle = (unsigned) basic->d_f_to_c_index;
    if (handle < NEWRMA_KNOWN_TYPES && newrma_elements[element].size == basic->super.size
        && (size_t) (basic->super.ub - basic->super.lb) == basic->super.size) {
        learn_actions(handle, element);
    }
    return element;
}

void newrma_elements_forget(void)
{
    memset((void *) newrma_known_actions, 0, sizeof newrma_known_actions);
}
