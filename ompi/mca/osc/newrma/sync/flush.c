/* The flushes and MPI_Win_sync. With nothing pending they take no lock. */
#include "sync/sync.h"

#include "base/spin.h"
#include "compat/report.h"
#include "route/route.h"
#include "sync/epoch.h"

static NEWRMA_COLD int refuse(const newrma_window_t *window, int rank, const char *call)
{
    if (MPI_PROC_NULL == rank) {
        return MPI_SUCCESS;
    }
    return rank < 0 || rank >= window->size
               ? NEWRMA_ERROR(MPI_ERR_RANK, "%s: the window has no rank %d", call, rank)
               : NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "%s: rank %d is not locked", call, rank);
}

/* The progress thread may have finished a request, which Open MPI has yet to be told of. */
NEWRMA_INLINE bool has_unfinished(const newrma_window_t *window)
{
    return 0 != atomic_load_explicit(&window->unfinished_here, memory_order_acquire)
           || NULL != NEWRMA_PEEK(&newrma_finished_requests);
}

NEWRMA_INLINE int finish(bool locally)
{
    if (locally) {
        return newrma_spend_credit(1);
    }
    newrma_thread_t *thread = newrma_this_thread;
    if (!NEWRMA_STORES_ARE_ORDERED || (NULL != thread && thread->owes_fence)) {
        if (NULL != thread) {
            thread->owes_fence = false;
        }
        /* Orders the stores to mapped targets before this thread's later loads. */
        newrma_full_fence();
    }
    return newrma_route_keep_moving(1);
}

/* With no peer, it flushes all. */
static NEWRMA_NOINLINE int flush_routes(newrma_window_t *window, newrma_peer_t *peer, bool locally)
{
    int error =
        NULL == peer ? newrma_route_flush_all(window, locally) : newrma_route_flush(peer, locally);
    finish(locally);
    return error;
}

NEWRMA_INLINE int flush_one(newrma_window_t *window, int rank, bool locally, const char *call)
{
    if (NEWRMA_UNLIKELY((unsigned) rank >= (unsigned) window->size)) {
        return refuse(window, rank, call);
    }
    newrma_peer_t *peer = newrma_peer_if_known(window, rank);
    if (!newrma_is_all_locked(window)
        && NEWRMA_UNLIKELY(NULL == peer || !newrma_peer_is_locked(peer))) {
        return refuse(window, rank, call);
    }
    bool has_work = NULL != peer && atomic_load_explicit(&peer->pending, memory_order_acquire)
                    && (!locally || has_unfinished(window));
    return NEWRMA_UNLIKELY(has_work) ? flush_routes(window, peer, locally) : finish(locally);
}

NEWRMA_INLINE int flush_each(newrma_window_t *window, bool locally)
{
    bool has_work = locally
                        ? has_unfinished(window)
                        : 0 != atomic_load_explicit(&window->pending_count, memory_order_acquire);
    return NEWRMA_UNLIKELY(has_work) ? flush_routes(window, NULL, locally) : finish(locally);
}

static NEWRMA_NOINLINE int flush_each_locked(newrma_window_t *window, bool locally,
                                             const char *call)
{
    return NULL == newrma_any_locked_peer(window)
               ? NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "%s: no rank is locked", call)
               : flush_each(window, locally);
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
    newrma_window_t *window = newrma_window_of(win);
    return newrma_is_all_locked(window) ? flush_each(window, false)
                                        : flush_each_locked(window, false, "MPI_Win_flush_all");
}

int newrma_flush_local_all(ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    return newrma_is_all_locked(window)
               ? flush_each(window, true)
               : flush_each_locked(window, true, "MPI_Win_flush_local_all");
}

int newrma_sync(ompi_win_t *win)
{
    (void) win;
    /* Orders the program's own stores and loads of the window on either side of the call. */
    newrma_full_fence();
    return newrma_route_keep_moving(1);
}
