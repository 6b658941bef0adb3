#include "elements.h"

#include "check.h"

#include <float.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

/* clang-format off */
#define SIGNED(type) {FIELD_SIGNED, sizeof(type)}
#define UNSIGNED(type) {FIELD_UNSIGNED, sizeof(type)}
#define REAL(type) {FIELD_REAL, sizeof(type)}
/* clang-format on */

const element_t elements[] = {
    {MPI_SIGNED_CHAR, GROUP_C_INTEGER, {SIGNED(char)}},
    {MPI_UNSIGNED_CHAR, GROUP_C_INTEGER, {UNSIGNED(char)}},
    {MPI_SHORT, GROUP_C_INTEGER, {SIGNED(short)}},
    {MPI_UNSIGNED_SHORT, GROUP_C_INTEGER, {UNSIGNED(short)}},
    {MPI_INT, GROUP_C_INTEGER, {SIGNED(int)}},
    {MPI_UNSIGNED, GROUP_C_INTEGER, {UNSIGNED(int)}},
    {MPI_LONG, GROUP_C_INTEGER, {SIGNED(long)}},
    {MPI_UNSIGNED_LONG, GROUP_C_INTEGER, {UNSIGNED(long)}},
    {MPI_LONG_LONG, GROUP_C_INTEGER, {SIGNED(long long)}},
    {MPI_UNSIGNED_LONG_LONG, GROUP_C_INTEGER, {UNSIGNED(long long)}},
    {MPI_INT8_T, GROUP_C_INTEGER, {SIGNED(int8_t)}},
    {MPI_UINT8_T, GROUP_C_INTEGER, {UNSIGNED(int8_t)}},
    {MPI_INT16_T, GROUP_C_INTEGER, {SIGNED(int16_t)}},
    {MPI_UINT16_T, GROUP_C_INTEGER, {UNSIGNED(int16_t)}},
    {MPI_INT32_T, GROUP_C_INTEGER, {SIGNED(int32_t)}},
    {MPI_UINT32_T, GROUP_C_INTEGER, {UNSIGNED(int32_t)}},
    {MPI_INT64_T, GROUP_C_INTEGER, {SIGNED(int64_t)}},
    {MPI_UINT64_T, GROUP_C_INTEGER, {UNSIGNED(int64_t)}},
    {MPI_AINT, GROUP_OTHER_INTEGER, {SIGNED(MPI_Aint)}},
    {MPI_OFFSET, GROUP_OTHER_INTEGER, {SIGNED(MPI_Offset)}},
    {MPI_COUNT, GROUP_OTHER_INTEGER, {SIGNED(MPI_Count)}},
    {MPI_INTEGER, GROUP_OTHER_INTEGER, {SIGNED(MPI_Fint)}},
#ifdef MPI_INTEGER8
    {MPI_INTEGER1, GROUP_OTHER_INTEGER, {SIGNED(int8_t)}},
    {MPI_INTEGER2, GROUP_OTHER_INTEGER, {SIGNED(int16_t)}},
    {MPI_INTEGER4, GROUP_OTHER_INTEGER, {SIGNED(int32_t)}},
    {MPI_INTEGER8, GROUP_OTHER_INTEGER, {SIGNED(int64_t)}},
    {MPI_REAL4, GROUP_REAL, {REAL(float)}},
    {MPI_REAL8, GROUP_REAL, {REAL(double)}},
    {MPI_COMPLEX8, GROUP_COMPLEX, {REAL(float), REAL(float)}},
    {MPI_COMPLEX16, GROUP_COMPLEX, {REAL(double), REAL(double)}},
#endif
    {MPI_FLOAT, GROUP_REAL, {REAL(float)}},
    {MPI_DOUBLE, GROUP_REAL, {REAL(double)}},
    {MPI_LONG_DOUBLE, GROUP_REAL, {REAL(long double)}},
    {MPI_REAL, GROUP_REAL, {REAL(float)}},
    {MPI_DOUBLE_PRECISION, GROUP_REAL, {REAL(double)}},
    {MPI_C_FLOAT_COMPLEX, GROUP_COMPLEX, {REAL(float), REAL(float)}},
    {MPI_C_DOUBLE_COMPLEX, GROUP_COMPLEX, {REAL(double), REAL(double)}},
    {MPI_C_LONG_DOUBLE_COMPLEX, GROUP_COMPLEX, {REAL(long double), REAL(long double)}},
    {MPI_CXX_FLOAT_COMPLEX, GROUP_COMPLEX, {REAL(float), REAL(float)}},
    {MPI_CXX_DOUBLE_COMPLEX, GROUP_COMPLEX, {REAL(double), REAL(double)}},
    {MPI_CXX_LONG_DOUBLE_COMPLEX, GROUP_COMPLEX, {REAL(long double), REAL(long double)}},
    {MPI_COMPLEX, GROUP_COMPLEX, {REAL(float), REAL(float)}},
    {MPI_DOUBLE_COMPLEX, GROUP_COMPLEX, {REAL(double), REAL(double)}},
    {MPI_C_BOOL, GROUP_LOGICAL, {UNSIGNED(bool)}},
    {MPI_CXX_BOOL, GROUP_LOGICAL, {UNSIGNED(bool)}},
    {MPI_LOGICAL, GROUP_LOGICAL, {UNSIGNED(MPI_Fint)}},
    {MPI_BYTE, GROUP_BYTE, {UNSIGNED(char)}},
    {MPI_CHAR, GROUP_TEXT, {UNSIGNED(char)}},
    {MPI_WCHAR, GROUP_TEXT, {UNSIGNED(wchar_t)}},
    {MPI_FLOAT_INT, GROUP_PAIR, {REAL(float), SIGNED(int)}},
    {MPI_DOUBLE_INT, GROUP_PAIR, {REAL(double), SIGNED(int)}},
    {MPI_LONG_DOUBLE_INT, GROUP_PAIR, {REAL(long double), SIGNED(int)}},
    {MPI_SHORT_INT, GROUP_PAIR, {SIGNED(short), SIGNED(int)}},
    {MPI_2INT, GROUP_PAIR, {SIGNED(int), SIGNED(int)}},
    {MPI_LONG_INT, GROUP_PAIR, {SIGNED(long), SIGNED(int)}},
    {MPI_2INTEGER, GROUP_PAIR, {SIGNED(MPI_Fint), SIGNED(MPI_Fint)}},
    {MPI_2REAL, GROUP_PAIR, {REAL(float), REAL(float)}},
    {MPI_2DOUBLE_PRECISION, GROUP_PAIR, {REAL(double), REAL(double)}},
};
const int element_count = sizeof elements / sizeof *elements;

const reduction_t reductions[] = {
    {"MPI_SUM", MPI_SUM, GROUPS_INTEGER | GROUP_REAL | GROUP_COMPLEX},
    {"MPI_PROD", MPI_PROD, GROUPS_INTEGER | GROUP_REAL | GROUP_COMPLEX},
    {"MPI_MAX", MPI_MAX, GROUPS_INTEGER | GROUP_REAL},
    {"MPI_MIN", MPI_MIN, GROUPS_INTEGER | GROUP_REAL},
    {"MPI_BAND", MPI_BAND, GROUPS_INTEGER | GROUP_BYTE},
    {"MPI_BOR", MPI_BOR, GROUPS_INTEGER | GROUP_BYTE},
    {"MPI_BXOR", MPI_BXOR, GROUPS_INTEGER | GROUP_BYTE},
    {"MPI_LAND", MPI_LAND, GROUP_C_INTEGER | GROUP_LOGICAL},
    {"MPI_LOR", MPI_LOR, GROUP_C_INTEGER | GROUP_LOGICAL},
    {"MPI_LXOR", MPI_LXOR, GROUP_C_INTEGER | GROUP_LOGICAL},
    {"MPI_MAXLOC", MPI_MAXLOC, GROUP_PAIR},
    {"MPI_MINLOC", MPI_MINLOC, GROUP_PAIR},
    {"MPI_REPLACE", MPI_REPLACE, UINT_MAX},
    {"MPI_NO_OP", MPI_NO_OP, UINT_MAX},
};
const int reduction_count = sizeof reductions / sizeof *reductions;

/* A field's value. An integer has both members; arithmetic on the bits wraps as it should. */
typedef struct {
    long double real;
    uint64_t bits;
} number_t;

typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float narrow;
    double wide;
    long double widest;
} cell_t;

const element_t *element_of(MPI_Datatype type)
{
    const element_t *element = elements;
    while (type != element->type) {
        REQUIRE(++element < elements + element_count);
    }
    return element;
}

bool element_exists(const element_t *element)
{
    int size;
    MPI_Type_size(element->type, &size);
    return 0 != size;
}

size_t element_extent(const element_t *element)
{
    MPI_Aint lower_bound;
    MPI_Aint extent;
    MPI_Type_get_extent(element->type, &lower_bound, &extent);
    return extent;
}

static int field_count(const element_t *element)
{
    return FIELD_NONE == element->fields[1].kind ? 1 : 2;
}

static size_t field_offset(const element_t *element, int index)
{
    size_t first = element->fields[0].size;
    size_t second = element->fields[1].size;
    return index * (first > second ? first : second);
}

static number_t load(const element_t *element, int index, const void *at)
{
    field_t field = element->fields[index];
    cell_t cell = {.u64 = 0};
    memcpy(&cell, (const char *) at + field_offset(element, index), field.size);
    if (FIELD_REAL == field.kind) {
        return (number_t){.real = 4 == field.size   ? cell.narrow
                                  : 8 == field.size ? cell.wide
                                                    : cell.widest};
    }
    uint64_t bits = 1 == field.size   ? cell.u8
                    : 2 == field.size ? cell.u16
                    : 4 == field.size ? cell.u32
                                      : cell.u64;
    uint64_t sign = FIELD_SIGNED == field.kind ? bits & 1ULL << (CHAR_BIT * field.size - 1) : 0;
    return (number_t){(long double) bits - 2.0L * sign, bits};
}

static void store(const element_t *element, int index, void *at, number_t number)
{
    field_t field = element->fields[index];
    cell_t cell;
    if (FIELD_REAL == field.kind) {
        cell = 4 == field.size   ? (cell_t){.narrow = (float) number.real}
               : 8 == field.size ? (cell_t){.wide = (double) number.real}
                                 : (cell_t){.widest = number.real};
    } else {
        cell = 1 == field.size   ? (cell_t){.u8 = number.bits}
               : 2 == field.size ? (cell_t){.u16 = number.bits}
               : 4 == field.size ? (cell_t){.u32 = number.bits}
                                 : (cell_t){.u64 = number.bits};
    }
    memcpy((char *) at + field_offset(element, index), &cell, field.size);
}

void element_set(const element_t *element, void *at, long long first, long long second)
{
    const long long values[] = {first, second};
    for (int index = 0; index < field_count(element); index++) {
        store(element, index, at, (number_t){values[index], values[index]});
    }
}

long double element_first(const element_t *element, const void *at)
{
    return load(element, 0, at).real;
}

static number_t combine(MPI_Op op, number_t a, number_t b)
{
    if (MPI_SUM == op) {
        return (number_t){a.real + b.real, a.bits + b.bits};
    }
    if (MPI_PROD == op) {
        return (number_t){a.real * b.real, a.bits * b.bits};
    }
    if (MPI_MAX == op || MPI_MIN == op) {
        return (a.real > b.real) == (MPI_MAX == op) ? a : b;
    }
    if (MPI_REPLACE == op || MPI_NO_OP == op) {
        return MPI_REPLACE == op ? a : b;
    }
    bool logical = MPI_LAND == op || MPI_LOR == op || MPI_LXOR == op;
    uint64_t x = logical ? 0 != a.bits : a.bits;
    uint64_t y = logical ? 0 != b.bits : b.bits;
    if (MPI_BAND == op || MPI_LAND == op) {
        return (number_t){.bits = x & y};
    }
    return (number_t){.bits = MPI_BOR == op || MPI_LOR == op ? x | y : x ^ y};
}

void element_reduce(const element_t *element, MPI_Op op, const void *operand, void *target)
{
    number_t a[2] = {0};
    number_t b[2] = {0};
    for (int index = 0; index < field_count(element); index++) {
        a[index] = load(element, index, operand);
        b[index] = load(element, index, target);
    }
    number_t result[2];
    if (MPI_PROD == op && GROUP_COMPLEX == element->group) {
        result[0] = (number_t){.real = a[0].real * b[0].real - a[1].real * b[1].real};
        result[1] = (number_t){.real = a[0].real * b[1].real + a[1].real * b[0].real};
    } else if (MPI_MAXLOC == op || MPI_MINLOC == op) {
        bool wins = a[0].real == b[0].real ? a[1].real < b[1].real
                                           : (a[0].real > b[0].real) == (MPI_MAXLOC == op);
        memcpy(result, wins ? a : b, sizeof result);
    } else {
        result[0] = combine(op, a[0], b[0]);
        result[1] = combine(op, a[1], b[1]);
    }
    for (int index = 0; index < field_count(element); index++) {
        store(element, index, target, result[index]);
    }
}

void element_make_valid(const element_t *element, void *at)
{
    const unsigned char *bytes = at;
    int first = bytes[0];
    int second = bytes[field_offset(element, field_count(element) - 1)];
    if (GROUP_PAIR == element->group) {
        element_set(element, at, first % 3 - 1, second - 128); /* few values, so that they tie */
    } else if (GROUP_LOGICAL == element->group) {
        element_set(element, at, first % 2, 0);
    } else if (FIELD_REAL == element->fields[0].kind) {
        element_set(element, at, 2 * first - 255,
                    2 * second - 255); /* odd, so never a signed zero */
    } else if (0 == first % 5) {
        element_set(element, at, 0, 0); /* false, for the logical operations */
    }
}

void element_normalize(const element_t *element, void *at)
{
    enum { X87_DIGITS = 64, X87_BYTES = 10 };
    for (int index = 0; index < field_count(element); index++) {
        size_t size = element->fields[index].size;
        if (X87_DIGITS == LDBL_MANT_DIG && size > X87_BYTES) {
            memset((char *) at + field_offset(element, index) + X87_BYTES, 0, size - X87_BYTES);
        }
    }
}
