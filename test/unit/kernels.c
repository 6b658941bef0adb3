/* Every kernel, at every alignment, against a model that takes one element at a time. */
#include "unit.h"

#include "exec/action.h"

#include <complex.h>
#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG == 113
typedef long double quadruple_t;
#else
typedef __float128 quadruple_t;
#endif

typedef enum { SIGNED, UNSIGNED, FLOATING, QUADRUPLE } number_kind_t;

typedef struct {
    number_kind_t kind;
    size_t size;
} number_t;

typedef enum { OPAQUE, INTEGER, LOGICAL, REAL, COMPLEX, PAIR } family_t;

/* An element is a number, and perhaps a second one. */
typedef struct {
    family_t family;
    number_t first, second;
} element_t;

static const element_t elements[NEWRMA_ELEMENT_COUNT] = {
    [NEWRMA_RAW] = {.family = OPAQUE, .first.size = 1},
    [NEWRMA_INT8] = {INTEGER, .first = {SIGNED, 1}},
    [NEWRMA_INT16] = {INTEGER, .first = {SIGNED, 2}},
    [NEWRMA_INT32] = {INTEGER, .first = {SIGNED, 4}},
    [NEWRMA_INT64] = {INTEGER, .first = {SIGNED, 8}},
    [NEWRMA_UINT8] = {INTEGER, .first = {UNSIGNED, 1}},
    [NEWRMA_UINT16] = {INTEGER, .first = {UNSIGNED, 2}},
    [NEWRMA_UINT32] = {INTEGER, .first = {UNSIGNED, 4}},
    [NEWRMA_UINT64] = {INTEGER, .first = {UNSIGNED, 8}},
    [NEWRMA_BOOL] = {LOGICAL, .first = {UNSIGNED, 1}},
    [NEWRMA_FLOAT] = {REAL, .first = {FLOATING, 4}},
    [NEWRMA_DOUBLE] = {REAL, .first = {FLOATING, 8}},
    [NEWRMA_LONG_DOUBLE] = {REAL, .first = {FLOATING, 16}},
    [NEWRMA_QUAD] = {REAL, .first = {QUADRUPLE, 16}},
    [NEWRMA_FLOAT_COMPLEX] = {COMPLEX, {FLOATING, 4}, {FLOATING, 4}},
    [NEWRMA_DOUBLE_COMPLEX] = {COMPLEX, {FLOATING, 8}, {FLOATING, 8}},
    [NEWRMA_LONG_DOUBLE_COMPLEX] = {COMPLEX, {FLOATING, 16}, {FLOATING, 16}},
    [NEWRMA_QUAD_COMPLEX] = {COMPLEX, {QUADRUPLE, 16}, {QUADRUPLE, 16}},
    [NEWRMA_SHORT_INT] = {PAIR, {SIGNED, 2}, {SIGNED, 4}},
    [NEWRMA_INT_INT] = {PAIR, {SIGNED, 4}, {SIGNED, 4}},
    [NEWRMA_LONG_INT] = {PAIR, {SIGNED, sizeof(long)}, {SIGNED, 4}},
    [NEWRMA_FLOAT_INT] = {PAIR, {FLOATING, 4}, {SIGNED, 4}},
    [NEWRMA_DOUBLE_INT] = {PAIR, {FLOATING, 8}, {SIGNED, 4}},
    [NEWRMA_LONG_DOUBLE_INT] = {PAIR, {FLOATING, 16}, {SIGNED, 4}},
    [NEWRMA_FLOAT_FLOAT] = {PAIR, {FLOATING, 4}, {FLOATING, 4}},
    [NEWRMA_DOUBLE_DOUBLE] = {PAIR, {FLOATING, 8}, {FLOATING, 8}},
    [NEWRMA_OPAQUE1] = {.family = OPAQUE, .first.size = 1},
    [NEWRMA_OPAQUE16] = {.family = OPAQUE, .first.size = 16},
    [NEWRMA_OPAQUE32] = {.family = OPAQUE, .first.size = 32},
};

static size_t second_at(const element_t *element)
{
    return newrma_max(element->first.size, element->second.size);
}

static size_t size_of(const element_t *element)
{
    return second_at(element) + element->second.size;
}

/* The table of predefined reductions in the MPI standard. */
static bool is_defined(family_t family, newrma_op_t op)
{
    switch (op) {
    case NEWRMA_NO_OP:
    case NEWRMA_REPLACE:
        return true;
    case NEWRMA_SUM:
    case NEWRMA_PROD:
        return INTEGER == family || REAL == family || COMPLEX == family;
    case NEWRMA_MAX:
    case NEWRMA_MIN:
        return INTEGER == family || REAL == family;
    case NEWRMA_BAND:
    case NEWRMA_BOR:
    case NEWRMA_BXOR:
        return INTEGER == family;
    case NEWRMA_MAXLOC:
    case NEWRMA_MINLOC:
        return PAIR == family;
    default:
        return INTEGER == family || LOGICAL == family;
    }
}

/* The machines that the component runs on are little-endian. */
static uint64_t load_bits(number_t number, const char *at)
{
    uint64_t bits = SIGNED == number.kind && (signed char) at[number.size - 1] < 0 ? UINT64_MAX : 0;
    memcpy(&bits, at, number.size);
    return bits;
}

typedef union {
    float narrow;
    double wide;
    long double extended;
    quadruple_t quadruple;
    int64_t integer;
} any_number_t;

/* A long double holds any 64-bit integer exactly. */
static long double load(number_t number, const char *at)
{
    if (number.kind <= UNSIGNED) {
        uint64_t bits = load_bits(number, at);
        return SIGNED == number.kind ? (long double) (int64_t) bits : (long double) bits;
    }
    any_number_t any;
    memcpy(&any, at, number.size);
    if (QUADRUPLE == number.kind) {
        return (long double) any.quadruple;
    }
    return 4 == number.size ? any.narrow : 8 == number.size ? any.wide : any.extended;
}

static void store(number_t number, char *at, long double value)
{
    any_number_t any;
    size_t size = number.size;
    if (number.kind <= UNSIGNED) {
        any.integer = (int64_t) value;
    } else if (QUADRUPLE == number.kind) {
        any.quadruple = value;
    } else if (4 == size) {
        any.narrow = (float) value;
    } else if (8 == size) {
        any.wide = (double) value;
    } else {
        any.extended = value;
        size = 64 == LDBL_MANT_DIG ? 10 : size; /* the rest is padding */
    }
    memcpy(at, &any, size);
}

/* Few values, so that zeros and ties come up and floating arithmetic is exact. */
static void draw_number(number_t number, char *at, bool any_bits)
{
    for (size_t i = 0; i < number.size; i++) {
        at[i] = (char) (any_bits ? unit_random() : 0);
    }
    if (!any_bits) {
        store(number, at,
              (long double) ((int) unit_below(7) - 3) / (number.kind > UNSIGNED ? 2 : 1));
    }
}

static void draw(const element_t *element, char *at, size_t count)
{
    for (; count > 0; count--, at += size_of(element)) {
        draw_number(element->first, at,
                    OPAQUE == element->family || (INTEGER == element->family && unit_below(2)));
        draw_number(element->second, at + second_at(element), false);
    }
}

static void replace(const element_t *element, char *target, const char *operand)
{
    memcpy(target, operand, element->first.size);
    memcpy(target + second_at(element), operand + second_at(element), element->second.size);
}

static bool operand_wins(const element_t *element, newrma_op_t op, const char *target,
                         const char *operand)
{
    long double old = load(element->first, target);
    long double new = load(element->first, operand);
    if (PAIR == element->family && old == new) {
        return load(element->second, operand + second_at(element))
               < load(element->second, target + second_at(element));
    }
    return NEWRMA_MAX == op || NEWRMA_MAXLOC == op ? new > old : new < old;
}

static uint64_t combine_bits(newrma_op_t op, uint64_t a, uint64_t b, uint64_t expected)
{
    uint64_t results[NEWRMA_OP_COUNT] = {
        [NEWRMA_SUM] = a + b,
        [NEWRMA_PROD] = a * b,
        [NEWRMA_LAND] = a && b,
        [NEWRMA_LOR] = a || b,
        [NEWRMA_LXOR] = !a != !b,
        [NEWRMA_BAND] = a & b,
        [NEWRMA_BOR] = a | b,
        [NEWRMA_BXOR] = a ^ b,
        [NEWRMA_COMPARE_SWAP] = a == expected ? b : a,
    };
    return results[op];
}

static void model(const element_t *element, newrma_op_t op, char *target, const char *operand)
{
    number_t number = element->first;
    if (NEWRMA_NO_OP == op) {
        return;
    }
    if (NEWRMA_REPLACE == op || NEWRMA_MAX == op || NEWRMA_MIN == op || PAIR == element->family) {
        if (NEWRMA_REPLACE == op || operand_wins(element, op, target, operand)) {
            replace(element, target, operand);
        }
    } else if (REAL == element->family) {
        long double a = load(number, target);
        long double b = load(number, operand);
        store(number, target, NEWRMA_SUM == op ? a + b : a * b);
    } else if (COMPLEX == element->family) {
        long double complex a =
            __builtin_complex(load(number, target), load(number, target + number.size));
        long double complex b =
            __builtin_complex(load(number, operand), load(number, operand + number.size));
        a = NEWRMA_SUM == op ? a + b : a * b;
        store(number, target, creall(a));
        store(number, target + number.size, cimagl(a));
    } else {
        uint64_t bits = combine_bits(op, load_bits(number, target), load_bits(number, operand),
                                     load_bits(number, operand + number.size));
        memcpy(target, &bits, number.size);
    }
}

enum { ALIGNMENTS = 64, MOST_ELEMENTS = 150 };

static void compare(newrma_action_t action, size_t alignment, size_t count)
{
    static char target[2 * ALIGNMENTS + (MOST_ELEMENTS + 1) * NEWRMA_LARGEST_ELEMENT];
    static char expected[sizeof target];
    static char operands[sizeof target];
    const element_t *element = &elements[newrma_element(action)];
    size_t size = size_of(element);
    size_t checked = 2 * ALIGNMENTS + count * size;
    char *operand = operands + unit_below(ALIGNMENTS);
    pattern_fill(target, checked, (unsigned) unit_random());
    draw(element, target + alignment, count);
    draw(element, operand, count + 1);
    memcpy(expected, target, checked);
    for (size_t i = 0; i < count; i++) {
        model(element, newrma_op(action), expected + alignment + i * size, operand + i * size);
    }
    newrma_action_kernel(action)->dense(target + alignment, operand, count * size);
    check_context("op %d on %zu of element %d at alignment %zu", newrma_op(action), count,
                  newrma_element(action), alignment);
    CHECK_BYTES(expected, target, checked);
}

static void test_kernels(void)
{
    for (unsigned element = 0; element < NEWRMA_ELEMENT_COUNT; element++) {
        CHECK_EQUAL(size_of(&elements[element]), newrma_elements[element].size);
        for (unsigned op = 0; op < NEWRMA_OP_COUNT; op++) {
            newrma_action_t action = newrma_action(op, element, false);
            bool defined = is_defined(elements[element].family, op);
            CHECK(defined == (NULL != newrma_action_kernel(action)), "op %u on element %u", op,
                  element);
            for (size_t alignment = 0; defined && alignment < ALIGNMENTS; alignment++) {
                compare(action, alignment, 1);
                compare(action, alignment,
                        NEWRMA_COMPARE_SWAP == op ? 1 : 1 + unit_below(MOST_ELEMENTS));
            }
        }
    }
}

const unit_test_t kernel_tests[] = {
    {"kernels: each element and op, at any alignment", test_kernels}, {0}};
