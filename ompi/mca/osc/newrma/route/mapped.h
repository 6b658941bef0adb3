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
                                        newrma_target_t *target)
{
    target->base = peer->base;
    if (NEWRMA_UNLIKELY(!newrma_fits(offset, size, peer->mapped_size))) {
        /* An accumulate must not overtake one that is still in the stream. */
        if (MPI_WIN_FLAVOR_DYNAMIC != window->flavor || !newrma_peer_is_local(peer)
            || atomic_load_explicit(&peer->pending, memory_order_acquire)) {
            return false;
        }
        const newrma_recent_region_t *region = newrma_recent_region(thread, peer);
        if (region->version != NEWRMA_PEEK(&peer->control->directory.version)
            || !newrma_fits(offset - region->start, size, region->size)) {
            return false;
        }
        target->base = region->base;
    }
    target->gate = &peer->control->gate;
    target->seat = newrma_window_seat(window, thread->shard);
    return true;
}

NEWRMA_INLINE void newrma_mapped_count(newrma_window_t *window, const newrma_thread_t *thread,
                                       size_t bytes)
{
    newrma_count_operation(&window->counters.shards[thread->shard].mapped, bytes);
}

/* Does the operation if its target is mapped. Otherwise returns false, with the error, if any. */
bool newrma_mapped_issue(newrma_peer_t *peer, newrma_operation_t *operation, int *error);

#endif
