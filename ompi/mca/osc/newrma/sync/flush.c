/* The flushes and MPI_Win_sync. With nothing pending they take no lock. */
#include "sync/sync.h"

#include "base/spin.h"
#include "compat/report.h"
#include "route/route.h"
#include "sync/epoch.h"

/* Nothing but polling calls MPI_Win_sync in a loop, so it makes progress more often. */
#define SYNC_COST 8

static NEWRMA_COLD int refuse(const newrma_window_t *window, int rank, const char *call)
{
    if (MPI_PROC_NULL == rank) {
        return MPI_SUCCESS;
    }
    return rank < 0 || rank >= window->size
               ? NEWRMA_ERROR(MPI_ERR_RANK, "%s: the window has no rank %d", call, rank)
               : NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "%s: rank %d is not locked", call, rank);
}

NEWRMA_INLINE bool has_unfinished(const newrma_window_t *window)
{
    return 0 != atomic_load_explicit(&window->unfinished_here, memory_order_acquire);
}

NEWRMA_INLINE int finish(int error, bool locally)
{
    if (locally) {
        newrma_spend_credit(1);
    } else {
        /* Orders this thread's stores to mapped targets before its later loads. */
        newrma_full_fence();
        newrma_route_keep_moving(1);
    }
    return error;
}

NEWRMA_INLINE int flush_one(newrma_window_t *window, int rank, bool locally, const char *call)
{
    if (NEWRMA_UNLIKELY((unsigned) rank >= (unsigned) window->size)) {
        return refuse(window, rank, call);
    }
    newrma_peer_t *peer = newrma_peer_if_known(window, rank);
    if (NEWRMA_UNLIKELY(!newrma_is_all_locked(window)
                        && (NULL == peer || !newrma_peer_is_locked(peer)))) {
        return refuse(window, rank, call);
    }
    if (NULL != peer && NEWRMA_UNLIKELY(atomic_load_explicit(&peer->pending, memory_order_acquire))
        && (!locally || has_unfinished(window))) {
        return finish(newrma_route_flush(peer, locally), locally);
    }
    return finish(MPI_SUCCESS, locally);
}

NEWRMA_INLINE int flush_each(newrma_window_t *window, bool locally, const char *call)
{
    if (NEWRMA_UNLIKELY(!newrma_is_all_locked(window) && NULL == newrma_any_locked_peer(window))) {
        return NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "%s: no rank is locked", call);
    }
    if (locally) {
        return finish(has_unfinished(window) ? newrma_route_flush_all(window, true) : MPI_SUCCESS,
                      true);
    }
    return finish(newrma_route_flush_all_if_pending(window), false);
}

int newrma_flush(int rank, ompi_win_t *win)
{
    return flush_one(newrma_window_of(win), rank, false, "MPI_Win_flush");
}

int newrma_flush_local(int rank, ompi_win_t *win)
{
    return flush_one(newrma_window_of(win), rank, true, "MPI_Win_flush_local");
}

int newrma_flush_all(ompi_win_t *win)
{
    return flush_each(newrma_window_of(win), false, "MPI_Win_flush_all");
}

int newrma_flush_local_all(ompi_win_t *win)
{
    return flush_each(newrma_window_of(win), true, "MPI_Win_flush_local_all");
}

int newrma_sync(ompi_win_t *win)
{
    (void) win;
    newrma_route_keep_moving(SYNC_COST);
    /* Orders the program's own stores and loads of the window on either side of the call. */
    newrma_full_fence();
    return MPI_SUCCESS;
}
