/* Random nested datatypes, each with the model's own list of where its elements lie. */
#ifndef STRESS_SHAPE_H
#define STRESS_SHAPE_H

#include "values.h"

enum { SHAPE_TEXT = 96 + MPI_MAX_OBJECT_NAME };

/* A count and a committed datatype. No two of the elements overlap. */
typedef struct {
    const element_t *element;
    MPI_Aint element_size; /* its extent */
    MPI_Datatype type;
    int count;
    MPI_Aint extent;
    int length;        /* in elements */
    MPI_Aint *offsets; /* of each, in the order of the type map */
    MPI_Aint low;      /* all lie from here ... */
    MPI_Aint high;     /* ... to just before here */
    char text[SHAPE_TEXT];
} shape_t;

shape_t shape_plain(const element_t *element, int length);
shape_t shape_choose(dice_t *dice, const element_t *element, int length);

/* Frees the datatype alone, as MPI allows while an operation still uses it. */
void shape_free_type(shape_t *shape);
void shape_free(shape_t *shape);

#endif
