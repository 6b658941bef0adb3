#include "route/native.h"

#include "base/system.h"
#include "compat/report.h"
#include "route/pending.h"
#include "route/stream.h"
#include "window/process.h"
#include "window/progress.h"

/* UCX would queue transfers without bound. */
#define MOST_IN_FLIGHT 1024
/* A smaller transfer rides in a batch that has to go anyway, rather than wait for a grant. */
#define WORTH_A_ROUND_TRIP ((size_t) 16 << 10)

typedef struct {
    newrma_completion_t done;
    newrma_native_t *native;
    newrma_request_t *request;
} requested_t;

static int failure_of(const newrma_native_t *native, bool succeeded)
{
    if (succeeded) {
        return MPI_SUCCESS;
    }
    return MPI_SUCCESS != native->peer->error
               ? native->peer->error
               : NEWRMA_ERROR(MPI_ERR_OTHER, "UCX failed a transfer with rank %d",
                              native->peer->rank);
}

void newrma_native_await_room(const newrma_native_t *native)
{
    for (unsigned turns = 0; native->in_flight >= MOST_IN_FLIGHT;) {
        newrma_wait_turn_locked(&turns);
    }
}

void newrma_native_begin(newrma_native_t *native)
{
    native->in_flight++;
    native->keyring.users++;
    native->issued++;
    newrma_add_unfinished(native->peer, 1);
    newrma_mark_pending(native->peer);
    newrma_engine_rouse();
}

void newrma_native_end(newrma_native_t *native, bool succeeded)
{
    if (!succeeded) {
        newrma_defer_error(native->peer, failure_of(native, succeeded));
    }
    native->in_flight--;
    native->keyring.users--;
    newrma_add_unfinished(native->peer, -1);
}

static void on_transfer(newrma_completion_t *completion, bool succeeded)
{
    newrma_native_end(NEWRMA_CONTAINER_OF(completion, newrma_native_t, transfer_done), succeeded);
}

static void on_requested_transfer(newrma_completion_t *completion, bool succeeded)
{
    requested_t *requested = NEWRMA_CONTAINER_OF(completion, requested_t, done);
    newrma_request_finish(requested->request, failure_of(requested->native, succeeded));
    newrma_native_end(requested->native, true);
    free(requested);
}

static void on_flush(newrma_completion_t *completion, bool succeeded)
{
    newrma_native_t *native = NEWRMA_CONTAINER_OF(completion, newrma_native_t, flush_done);
    if (!succeeded) {
        newrma_defer_error(native->peer, failure_of(native, succeeded));
    }
    native->flushed = native->flushing;
}

newrma_native_t *newrma_native(newrma_peer_t *peer)
{
    if (NEWRMA_UNLIKELY(NULL == peer->native)) {
        newrma_window_t *window = peer->window;
        peer->native = newrma_window_allocate(window, sizeof *peer->native);
        *peer->native = (newrma_native_t){
            .peer = peer,
            .keyring.endpoint = newrma_process(window->win->w_group, peer->rank)->ucx,
            .transfer_done = {on_transfer},
            .flush_done = {on_flush},
        };
    }
    return peer->native;
}

int newrma_native_open(newrma_peer_t *peer, newrma_range_t range, newrma_remote_t *remote)
{
    /* A question for the key takes the request for the lock along. */
    int error = newrma_keys_locate(peer, range, remote);
    if (MPI_SUCCESS == error && NULL != remote->key && !newrma_stream_seek_grant(peer)) {
        newrma_stream_await(peer, peer->channel->locked_at);
        error = newrma_keys_locate(peer, range, remote);
    }
    return error;
}

static bool suits(const newrma_peer_t *peer, const newrma_operation_t *operation)
{
    if (!newrma_cursor_is_dense(&operation->target) || !newrma_cursor_is_dense(&operation->operand)
        || !newrma_cursor_is_dense(&operation->result)) {
        return false;
    }
    const newrma_channel_t *channel = peer->channel;
    return peer->window->native_always || operation->bytes >= WORTH_A_ROUND_TRIP || NULL == channel
           || (NULL == channel->batch && NEWRMA_UNLOCKED == channel->lock_to_ask
               && channel->acked >= channel->locked_at);
}

static newrma_completion_t *completion_for(newrma_native_t *native, ompi_request_t **handle)
{
    if (NULL == handle) {
        return &native->transfer_done;
    }
    requested_t *requested = newrma_allocated(malloc(sizeof *requested));
    *requested = (requested_t){
        {on_requested_transfer}, native, newrma_request_new(native->peer->window->win)};
    *handle = &requested->request->super;
    return &requested->done;
}

bool newrma_native_issue(newrma_peer_t *peer, newrma_operation_t *operation, int *error)
{
    *error = MPI_SUCCESS;
    if (!suits(peer, operation)) {
        return false;
    }
    newrma_native_t *native = newrma_native(peer);
    newrma_native_await_room(native);
    newrma_remote_t remote;
    *error =
        newrma_native_open(peer, (newrma_range_t){operation->target.at, operation->bytes}, &remote);
    if (MPI_SUCCESS != *error || NULL == remote.key) {
        return false;
    }
    newrma_native_begin(native);
    newrma_completion_t *completion = completion_for(native, operation->request);
    if (newrma_fetches(operation->action)) {
        newrma_engine.ucx->get(remote, (void *) operation->result.at, operation->bytes, completion);
    } else {
        native->last_put = native->issued;
        newrma_engine.ucx->put(remote, (const void *) operation->operand.at, operation->bytes,
                               completion);
    }
    return true;
}

static void flush_endpoint(newrma_native_t *native)
{
    if (native->flushing != native->flushed) {
        return;
    }
    native->flushing = native->issued;
    newrma_connection_t connection = newrma_endpoint_connection(native->keyring.endpoint);
    if (NULL == connection) {
        on_flush(&native->flush_done, false);
    } else {
        newrma_engine.ucx->flush(connection, &native->flush_done);
    }
}

void newrma_native_start_flush(newrma_peer_t *peer)
{
    if (NULL != peer->native && peer->native->flushed < peer->native->last_put) {
        flush_endpoint(peer->native);
    }
}

void newrma_native_flush(newrma_peer_t *peer, bool locally)
{
    newrma_native_t *native = peer->native;
    uint64_t last = native->issued;
    uint64_t last_put = locally ? 0 : native->last_put;
    if (native->flushed < last_put || native->in_flight > 0) {
        newrma_count(&peer->window->counters.round_trips, 1);
    }
    /* While other threads go on issuing, the count in flight may never reach 0: a flush ends that.
     */
    for (unsigned turns = 0;
         native->flushed < last_put
         || (native->in_flight > 0 && (native->issued == last || native->flushed < last));
         newrma_wait_turn_locked(&turns)) {
        if (native->flushed < last_put || native->issued > last) {
            flush_endpoint(native);
        }
    }
}
