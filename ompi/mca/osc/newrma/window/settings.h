/* The values of the MCA parameters. parameters.c has their defaults and help. */
#ifndef NEWRMA_WINDOW_SETTINGS_H
#define NEWRMA_WINDOW_SETTINGS_H

#include "base/compiler.h"

/* For both `transfers` and `atomics`: who does the work on a remote target. */
typedef enum { NEWRMA_BY_BEST, NEWRMA_BY_NETWORK, NEWRMA_BY_TARGET } newrma_worker_t;

typedef struct {
    int priority;
    int transfers; /* newrma_worker_t */
    int atomics;   /* newrma_worker_t */
    int ranks_per_node;
    size_t buffer_limit;
    size_t shared_memory_limit;
    int progress_thread;
    int statistics;
} newrma_settings_t;

extern NEWRMA_HIDDEN newrma_settings_t newrma_settings;

#endif
