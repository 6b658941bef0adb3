/* What a rank shares with its node about one window. All zero at first. */
#ifndef NEWRMA_WINDOW_CONTROL_H
#define NEWRMA_WINDOW_CONTROL_H

#include "exec/gate.h"
#include "exec/lock.h"
#include "window/regions.h"

/* A node's ranks meet in a tree of counters. */
#define NEWRMA_TREE_FAN 8
#define NEWRMA_TREE_LEVELS 4
#define NEWRMA_MAX_NEIGHBOURS 4096

typedef struct {
    newrma_gate_t gate;

    _Alignas(NEWRMA_CACHE_LINE) newrma_lock_t lock;
    _Atomic uint32_t remote_waiters; /* the owner claims for these, and may be asleep */

    _Alignas(NEWRMA_CACHE_LINE) newrma_directory_t directory;

    struct {
        _Alignas(NEWRMA_CACHE_LINE) _Atomic uint64_t count;
    } arrivals[NEWRMA_TREE_LEVELS];
    /* These are used on a node's first rank. */
    _Atomic uint64_t barriers_passed; /* by all nodes */
    _Atomic bool has_failed;          /* to reach the others in the last one */
    _Atomic uint64_t departures;      /* of ranks that will never look at this block again */

    _Alignas(NEWRMA_CACHE_LINE) _Atomic uint32_t completes;
    /* By neighbour. Counts may wrap, as a target is never more than one post ahead. */
    _Atomic uint8_t posts[];
} newrma_control_t;

#endif
