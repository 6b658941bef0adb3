/* What an operation does to each element of its target, and the kernels that do it. */
#ifndef NEWRMA_EXEC_ACTION_H
#define NEWRMA_EXEC_ACTION_H

#include "exec/span.h"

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

/* Whether it may be made of several of Open MPI's basic types. */
NEWRMA_INLINE bool newrma_is_composite(newrma_element_t element)
{
    return element >= NEWRMA_FLOAT_COMPLEX && NEWRMA_OPAQUE1 != element;
}

/* An op, an element and what follows from them. Packed by hand, as compilers keep neither bytes nor
 * bit fields of a struct in one register. No valid action is 0. */
typedef uint32_t newrma_action_t;

/* The old values go back to the origin. */
#define NEWRMA_FETCHES (UINT32_C(1) << 24)
/* A CPU's atomics can update the element if it is aligned; and one instruction does, with no loop.
 */
#define NEWRMA_IS_WORD (UINT32_C(1) << 25)
#define NEWRMA_HAS_INSTRUCTION (UINT32_C(1) << 26)

NEWRMA_INLINE newrma_op_t newrma_op(newrma_action_t action)
{
    return (uint8_t) action;
}

NEWRMA_INLINE newrma_element_t newrma_element(newrma_action_t action)
{
    return (uint8_t) (action >> 8);
}

NEWRMA_INLINE size_t newrma_element_size(newrma_action_t action)
{
    size_t size = (uint8_t) (action >> 16);
    NEWRMA_ASSUME(size > 0);
    return size;
}

NEWRMA_INLINE bool newrma_fetches(newrma_action_t action)
{
    return 0 != (action & NEWRMA_FETCHES);
}

/* Combines operands into targets of any alignment. */
typedef struct {
    void (*dense)(void *restrict target, const void *restrict operand, size_t bytes);
    /* Each block of the operand goes into the same block of the target, which sets the shape. */
    void (*blocks)(const newrma_span_t *target, const newrma_span_t *operand);
} newrma_kernel_t;

typedef struct {
    size_t size;
    const newrma_kernel_t *kernels[NEWRMA_OP_COUNT]; /* NULL where the op is not defined */
} newrma_element_info_t;

extern NEWRMA_HIDDEN const newrma_element_info_t newrma_elements[NEWRMA_ELEMENT_COUNT];

/* The REPLACE kernel of every element but the one with a hole. */
extern NEWRMA_HIDDEN const newrma_kernel_t newrma_copy_kernel;

NEWRMA_INLINE newrma_action_t newrma_action(newrma_op_t op, newrma_element_t element, bool fetches)
{
    size_t size = NEWRMA_RAW == element ? 1 : newrma_elements[element].size;
    bool is_word = (4 == size || 8 == size) && NEWRMA_SHORT_INT != element;
    bool has_instruction = NEWRMA_NO_OP == op || NEWRMA_REPLACE == op || NEWRMA_COMPARE_SWAP == op
                           || (NEWRMA_SUM == op && element <= NEWRMA_UINT64);
    return op | element << 8 | (uint32_t) size << 16 | (fetches ? NEWRMA_FETCHES : 0)
           | (is_word ? NEWRMA_IS_WORD : 0)
           | (is_word && has_instruction ? NEWRMA_HAS_INSTRUCTION : 0);
}

NEWRMA_INLINE const newrma_kernel_t *newrma_action_kernel(newrma_action_t action)
{
    return newrma_elements[newrma_element(action)].kernels[newrma_op(action)];
}

/* The kernel that copies fetched elements. */
NEWRMA_INLINE const newrma_kernel_t *newrma_action_copier(newrma_action_t action)
{
    return newrma_elements[newrma_element(action)].kernels[NEWRMA_REPLACE];
}

/* The operand bytes that go with so many bytes of the target. */
NEWRMA_INLINE size_t newrma_action_operand_bytes(newrma_action_t action, size_t bytes)
{
    if (NEWRMA_NO_OP == newrma_op(action)) {
        return 0;
    }
    return NEWRMA_COMPARE_SWAP == newrma_op(action) ? 2 * bytes : bytes;
}

#endif
