/* What the routes owe a later flush. All of it needs the engine lock. */
#ifndef NEWRMA_ROUTE_PENDING_H
#define NEWRMA_ROUTE_PENDING_H

#include "window/window.h"

NEWRMA_INLINE void newrma_mark_pending(newrma_peer_t *peer)
{
    if (!NEWRMA_PEEK(&peer->pending)) {
        NEWRMA_POKE(&peer->pending, true);
        LIST_INSERT_HEAD(&peer->window->pending, peer, among_pending);
        NEWRMA_POKE(&peer->window->pending_count, NEWRMA_PEEK(&peer->window->pending_count) + 1);
    }
}

/* Each release orders the finished work before a flush that sees, with no lock, that none is left.
 */
NEWRMA_INLINE void newrma_clear_pending(newrma_peer_t *peer)
{
    if (NEWRMA_PEEK(&peer->pending)) {
        LIST_REMOVE(peer, among_pending);
        atomic_store_explicit(&peer->pending, false, memory_order_release);
        atomic_store_explicit(&peer->window->pending_count,
                              NEWRMA_PEEK(&peer->window->pending_count) - 1, memory_order_release);
    }
}

NEWRMA_INLINE void newrma_add_unfinished(newrma_peer_t *peer, int change)
{
    _Atomic size_t *count = &peer->window->unfinished_here;
    atomic_store_explicit(count, NEWRMA_PEEK(count) + (size_t) change, memory_order_release);
}

/* Keeps the first error for the next synchronization. */
NEWRMA_INLINE void newrma_defer_error(newrma_peer_t *peer, int error)
{
    if (MPI_SUCCESS == peer->error) {
        peer->error = error;
        newrma_add_unfinished(peer, 1);
        newrma_mark_pending(peer);
    }
}

NEWRMA_INLINE int newrma_take_error(newrma_peer_t *peer)
{
    int error = peer->error;
    if (NEWRMA_UNLIKELY(MPI_SUCCESS != error)) {
        peer->error = MPI_SUCCESS;
        newrma_add_unfinished(peer, -1);
    }
    return error;
}

#endif
