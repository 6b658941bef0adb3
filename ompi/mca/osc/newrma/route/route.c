#include "route/route.h"

#include "base/system.h"
#include "compat/report.h"
#include "route/atomics.h"
#include "route/mapped.h"
#include "route/native.h"
#include "route/notice.h"
#include "route/pending.h"
#include "route/receive.h"
#include "route/stream.h"
#include "window/process.h"

#define FEW_PEERS 64

/* MPI_Win_lock_all takes a remote target when it is first touched. */
NEWRMA_INLINE void touch(newrma_peer_t *peer)
{
    if (NEWRMA_EPOCH_LOCK_ALL == NEWRMA_PEEK(&peer->window->epoch) && !newrma_peer_is_local(peer)
        && !newrma_channel(peer)->is_locked) {
        newrma_stream_defer_lock(peer, NEWRMA_SHARED);
    }
}

static void clear_pending_if_done(newrma_peer_t *peer)
{
    if (newrma_stream_is_idle(peer) && newrma_native_is_idle(peer) && MPI_SUCCESS == peer->error) {
        newrma_clear_pending(peer);
    }
}

/* An accumulate on mapped memory must not overtake one that went by ring across regions. */
static NEWRMA_COLD void drain_stream(newrma_peer_t *peer)
{
    newrma_engine_lock();
    newrma_stream_await(peer, newrma_stream_start_flush(peer, false));
    clear_pending_if_done(peer);
    newrma_engine_unlock();
}

NEWRMA_INLINE int issue_to_host(newrma_peer_t *peer, newrma_operation_t *operation, bool counted)
{
    newrma_window_t *window = peer->window;
    bool is_local = newrma_peer_is_local(peer);
    int error = MPI_SUCCESS;
    newrma_target_t target;
    if (is_local && newrma_may_be_mapped(peer)
        && newrma_mapped_resolve(peer, operation, &target, &error)) {
        if (NEWRMA_UNLIKELY(peer->pending) && NEWRMA_RAW != newrma_element(operation->action)) {
            drain_stream(peer);
        }
        newrma_mapped_execute(&target, operation);
        if (counted) {
            newrma_mapped_count(window, newrma_thread(), operation->bytes);
        }
        return MPI_SUCCESS;
    }
    if (MPI_SUCCESS != error) {
        return error;
    }
    newrma_route_t route = is_local ? NEWRMA_ROUTE_RING : NEWRMA_ROUTE_AM;
    newrma_engine_lock();
    touch(peer);
    if (window->native_transfers && !is_local && NEWRMA_RAW == newrma_element(operation->action)
        && newrma_native_issue(peer, operation, &error)) {
        route = NEWRMA_ROUTE_NATIVE;
    } else if (MPI_SUCCESS == error) {
        error = newrma_stream_issue(peer, operation);
    }
    if (counted && MPI_SUCCESS == error) {
        newrma_count_operation(&window->counters.traffic[route], operation->bytes);
    }
    newrma_engine_unlock();
    return error;
}

int newrma_route_issue(newrma_peer_t *peer, newrma_operation_t *operation)
{
    if (NEWRMA_UNLIKELY(newrma_atomics_apply(peer->window, operation->action))) {
        newrma_engine_lock();
        touch(peer);
        newrma_engine_unlock();
        return newrma_atomics_issue(peer, operation, issue_to_host);
    }
    return issue_to_host(peer, operation, true);
}

static int flush(newrma_peer_t *peer, bool locally)
{
    uint64_t position = NULL == peer->channel ? 0 : newrma_stream_start_flush(peer, locally);
    if (NULL != peer->native) {
        newrma_native_flush(peer, locally);
    }
    if (NULL != peer->channel) {
        newrma_stream_await(peer, position);
    }
    int error = newrma_take_error(peer);
    clear_pending_if_done(peer);
    return error;
}

/* After a flush, a test of a request that it covered must succeed. */
static void unlock_and_announce(void)
{
    newrma_request_t *finished = newrma_requests_take();
    newrma_engine_unlock();
    if (NULL != finished) {
        newrma_requests_announce(finished);
    }
}

int newrma_route_flush(newrma_peer_t *peer, bool locally)
{
    newrma_engine_lock();
    int error = flush(peer, locally);
    unlock_and_announce();
    return error;
}

int newrma_route_flush_all(newrma_window_t *window, bool locally)
{
    /* Waiting releases the lock, and then other threads change the list. */
    newrma_engine_lock();
    newrma_peer_t *few[FEW_PEERS];
    size_t count = NEWRMA_PEEK(&window->pending_count);
    newrma_peer_t **peers =
        count <= FEW_PEERS ? few : newrma_allocated(calloc(count, sizeof(newrma_peer_t *)));
    newrma_peer_t *peer = LIST_FIRST(&window->pending);
    for (size_t i = 0; i < count; i++, peer = LIST_NEXT(peer, among_pending)) {
        peers[i] = peer;
        if (NULL != peer->channel) {
            newrma_stream_start_flush(peer, locally);
        }
        if (!locally) {
            newrma_native_start_flush(peer);
        }
    }
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        int its_error = flush(peers[i], locally);
        error = MPI_SUCCESS == error ? its_error : error;
    }
    unlock_and_announce();
    if (few != peers) {
        free(peers);
    }
    return error;
}

static void signal_after_transfers(newrma_peer_t *peer, unsigned signal, bool acknowledged)
{
    if (NULL != peer->native) {
        newrma_native_flush(peer, false);
    }
    newrma_stream_signal(peer, signal, acknowledged);
}

void newrma_route_signal(newrma_peer_t *peer, unsigned signal, bool acknowledged)
{
    newrma_engine_lock();
    signal_after_transfers(peer, signal, acknowledged);
    newrma_engine_unlock();
}

int newrma_route_start(newrma_peer_t *target)
{
    newrma_engine_lock();
    /* Epochs with no operation must not run ahead without bound either. */
    int error = newrma_batch_await_credit(newrma_channel(target));
    target->channel->awaits_post = true;
    newrma_mark_pending(target);
    newrma_engine_unlock();
    return error;
}

void newrma_route_post(newrma_peer_t *origin)
{
    newrma_engine_lock();
    if (newrma_window_serves_all(origin->window)) {
        /* Only a connection tells of a lost origin. */
        newrma_endpoint_connection(origin->endpoint);
        newrma_receive_after_post(newrma_channel(origin));
    } else {
        newrma_notice_post(origin);
    }
    newrma_engine_unlock();
}

void newrma_route_skip_barrier(newrma_window_t *window)
{
    newrma_engine_lock();
    NEWRMA_POKE(&window->barrier.is_skipped, true);
    newrma_receive_after_fence(window);
    newrma_engine_unlock();
}

unsigned newrma_route_defer_lock(newrma_peer_t *peer, newrma_lock_mode_t mode)
{
    newrma_engine_lock();
    newrma_stream_defer_lock(peer, mode);
    unsigned number = peer->channel->lock_number;
    newrma_engine_unlock();
    return number;
}

void newrma_route_await_lock(uint64_t window_key, int rank, unsigned number)
{
    newrma_engine_lock();
    for (unsigned turns = 0;; newrma_wait_turn_locked(&turns)) {
        newrma_window_t *window = newrma_window_find(window_key);
        newrma_peer_t *peer = NULL == window ? NULL : newrma_peer_locked(window, rank);
        if (NULL == peer || number != peer->channel->lock_number
            || newrma_stream_seek_grant(peer)) {
            break;
        }
    }
    newrma_engine_unlock();
}

static void unlock(newrma_peer_t *peer)
{
    /* With all else complete, nothing depends on when the target sees the unlock. */
    if (NULL != peer->channel && peer->channel->is_locked) {
        signal_after_transfers(peer, NEWRMA_SIGNAL_UNLOCK, !newrma_stream_is_idle(peer));
    }
}

void newrma_route_unlock(newrma_peer_t *peer)
{
    newrma_engine_lock();
    unlock(peer);
    newrma_engine_unlock();
}

void newrma_route_unlock_all(newrma_window_t *window)
{
    newrma_engine_lock();
    for (newrma_peer_t *peer = window->newest_peer; NULL != peer; peer = peer->older) {
        newrma_native_start_flush(peer);
    }
    for (newrma_peer_t *peer = window->newest_peer; NULL != peer; peer = peer->older) {
        unlock(peer);
    }
    newrma_engine_unlock();
}

int newrma_route_check_link(const newrma_peer_t *peer)
{
    return NULL == peer->endpoint || NULL == NEWRMA_PEEK(&peer->endpoint->failure)
               ? MPI_SUCCESS
               : newrma_report_broken_link(peer->rank, peer->endpoint);
}

int newrma_route_detach(newrma_window_t *window, uintptr_t start)
{
    size_t size = 0;
    int error = MPI_SUCCESS;
    newrma_engine_lock();
    if (!newrma_regions_remove(&window->regions, start, &size)) {
        error = NEWRMA_ERROR(MPI_ERR_BASE, "MPI_Win_detach: no attached memory starts at %#zx",
                             (size_t) start);
    } else if (size > 0 && NULL != window->exposures) {
        error = newrma_keys_revoke(window, start);
    }
    newrma_engine_unlock();
    return error;
}

static void close_peer(newrma_peer_t *peer)
{
    if (NULL != peer->channel) {
        newrma_batch_abandon(peer->channel, MPI_ERR_WIN);
        newrma_receive_abandon(peer->channel);
        free(peer->channel->fetches);
        free(peer->channel);
    }
    if (NULL != peer->native) {
        newrma_keyring_destroy(&peer->native->keyring);
        free(peer->native);
    }
}

static bool has_transfers_left(const newrma_window_t *window)
{
    for (const newrma_peer_t *peer = window->newest_peer; NULL != peer; peer = peer->older) {
        const newrma_native_t *native = peer->native;
        if (NULL != native && (native->in_flight > 0 || native->flushing != native->flushed)) {
            return true;
        }
    }
    return window->unsent > 0;
}

void newrma_route_close(newrma_window_t *window, bool is_finalizing)
{
    newrma_engine_lock();
    if (is_finalizing && has_transfers_left(window)) {
        /* Peers may be gone, and nothing more is due to them. Closing the links ends it all. */
        newrma_processes_disconnect();
    }
    for (unsigned turns = 0; has_transfers_left(window);) {
        newrma_wait_turn_locked(&turns);
    }
    newrma_window_stop_listening(window);
    for (newrma_peer_t *peer = window->newest_peer; NULL != peer; peer = peer->older) {
        close_peer(peer);
    }
    newrma_keys_conceal_all(window);
    /* Their owners will punch holes that this process's registration cache cannot see. */
    for (unsigned i = 0; i < window->neighbour_count && NULL != newrma_engine.ucx; i++) {
        const newrma_neighbour_t *neighbour = &window->neighbours[i];
        if (neighbour->rank != window->rank && NULL != neighbour->memory) {
            newrma_engine.ucx->forget(neighbour->memory,
                                      newrma_window_shape(window, neighbour->rank).size);
        }
    }
    unlock_and_announce();
}

static int do_chores(void)
{
    return newrma_batches_send_all() + newrma_retry_claims();
}

static void see_to_failures(void)
{
    newrma_window_t *window;
    LIST_FOREACH(window, &newrma_streaming_windows, among_streaming)
    {
        newrma_peer_t *peer;
        LIST_FOREACH(peer, &window->pending, among_pending)
        {
            if (!newrma_stream_is_idle(peer) && NULL != peer->endpoint->failure) {
                newrma_batch_abandon(peer->channel,
                                     newrma_report_broken_link(peer->rank, peer->endpoint));
            }
        }
    }
}

const newrma_handlers_t newrma_route_handlers = {newrma_receive, do_chores, see_to_failures};
