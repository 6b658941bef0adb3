/* Ways to lay out a number of elements, one for each trait that datatype code can get wrong. */
#ifndef TEST_SHAPES_H
#define TEST_SHAPES_H

#include "support.h"

typedef enum {
    SHAPE_PLAIN,
    SHAPE_WRAPPED,
    SHAPE_DISPLACED,
    SHAPE_VECTOR,
    SHAPE_BACKWARD,
    SHAPE_MISALIGNED,
    SHAPE_SHUFFLED,
    SHAPE_IRREGULAR,
    SHAPE_UNROLLED,
    SHAPE_RESIZED,
    SHAPE_TRANSPOSED,
    SHAPE_SUBARRAY,
    SHAPE_CYCLIC,
    SHAPE_NESTED,
    SHAPE_COUNT
} shape_t;

/* All shapes but the first three need a multiple of this many elements. */
enum { SHAPE_GRANULE = 12 };

const char *shape_name(shape_t shape);
layout_t shape_build(shape_t shape, MPI_Datatype element, int count);

/* Frees the type unless it is the element itself. */
void layout_free(layout_t layout, MPI_Datatype element);

/* The smallest buffer that holds a layout's data and its zero address. */
typedef struct {
    size_t zero; /* where in the buffer the layout is anchored */
    size_t bytes;
} span_t;

span_t layout_span(layout_t layout);

#endif
