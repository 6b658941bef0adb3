/* The window that a program runs on. All these calls are collective. */
#ifndef STRESS_STAGE_H
#define STRESS_STAGE_H

#include "program.h"

enum { MAX_REGIONS = 4 * MAX_AREAS };

typedef struct {
    const program_t *program;
    MPI_Comm comm;
    int rank;
    MPI_Win win;
    dice_t dice; /* for this rank's own choices */
    char *areas[MAX_AREAS];
    MPI_Aint (*addresses)[MAX_AREAS]; /* of every rank's areas, on a dynamic window; else 0 */
    int region_count;
    char *regions[MAX_REGIONS];
} stage_t;

stage_t stage_open(const program_t *program, MPI_Comm comm, dice_t *dice);
void stage_close(stage_t *stage);

/* On a dynamic window, attaches each area anew, as other adjacent regions. */
void stage_reattach(stage_t *stage);

/* Compares this rank's memory with the model's. */
void stage_check(const stage_t *stage);

#endif
