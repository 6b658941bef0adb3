/* Data calls checked byte for byte, gaps included, against a model built on MPI_Pack. */
#ifndef TEST_TRIALS_H
#define TEST_TRIALS_H

#include "shapes.h"

typedef struct {
    call_t call;
    MPI_Op op; /* MPI_REPLACE if left out, MPI_NO_OP, or MPI_SUM on MPI_UINT32_T */
    MPI_Datatype element;
    int elements;
    shape_t source;
    shape_t target;
    shape_t result;
    size_t skew;   /* misaligns the target by so many bytes */
    bool absolute; /* the origin's buffers are reached from MPI_BOTTOM */
} trial_t;

enum { MAX_TRIALS = 1024 };

typedef struct {
    int count;
    trial_t list[MAX_TRIALS];
    MPI_Info info; /* for the window; may be left out */
} trials_t;

/* Leaves out a trial that the variant's epochs or the call's arguments do not allow. */
void trials_add(trials_t *trials, const variant_t *variant, trial_t trial);

/* Each rank makes all the calls in one epoch on the next rank, and in another on itself. Each
 * datatype is freed as its call returns, and the last one ends at the window's last byte. */
void trials_run(const trials_t *trials, const variant_t *variant);

#endif
