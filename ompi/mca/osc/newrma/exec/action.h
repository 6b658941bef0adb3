/* What an operation does to each element of its target, and the kernels that do it. */
#ifndef NEWRMA_EXEC_ACTION_H
#define NEWRMA_EXEC_ACTION_H

#include "base/compiler.h"

typedef enum {
    NEWRMA_NO_OP,
    NEWRMA_REPLACE,
    NEWRMA_SUM,
    NEWRMA_PROD,
    NEWRMA_MAX,
    NEWRMA_MIN,
    NEWRMA_LAND,
    NEWRMA_LOR,
    NEWRMA_LXOR,
    NEWRMA_BAND,
    NEWRMA_BOR,
    NEWRMA_BXOR,
    NEWRMA_MAXLOC,
    NEWRMA_MINLOC,
    NEWRMA_COMPARE_SWAP, /* one element; its operand is the new value, then the expected one */
    NEWRMA_OP_COUNT
} newrma_op_t;

typedef enum {
    NEWRMA_RAW, /* the bytes of a put or get, which need not be atomic */
    NEWRMA_INT8,
    NEWRMA_INT16,
    NEWRMA_INT32,
    NEWRMA_INT64,
    NEWRMA_UINT8,
    NEWRMA_UINT16,
    NEWRMA_UINT32,
    NEWRMA_UINT64,
    NEWRMA_BOOL,
    NEWRMA_FLOAT,
    NEWRMA_DOUBLE,
    NEWRMA_LONG_DOUBLE,
    NEWRMA_QUAD,
    NEWRMA_FLOAT_COMPLEX,
    NEWRMA_DOUBLE_COMPLEX,
    NEWRMA_LONG_DOUBLE_COMPLEX,
    NEWRMA_QUAD_COMPLEX,
    /* A pair ends with its index: trailing padding is not part of the element. */
    NEWRMA_SHORT_INT, /* the one element with a hole, which is never written */
    NEWRMA_INT_INT,
    NEWRMA_LONG_INT,
    NEWRMA_FLOAT_INT,
    NEWRMA_DOUBLE_INT,
    NEWRMA_LONG_DOUBLE_INT,
    NEWRMA_FLOAT_FLOAT,
    NEWRMA_DOUBLE_DOUBLE,
    /* Types with no arithmetic, which can only be read and replaced. */
    NEWRMA_OPAQUE1,
    NEWRMA_OPAQUE16,
    NEWRMA_OPAQUE32,
    NEWRMA_ELEMENT_COUNT
} newrma_element_t;

#define NEWRMA_LARGEST_ELEMENT 32

typedef struct {
    uint8_t op;      /* newrma_op_t */
    uint8_t element; /* newrma_element_t */
    uint8_t fetches; /* whether the old values go back to the origin */
} newrma_action_t;

#define NEWRMA_PUT ((newrma_action_t){.op = NEWRMA_REPLACE, .element = NEWRMA_RAW})
#define NEWRMA_GET ((newrma_action_t){.op = NEWRMA_NO_OP, .element = NEWRMA_RAW, .fetches = true})

/* Combines operands into targets, both dense and of any alignment. */
typedef void newrma_kernel_t(void *restrict target, const void *restrict operand, size_t bytes);

typedef struct {
    size_t size;
    newrma_kernel_t *kernels[NEWRMA_OP_COUNT]; /* NULL where the op is not defined */
} newrma_element_info_t;

extern const newrma_element_info_t newrma_elements[NEWRMA_ELEMENT_COUNT];

/* The REPLACE kernel of every element but the one with a hole. */
newrma_kernel_t newrma_copy_kernel;

NEWRMA_INLINE size_t newrma_action_size(newrma_action_t action)
{
    return newrma_elements[action.element].size;
}

NEWRMA_INLINE newrma_kernel_t *newrma_action_kernel(newrma_action_t action)
{
    return newrma_elements[action.element].kernels[action.op];
}

/* The kernel that copies fetched elements. */
NEWRMA_INLINE newrma_kernel_t *newrma_action_copier(newrma_action_t action)
{
    return newrma_elements[action.element].kernels[NEWRMA_REPLACE];
}

/* The operand bytes that go with so many bytes of the target. */
NEWRMA_INLINE size_t newrma_action_operand_bytes(newrma_action_t action, size_t bytes)
{
    if (NEWRMA_NO_OP == action.op) {
        return 0;
    }
    return NEWRMA_COMPARE_SWAP == action.op ? 2 * bytes : bytes;
}

#endif
