/* What each application thread keeps for itself, so that threads share no line on a mapped path. */
#ifndef NEWRMA_WINDOW_THREAD_H
#define NEWRMA_WINDOW_THREAD_H

#include "exec/gate.h"
#include "exec/layout.h"

#define NEWRMA_SHARDS 16
#define NEWRMA_RECENT_REGIONS 16
#define NEWRMA_RECENT_LAYOUTS 4

/* A visitor is this plus a neighbour's number: unique, not 0, and spread over the seats. */
#define NEWRMA_VISITOR(shard) ((((shard) + 1U) << 16) + 5U * (shard))

typedef struct {
    uint64_t version; /* of the region table, which also names the table */
    uintptr_t start;
    size_t size;
    uintptr_t base; /* added to the owner's address, gives ours */
} newrma_recent_region_t;

typedef struct {
    const void *datatype;
    uint64_t generation;
    newrma_layout_t *layout;
} newrma_recent_layout_t;

typedef struct newrma_thread {
    _Alignas(
        NEWRMA_CACHE_LINE) unsigned shard; /* below NEWRMA_SHARDS; shared only by more threads */
    int credit;                            /* until a polling call has to make progress */
    unsigned passings;                     /* times that one did */
    newrma_visitor_t visitor;              /* its part in its number at a gate */
    bool owes_fence;                       /* it has stored to a mapped target since its last one */
    bool has_deferred_lock;
    int deferred_rank;
    unsigned deferred_number;
    uint64_t deferred_window;
    newrma_recent_region_t regions[NEWRMA_RECENT_REGIONS];
    newrma_recent_layout_t layouts[NEWRMA_RECENT_LAYOUTS];
} newrma_thread_t;

/* NULL until the thread's first slow path. Only a pointer: static TLS is scarce in a plugin. */
extern _Thread_local newrma_thread_t *newrma_this_thread __attribute__((tls_model("initial-exec")));

NEWRMA_COLD newrma_thread_t *newrma_thread_enroll(void);

NEWRMA_INLINE newrma_thread_t *newrma_thread(void)
{
    return NEWRMA_LIKELY(NULL != newrma_this_thread) ? newrma_this_thread : newrma_thread_enroll();
}

#endif
