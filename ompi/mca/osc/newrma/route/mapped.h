/* The mapped route: the origin runs the executor on the target's memory. It takes no lock. */
#ifndef NEWRMA_ROUTE_MAPPED_H
#define NEWRMA_ROUTE_MAPPED_H

#include "exec/execute.h"
#include "route/operation.h"

NEWRMA_INLINE newrma_recent_region_t *newrma_recent_region(newrma_thread_t *thread,
                                                           const newrma_peer_t *peer)
{
    return &thread->regions[(unsigned) peer->rank % NEWRMA_RECENT_REGIONS];
}

/* Whether a range of a peer's window is known to be mapped; if so, says how to address it. */
NEWRMA_INLINE bool newrma_mapped_target(const newrma_window_t *window, const newrma_peer_t *peer,
                                        newrma_thread_t *thread, size_t offset, size_t size,
                                        bool is_ordered, newrma_target_t *target)
{
    target->base = peer->base;
    if (NEWRMA_UNLIKELY(!newrma_fits(offset, size, peer->mapped_size))) {
        const newrma_recent_region_t *region = newrma_recent_region(thread, peer);
        /* An accumulate must not overtake one that is still in the stream. */
        if (region->version != NEWRMA_PEEK(peer->region_version)
            || !newrma_fits(offset - region->start, size, region->size)
            || (is_ordered && atomic_load_explicit(&peer->pending, memory_order_acquire))) {
            return false;
        }
        target->base = region->base;
    }
    target->gate = &peer->control->gate;
    target->visitor = newrma_window_visitor(window, thread);
    return true;
}

NEWRMA_INLINE void newrma_mapped_count(newrma_window_t *window, const newrma_thread_t *thread,
                                       size_t bytes)
{
    newrma_count_operation(&window->counters.shards[thread->shard].mapped, bytes);
}

/* For a local peer. False if none of its memory can be. */
NEWRMA_INLINE bool newrma_may_be_mapped(const newrma_peer_t *peer)
{
    return 0 != peer->mapped_size || peer->rank == peer->window->rank
           || 0 != NEWRMA_PEEK(&peer->control->directory.shareable);
}

/* The same for any operation, which may take a look at the regions. Otherwise returns false, with
 * the error, if any. It leaves the order of accumulates to the caller. */
bool newrma_mapped_resolve(newrma_peer_t *peer, const newrma_operation_t *operation,
                           newrma_target_t *target, int *error);

void newrma_mapped_execute(const newrma_target_t *target, newrma_operation_t *operation);

#endif
