#include "sync/epoch.h"

#include "compat/report.h"

newrma_peer_t *newrma_any_locked_peer(newrma_window_t *window)
{
    newrma_peer_t *peer = window->known_lock;
    if (NULL != peer && newrma_peer_is_locked(peer)) {
        return peer;
    }
    peer = window->newest_peer;
    while (NULL != peer && !newrma_peer_is_locked(peer)) {
        peer = peer->older;
    }
    window->known_lock = peer;
    return peer;
}

int newrma_epoch_conflict(newrma_window_t *window, const char *call)
{
    static const char *const causes[] = {
        [NEWRMA_EPOCH_STARTED] = "MPI_Win_start has not been completed",
        [NEWRMA_EPOCH_FENCE] = "no fence has closed the operations since the last one",
        [NEWRMA_EPOCH_LOCK_ALL] = "MPI_Win_lock_all has not been unlocked",
        [NEWRMA_EPOCH_LOCK_ALL_UNCHECKED] = "MPI_Win_lock_all has not been unlocked",
    };
    const newrma_peer_t *locked = newrma_any_locked_peer(window);
    const char *cause = causes[NEWRMA_PEEK(&window->epoch)];
    return NULL != locked
               ? NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "%s: rank %d is still locked", call, locked->rank)
               : NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "%s: %s", call,
                              NULL == cause ? "another thread is in an epoch" : cause);
}

int newrma_check_no_exposure(const newrma_window_t *window, const char *call)
{
    return window->is_exposed
               ? NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "%s: MPI_Win_post has not been waited for", call)
               : MPI_SUCCESS;
}
