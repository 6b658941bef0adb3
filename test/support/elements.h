/* The predefined types, and a model of the predefined operations that owes nothing to Open MPI. */
#ifndef TEST_ELEMENTS_H
#define TEST_ELEMENTS_H

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

/* The standard's groups of types, which decide the legal operations. */
typedef enum {
    GROUP_C_INTEGER = 1 << 0,
    GROUP_OTHER_INTEGER = 1 << 1,
    GROUP_REAL = 1 << 2,
    GROUP_COMPLEX = 1 << 3,
    GROUP_LOGICAL = 1 << 4,
    GROUP_BYTE = 1 << 5,
    GROUP_PAIR = 1 << 6,
    GROUP_TEXT = 1 << 7,
} group_t;

enum {
    GROUPS_INTEGER = GROUP_C_INTEGER | GROUP_OTHER_INTEGER,
    GROUPS_COMPARABLE = GROUPS_INTEGER | GROUP_LOGICAL | GROUP_BYTE,
    MAX_ELEMENT_BYTES = 32,
};

typedef enum { FIELD_NONE, FIELD_SIGNED, FIELD_UNSIGNED, FIELD_REAL } field_kind_t;

typedef struct {
    field_kind_t kind;
    size_t size;
} field_t;

/* A complex number or a pair has a second field. */
typedef struct {
    MPI_Datatype type;
    group_t group;
    field_t fields[2];
} element_t;

typedef struct {
    const char *name;
    MPI_Op op;
    unsigned groups;
} reduction_t;

extern const element_t elements[];
extern const int element_count;
extern const reduction_t reductions[];
extern const int reduction_count;

const element_t *element_of(MPI_Datatype type);

/* False for a Fortran type in an Open MPI that was built without them. */
bool element_exists(const element_t *element);
size_t element_extent(const element_t *element);

/* These take any alignment, and leave the padding of pairs alone. */
void element_set(const element_t *element, void *at, long long first, long long second);
long double element_first(const element_t *element, const void *at);
void element_reduce(const element_t *element, MPI_Op op, const void *operand, void *target);

/* Turns whatever bytes are there into a value on which every legal operation is exact. */
void element_make_valid(const element_t *element, void *at);

/* Clears the bytes of a long double that are no part of its value. */
void element_normalize(const element_t *element, void *at);

#endif
