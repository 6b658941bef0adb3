/* One loop for each element and op, vectorized for the instruction set that the machine has. */
#include "exec/action.h"

#include <float.h>
#include <string.h>

/* Fortran's REAL*16 is an IEEE quadruple, which long double is not on x86. */
#if LDBL_MANT_DIG != 113 && defined(__SIZEOF_FLOAT128__)
typedef __float128 quadruple_t;
#else
typedef long double quadruple_t;
#endif

/* Defines a kernel from a statement on the target `*t` and the operand `*o`. */
#define KERNEL(attributes, name, type, ...)                                                        \
    typedef type __attribute__((aligned(1))) name##_element_t;                                     \
    NEWRMA_INLINE void name##_loop(name##_element_t *restrict t,                                   \
                                   const name##_element_t *restrict o, size_t count)               \
    {                                                                                              \
        _Pragma("GCC unroll 2") for (; count > 0; count--, t++, o++)                               \
        {                                                                                          \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    }                                                                                              \
    /* A line at a time needs no set-up, which short rows would spend most of their time on. */    \
    NEWRMA_INLINE void name##_lines(name##_element_t *t, const name##_element_t *o, size_t count)  \
    {                                                                                              \
        const size_t line = NEWRMA_CACHE_LINE / sizeof(type);                                      \
        for (; count >= line; count -= line, t += line, o += line) {                               \
            name##_loop(t, o, line);                                                               \
        }                                                                                          \
        name##_loop(t, o, count);                                                                  \
    }                                                                                              \
    attributes static void name##_dense(void *restrict target, const void *restrict operand,       \
                                        size_t bytes)                                              \
    {                                                                                              \
        if (sizeof(type) == bytes) {                                                               \
            name##_loop(target, operand, 1);                                                       \
        } else {                                                                                   \
            name##_lines(target, operand, bytes / sizeof(type));                                   \
        }                                                                                          \
    }                                                                                              \
    attributes static void name##_rows(const newrma_span_t *target, const newrma_span_t *operand)  \
    {                                                                                              \
        size_t count = target->length / sizeof(type);                                              \
        newrma_span_t to = NEWRMA_SPAN_FIELDS(*target);                                            \
        newrma_span_t from = NEWRMA_SPAN_FIELDS(*operand);                                         \
        for (size_t row = 0; row < to.count; row++) {                                              \
            name##_lines((void *) newrma_span_block(&to, row),                                     \
                         (const void *) newrma_span_block(&from, row), count);                     \
        }                                                                                          \
    }                                                                                              \
    static void name##_blocks(const newrma_span_t *target, const newrma_span_t *operand)           \
    {                                                                                              \
        if (sizeof(type) == target->length) {                                                      \
            NEWRMA_FOR_BLOCKS(target, operand, name##_loop(to, from, 1));                          \
        } else {                                                                                   \
            name##_rows(target, operand);                                                          \
        }                                                                                          \
    }                                                                                              \
    static const newrma_kernel_t name = {name##_dense, name##_blocks};

#define ORDER_KERNELS(attributes, name, type)                                                      \
    KERNEL(attributes, max_##name, type, *t = *o > *t ? *o : *t)                                   \
    KERNEL(attributes, min_##name, type, *t = *o < *t ? *o : *t)

/* Unsigned arithmetic wraps, and gives the same bits for signed integers. */
#define INTEGER_KERNELS(bits)                                                                      \
    KERNEL(NEWRMA_VECTORIZED, sum_##bits, uint##bits##_t, *t += *o)                                \
    KERNEL(NEWRMA_VECTORIZED, prod_##bits, uint##bits##_t, *t = 1U * *t * *o)                      \
    KERNEL(NEWRMA_VECTORIZED, land_##bits, uint##bits##_t, *t = (0 != *t) & (0 != *o))             \
    KERNEL(NEWRMA_VECTORIZED, lor_##bits, uint##bits##_t, *t = 0 != (*t | *o))                     \
    KERNEL(NEWRMA_VECTORIZED, lxor_##bits, uint##bits##_t, *t = (0 != *t) ^ (0 != *o))             \
    KERNEL(NEWRMA_VECTORIZED, band_##bits, uint##bits##_t, *t &= *o)                               \
    KERNEL(NEWRMA_VECTORIZED, bor_##bits, uint##bits##_t, *t |= *o)                                \
    KERNEL(NEWRMA_VECTORIZED, bxor_##bits, uint##bits##_t, *t ^= *o)                               \
    ORDER_KERNELS(NEWRMA_VECTORIZED, int##bits, int##bits##_t)                                     \
    ORDER_KERNELS(NEWRMA_VECTORIZED, uint##bits, uint##bits##_t)                                   \
    static void swap_if_equal_##bits(void *restrict target, const void *restrict operand,          \
                                     size_t bytes)                                                 \
    {                                                                                              \
        if (0 == memcmp(target, (const char *) operand + bytes, sizeof(uint##bits##_t))) {         \
            memcpy(target, operand, sizeof(uint##bits##_t));                                       \
        }                                                                                          \
    }                                                                                              \
    static const newrma_kernel_t compare_swap_##bits = {swap_if_equal_##bits, NULL};

/* A complex sum is the sum of its parts, so it needs no kernel of its own. */
#define REAL_KERNELS(attributes, name, type)                                                       \
    typedef struct __attribute__((packed)) {                                                       \
        type re, im;                                                                               \
    } name##_complex_t;                                                                            \
    KERNEL(attributes, sum_##name, type, *t += *o)                                                 \
    KERNEL(attributes, prod_##name, type, *t *= *o)                                                \
    ORDER_KERNELS(attributes, name, type)                                                          \
    KERNEL(, prod_##name##_complex, name##_complex_t, type re = t->re * o->re - t->im * o->im;     \
           t->im = t->re * o->im + t->im * o->re; t->re = re)

#define LOCATION_KERNEL(name, type, beats)                                                         \
    KERNEL(                                                                                        \
        , name, type, if (o->value beats t->value || (o->value == t->value && o->at < t->at)) {    \
            t->value = o->value;                                                                   \
            t->at = o->at;                                                                         \
        })

#define PAIR_KERNELS(name, value_type, index_type)                                                 \
    typedef struct __attribute__((packed)) {                                                       \
        union __attribute__((packed)) {                                                            \
            value_type value;                                                                      \
            index_type up_to_the_index;                                                            \
        };                                                                                         \
        index_type at;                                                                             \
    } name##_t;                                                                                    \
    LOCATION_KERNEL(maxloc_##name, name##_t, >)                                                    \
    LOCATION_KERNEL(minloc_##name, name##_t, <)

INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
REAL_KERNELS(NEWRMA_VECTORIZED, float, float)
REAL_KERNELS(NEWRMA_VECTORIZED, double, double)
REAL_KERNELS(, long_double, long double)
REAL_KERNELS(, quad, quadruple_t)
PAIR_KERNELS(short_int, short, int)
PAIR_KERNELS(int_int, int, int)
PAIR_KERNELS(long_int, long, int)
PAIR_KERNELS(float_int, float, int)
PAIR_KERNELS(double_int, double, int)
PAIR_KERNELS(long_double_int, long double, int)
PAIR_KERNELS(float_float, float, float)
PAIR_KERNELS(double_double, double, double)
KERNEL(, replace_short_int, short_int_t, t->value = o->value; t->at = o->at)

static void do_nothing(void *restrict target, const void *restrict operand, size_t bytes)
{
    (void) target, (void) operand, (void) bytes;
}

static const newrma_kernel_t keep = {do_nothing, NULL};

#define ANY [NEWRMA_NO_OP] = &keep, [NEWRMA_REPLACE] = &newrma_copy_kernel
#define LOGICAL(bits)                                                                              \
    [NEWRMA_LAND] = &land_##bits, [NEWRMA_LOR] = &lor_##bits, [NEWRMA_LXOR] = &lxor_##bits,        \
    [NEWRMA_COMPARE_SWAP] = &compare_swap_##bits
#define BITWISE(bits)                                                                              \
    [NEWRMA_BAND] = &band_##bits, [NEWRMA_BOR] = &bor_##bits, [NEWRMA_BXOR] = &bxor_##bits
#define ARITHMETIC(sum, prod) [NEWRMA_SUM] = &sum_##sum, [NEWRMA_PROD] = &prod_##prod
#define ORDER(name) [NEWRMA_MAX] = &max_##name, [NEWRMA_MIN] = &min_##name
#define LOCATION(name) [NEWRMA_MAXLOC] = &maxloc_##name, [NEWRMA_MINLOC] = &minloc_##name

/* clang-format off */
#define INTEGER(sign, bits) \
    {(bits) / 8, {ANY, ARITHMETIC(bits, bits), ORDER(sign##bits), LOGICAL(bits), BITWISE(bits)}}
#define REAL(name, type) {sizeof(type), {ANY, ARITHMETIC(name, name), ORDER(name)}}
#define COMPLEX(name) {sizeof(name##_complex_t), {ANY, ARITHMETIC(name, name##_complex)}}
#define PAIR(name) {sizeof(name##_t), {ANY, LOCATION(name)}}
/* clang-format on */

const newrma_element_info_t newrma_elements[NEWRMA_ELEMENT_COUNT] = {
    [NEWRMA_RAW] = {1, {ANY}},
    [NEWRMA_INT8] = INTEGER(int, 8),
    [NEWRMA_INT16] = INTEGER(int, 16),
    [NEWRMA_INT32] = INTEGER(int, 32),
    [NEWRMA_INT64] = INTEGER(int, 64),
    [NEWRMA_UINT8] = INTEGER(uint, 8),
    [NEWRMA_UINT16] = INTEGER(uint, 16),
    [NEWRMA_UINT32] = INTEGER(uint, 32),
    [NEWRMA_UINT64] = INTEGER(uint, 64),
    [NEWRMA_BOOL] = {1, {ANY, LOGICAL(8)}},
    [NEWRMA_FLOAT] = REAL(float, float),
    [NEWRMA_DOUBLE] = REAL(double, double),
    [NEWRMA_LONG_DOUBLE] = REAL(long_double, long double),
    [NEWRMA_QUAD] = REAL(quad, quadruple_t),
    [NEWRMA_FLOAT_COMPLEX] = COMPLEX(float),
    [NEWRMA_DOUBLE_COMPLEX] = COMPLEX(double),
    [NEWRMA_LONG_DOUBLE_COMPLEX] = COMPLEX(long_double),
    [NEWRMA_QUAD_COMPLEX] = COMPLEX(quad),
    [NEWRMA_SHORT_INT] =
        {sizeof(short_int_t),
         {[NEWRMA_NO_OP] = &keep, [NEWRMA_REPLACE] = &replace_short_int, LOCATION(short_int)}},
    [NEWRMA_INT_INT] = PAIR(int_int),
    [NEWRMA_LONG_INT] = PAIR(long_int),
    [NEWRMA_FLOAT_INT] = PAIR(float_int),
    [NEWRMA_DOUBLE_INT] = PAIR(double_int),
    [NEWRMA_LONG_DOUBLE_INT] = PAIR(long_double_int),
    [NEWRMA_FLOAT_FLOAT] = PAIR(float_float),
    [NEWRMA_DOUBLE_DOUBLE] = PAIR(double_double),
    [NEWRMA_OPAQUE1] = {1, {ANY}},
    [NEWRMA_OPAQUE16] = {16, {ANY}},
    [NEWRMA_OPAQUE32] = {32, {ANY}},
};
