/*
 * The native route: UCX's put and get, which need no help from the target's CPU.
 *
 * Invariant: a native access starts only after its lock is granted, and is flushed before any
 * signal that ends its epoch is sent. UCX orders it against nothing, so neither may be skipped.
 *
 * All calls need the engine lock, and may release it while they wait.
 */
#ifndef NEWRMA_ROUTE_NATIVE_H
#define NEWRMA_ROUTE_NATIVE_H

#include "route/keys.h"
#include "route/operation.h"

typedef struct newrma_native {
    newrma_peer_t *peer;
    newrma_keyring_t keyring;
    newrma_completion_t transfer_done, flush_done;
    size_t in_flight;
    newrma_action_t posted; /* of the atomics among them, if any; all ones if they differ */
    /* Transfers, by number: the last, the last put, and the last that a flush covers or covered. */
    uint64_t issued, last_put, flushing, flushed;
} newrma_native_t;

newrma_native_t *newrma_native(newrma_peer_t *peer);

/* Waits for the grant of the peer's lock, and finds the range. Returns an MPI error class. */
int newrma_native_open(newrma_peer_t *peer, newrma_range_t range, newrma_remote_t *remote);

/* Whatever is left in flight: room is awaited before its key is looked up; then it begins, and
 * ends. */
void newrma_native_await_room(const newrma_native_t *native);
void newrma_native_begin(newrma_native_t *native);
void newrma_native_end(newrma_native_t *native, bool succeeded);

/* Starts a put or get if it suits this route. Otherwise returns false, with the error, if any. */
bool newrma_native_issue(newrma_peer_t *peer, newrma_operation_t *operation, int *error);

void newrma_native_start_flush(newrma_peer_t *peer);
void newrma_native_flush(newrma_peer_t *peer, bool locally);

NEWRMA_INLINE bool newrma_native_is_idle(const newrma_peer_t *peer)
{
    const newrma_native_t *native = peer->native;
    return NULL == native
           || (0 == native->in_flight && native->flushed >= native->last_put
               && native->flushed == native->flushing);
}

#endif
