/* The info keys of a window. */
#ifndef NEWRMA_WINDOW_HINTS_H
#define NEWRMA_WINDOW_HINTS_H

#include "compat/ompi.h"

typedef enum {
    NEWRMA_NO_LOCKS,
    NEWRMA_SAME_SIZE,
    NEWRMA_SAME_DISP_UNIT,
    NEWRMA_NONCONTIGUOUS,
    NEWRMA_SINGLE_INTRINSIC,
    NEWRMA_SWITCH_COUNT
} newrma_switch_t;

typedef struct {
    bool switches[NEWRMA_SWITCH_COUNT];
    size_t alignment; /* 0 if none is asked for */
    char accumulate_ordering[32];
    char accumulate_ops[32];
} newrma_hints_t;

/* A value that makes no sense is named in a message, and the default holds. */
void newrma_hints_read(newrma_hints_t *hints, opal_info_t *info);

/* Makes MPI_Win_get_info report them. */
void newrma_hints_report(const newrma_hints_t *hints, ompi_win_t *win);

#endif
