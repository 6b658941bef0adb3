/* Which epochs are open, and what may start while they are. */
#ifndef NEWRMA_SYNC_EPOCH_H
#define NEWRMA_SYNC_EPOCH_H

#include "window/window.h"

NEWRMA_INLINE bool newrma_peer_is_locked(const newrma_peer_t *peer)
{
    uint8_t access = NEWRMA_PEEK(&peer->access);
    return NEWRMA_ACCESS_NONE != access && NEWRMA_ACCESS_STARTED != access;
}

NEWRMA_INLINE bool newrma_is_all_locked(const newrma_window_t *window)
{
    return NEWRMA_PEEK(&window->epoch) >= NEWRMA_EPOCH_LOCK_ALL;
}

/* Any target under MPI_Win_lock, or NULL. Locks keep no count, which threads would contend for. */
newrma_peer_t *newrma_any_locked_peer(newrma_window_t *window);

/* Says which access epoch is in the way of `call`, and returns MPI_ERR_RMA_SYNC. */
NEWRMA_COLD int newrma_epoch_conflict(newrma_window_t *window, const char *call);

/* For a call that needs no access epoch to be open; or none but a fence's. */
NEWRMA_INLINE int newrma_check_no_access(newrma_window_t *window, const char *call, bool but_fence)
{
    uint8_t epoch = NEWRMA_PEEK(&window->epoch);
    if (NEWRMA_UNLIKELY(epoch > NEWRMA_EPOCH_AFTER_FENCE
                        && !(but_fence && NEWRMA_EPOCH_FENCE == epoch))) {
        return newrma_epoch_conflict(window, call);
    }
    if (NEWRMA_UNLIKELY(NEWRMA_PEEK(&window->may_hold_locks))) {
        if (NULL != newrma_any_locked_peer(window)) {
            return newrma_epoch_conflict(window, call);
        }
        NEWRMA_POKE(&window->may_hold_locks, false);
    }
    return MPI_SUCCESS;
}

int newrma_check_no_exposure(const newrma_window_t *window, const char *call);

#endif
