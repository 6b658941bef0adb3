/* A legal RMA program, with the results that a sequential model expects. Every rank generates the
 * whole of it, and then performs its own part. */
#ifndef STRESS_PROGRAM_H
#define STRESS_PROGRAM_H

#include "shape.h"
#include "support.h"

enum { MAX_AREAS = 3, MAX_EPOCHS = 6 };

/* A rank's window memory, or on a dynamic window one of several allocations. */
typedef struct {
    size_t size;
    memory_t source;
    char *initial;
    char *expected;
    bool *taken; /* by a site */
} area_t;

typedef struct {
    int unit;
    int area_count;
    area_t areas[MAX_AREAS];
} member_t;

/* What MPI lets the origins do with a site during one epoch. */
typedef enum {
    USE_READ,    /* any origin gets */
    USE_COMBINE, /* any origin accumulates, all with one op that commutes */
    USE_OWN,     /* one origin does anything, and flushes between calls that conflict */
} use_t;

/* Elements of one type in a target's memory. Sites may interleave, but share no byte. */
typedef struct {
    int target;
    int area;
    MPI_Aint start;
    shape_t shape;
    int products; /* floating point stays exact for only so many */

    int epoch; /* the last that used it, and how */
    use_t use;
    const reduction_t *reduction;
    int owner;
    bool last_was_atomic;
} site_t;

typedef struct {
    call_t call; /* the origin may turn it into its request form */
    MPI_Op op;
    const char *op_name; /* for the calls that take one */
    int origin;
    const site_t *site;
    int only;   /* the one element of the site that it touches, or WHOLE_SITE */
    int length; /* in elements */
    bool needs_flush;
    char *operands; /* arrays of elements, or NULL; a comparand follows its operand */
    char *results;
    dice_t dice; /* for the origin's own choices */
} step_t;

enum { WHOLE_SITE = -1 };

typedef enum {
    EPOCH_FENCE,
    EPOCH_PSCW,
    EPOCH_LOCK_IN_TURN, /* one target at a time */
    EPOCH_LOCK_TOGETHER,
    EPOCH_LOCK_ALL,
    EPOCH_KINDS
} epoch_kind_t;

typedef struct {
    epoch_kind_t kind;
    int step_count;
    step_t *steps;
} epoch_t;

typedef struct {
    int flavor; /* MPI_WIN_FLAVOR_* */
    int size;
    member_t *members;
    int site_count;
    site_t *sites;
    int epoch_count;
    epoch_t epochs[MAX_EPOCHS];
} program_t;

static inline bool is_passive(epoch_kind_t kind)
{
    return kind >= EPOCH_LOCK_IN_TURN;
}

program_t program_generate(dice_t *dice, int flavor, int size);
void program_free(program_t *program);

#endif
