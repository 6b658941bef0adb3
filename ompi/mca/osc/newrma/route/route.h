/*
 * What the MPI calls see of the routes. Call these without the engine lock. Those that return an
 * int return an MPI error class.
 */
#ifndef NEWRMA_ROUTE_ROUTE_H
#define NEWRMA_ROUTE_ROUTE_H

#include "route/batch.h"
#include "window/progress.h"

extern NEWRMA_HIDDEN const newrma_handlers_t newrma_route_handlers;

/* For an operation in an open epoch, whose range has been checked unless the window is dynamic. */
int newrma_route_issue(newrma_peer_t *peer, newrma_operation_t *operation);

/* Completes the operations on a peer, at the target or only here. */
int newrma_route_flush(newrma_peer_t *peer, bool locally);
int newrma_route_flush_all(newrma_window_t *window, bool locally);

NEWRMA_INLINE int newrma_route_flush_if_pending(newrma_peer_t *peer)
{
    return atomic_load_explicit(&peer->pending, memory_order_acquire)
               ? newrma_route_flush(peer, false)
               : MPI_SUCCESS;
}

NEWRMA_INLINE int newrma_route_flush_all_if_pending(newrma_window_t *window)
{
    return 0 != atomic_load_explicit(&window->pending_count, memory_order_acquire)
               ? newrma_route_flush_all(window, false)
               : MPI_SUCCESS;
}

/* For the end of a synchronization. A program may now wait for the effect of an operation that it
 * has not flushed, so every batch leaves. */
NEWRMA_INLINE int newrma_route_keep_moving(int cost)
{
    return NEWRMA_LIKELY(0 == NEWRMA_PEEK(&newrma_filling_batches)) ? newrma_spend_credit(cost)
                                                                    : newrma_progress_in_passing();
}

/* Sends a signal that the peer sees after all operations so far. A flush then covers it, if told.
 */
void newrma_route_signal(newrma_peer_t *peer, unsigned signal, bool acknowledged);

/* For an origin on another node. */
void newrma_route_post(newrma_peer_t *origin);

/* Where a window serves all, these open an epoch with no message: early requests wait at the
 * target.
 */
int newrma_route_start(newrma_peer_t *target);
void newrma_route_skip_barrier(newrma_window_t *window);

/* A remote lock is asked for along with the first operation. Returns its number. */
unsigned newrma_route_defer_lock(newrma_peer_t *peer, newrma_lock_mode_t mode);

/* Waits until a lock that was deferred is held, unless it or its window is gone. */
void newrma_route_await_lock(uint64_t window_key, int rank, unsigned number);

/* Gives a remote lock back, if it was ever wanted. A flush has to follow. */
void newrma_route_unlock(newrma_peer_t *peer);
void newrma_route_unlock_all(newrma_window_t *window);

/* Whether a peer that this rank waits to hear from can still be reached. */
int newrma_route_check_link(const newrma_peer_t *peer);

/* Takes memory out of a dynamic window, and out of the reach of every origin. */
int newrma_route_detach(newrma_window_t *window, uintptr_t start);

/* Waits for a window's last messages to leave, and frees the routes' state. */
void newrma_route_close(newrma_window_t *window, bool is_finalizing);

#endif
