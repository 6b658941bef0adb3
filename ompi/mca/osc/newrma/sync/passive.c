/*
 * Locks. A neighbour's is taken at once, in its control block. A remote one is asked for with the
 * first operation, so that lock, operation and unlock make one round trip.
 *
 * Invariant: a thread acquires its locks in the order of its calls, since each call first waits
 * for the one lock that the thread has deferred.
 */
#include "sync/sync.h"

#include "base/spin.h"
#include "compat/report.h"
#include "route/route.h"
#include "sync/epoch.h"
#include "window/progress.h"

static NEWRMA_NOINLINE void wait_for_lock(newrma_window_t *window, newrma_control_t *control,
                                          newrma_lock_mode_t mode)
{
    newrma_claim_t claim = {.mode = (uint8_t) mode};
    window->counters.lock_waits++;
    for (unsigned turns = 0; !newrma_lock_claim(&control->lock, &claim);) {
        newrma_wait_turn(&turns);
    }
}

NEWRMA_INLINE void acquire(newrma_window_t *window, newrma_control_t *control,
                           newrma_lock_mode_t mode)
{
    if (NEWRMA_UNLIKELY(!newrma_lock_try(&control->lock, mode))) {
        wait_for_lock(window, control, mode);
    }
}

static NEWRMA_COLD void wake_owner(newrma_window_t *window, int rank)
{
    newrma_endpoint_t *endpoint = newrma_peer(window, rank)->endpoint;
    if (rank == window->rank) {
        newrma_doorbell_ring(newrma_engine.own.inbox, newrma_engine.own.doorbell_button);
    } else {
        newrma_doorbell_ring(endpoint->outbox.inbox, endpoint->outbox.doorbell);
    }
}

NEWRMA_INLINE void release(newrma_window_t *window, newrma_control_t *control, int rank,
                           newrma_lock_mode_t mode)
{
    newrma_lock_release(&control->lock, mode);
    if (NEWRMA_UNLIKELY(0 != control->remote_waiters)) {
        wake_owner(window, rank);
    }
}

NEWRMA_INLINE void acquire_deferred(newrma_thread_t *thread)
{
    if (NEWRMA_UNLIKELY(thread->has_deferred_lock)) {
        thread->has_deferred_lock = false;
        newrma_route_await_lock(thread->deferred_window, thread->deferred_rank,
                                thread->deferred_number);
    }
}

static NEWRMA_NOINLINE void defer(newrma_thread_t *thread, newrma_peer_t *peer,
                                  newrma_lock_mode_t mode)
{
    thread->deferred_number = newrma_route_defer_lock(peer, mode);
    thread->has_deferred_lock = true;
    thread->deferred_window = peer->window->key;
    thread->deferred_rank = peer->rank;
}

int newrma_lock(int lock_type, int rank, int assertion, ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    newrma_peer_t *peer = newrma_peer(window, rank);
    uint8_t epoch = NEWRMA_PEEK(&window->epoch);
    if (NEWRMA_UNLIKELY(epoch > NEWRMA_EPOCH_AFTER_FENCE)) {
        return newrma_epoch_conflict(window, "MPI_Win_lock");
    }
    if (NEWRMA_UNLIKELY(newrma_peer_is_locked(peer))) {
        return NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "MPI_Win_lock: rank %d is locked already", rank);
    }
    if (NEWRMA_UNLIKELY(!NEWRMA_PEEK(&window->may_hold_locks))) {
        NEWRMA_POKE(&window->may_hold_locks, true);
        NEWRMA_POKE(&window->epoch, NEWRMA_EPOCH_NONE);
    }
    if (0 != (assertion & MPI_MODE_NOCHECK)) {
        NEWRMA_POKE(&peer->access, NEWRMA_ACCESS_UNCHECKED);
        return MPI_SUCCESS;
    }
    newrma_lock_mode_t mode = MPI_LOCK_EXCLUSIVE == lock_type ? NEWRMA_EXCLUSIVE : NEWRMA_SHARED;
    newrma_thread_t *thread = newrma_thread();
    acquire_deferred(thread);
    if (NEWRMA_LIKELY(newrma_peer_is_local(peer))) {
        acquire(window, peer->control, mode);
    } else {
        defer(thread, peer, mode);
    }
    NEWRMA_POKE(&peer->access, (uint8_t) mode);
    return MPI_SUCCESS;
}

static NEWRMA_NOINLINE void unlock_remotely(newrma_peer_t *peer)
{
    newrma_thread_t *thread = newrma_thread();
    if (thread->deferred_window == peer->window->key && thread->deferred_rank == peer->rank) {
        thread->has_deferred_lock = false;
    }
    newrma_route_unlock(peer);
}

int newrma_unlock(int rank, ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    newrma_peer_t *peer = newrma_peer(window, rank);
    if (NEWRMA_UNLIKELY(!newrma_peer_is_locked(peer))) {
        return NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "MPI_Win_unlock: rank %d is not locked", rank);
    }
    uint8_t access = NEWRMA_PEEK(&peer->access);
    if (!newrma_peer_is_local(peer)) {
        unlock_remotely(peer);
    }
    int error = newrma_route_flush_if_pending(peer);
    NEWRMA_POKE(&peer->access, NEWRMA_ACCESS_NONE);
    if (newrma_peer_is_local(peer) && NEWRMA_ACCESS_UNCHECKED != access) {
        release(window, peer->control, rank, access);
    } else {
        /* Orders the epoch's stores before whatever tells another rank of them. */
        newrma_full_fence();
    }
    newrma_route_keep_moving(2);
    return error;
}

int newrma_lock_all(int assertion, ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    int error = newrma_check_no_access(window, "MPI_Win_lock_all", false);
    if (MPI_SUCCESS != error) {
        return error;
    }
    if (0 != (assertion & MPI_MODE_NOCHECK)) {
        NEWRMA_POKE(&window->epoch, NEWRMA_EPOCH_LOCK_ALL_UNCHECKED);
        return MPI_SUCCESS;
    }
    acquire_deferred(newrma_thread());
    for (unsigned i = 0; i < window->neighbour_count; i++) {
        acquire(window, window->neighbours[i].control, NEWRMA_SHARED);
    }
    NEWRMA_POKE(&window->epoch, NEWRMA_EPOCH_LOCK_ALL);
    return MPI_SUCCESS;
}

int newrma_unlock_all(ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    if (!newrma_is_all_locked(window)) {
        return NEWRMA_ERROR(MPI_ERR_RMA_SYNC,
                            "MPI_Win_unlock_all: no MPI_Win_lock_all came before");
    }
    bool is_checked = NEWRMA_EPOCH_LOCK_ALL == NEWRMA_PEEK(&window->epoch);
    if (is_checked && newrma_window_spans_nodes(window)) {
        newrma_route_unlock_all(window);
    }
    int error = newrma_route_flush_all_if_pending(window);
    NEWRMA_POKE(&window->epoch, NEWRMA_EPOCH_NONE);
    for (unsigned i = 0; is_checked && i < window->neighbour_count; i++) {
        release(window, window->neighbours[i].control, window->neighbours[i].rank, NEWRMA_SHARED);
    }
    if (!is_checked) {
        /* Orders the epoch's stores before whatever tells another rank of them. */
        newrma_full_fence();
    }
    newrma_route_keep_moving(2);
    return error;
}
