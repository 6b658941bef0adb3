/*
 * The stream route at the origin: operations become records, which the target applies.
 *
 * All calls need the engine lock, and may release it while they wait. Those that return an int
 * return an MPI error class.
 */
#ifndef NEWRMA_ROUTE_STREAM_H
#define NEWRMA_ROUTE_STREAM_H

#include "route/channel.h"
#include "route/operation.h"

/* When it returns, the operand is no longer needed. */
int newrma_stream_issue(newrma_peer_t *peer, newrma_operation_t *operation);

/* The same for a fetch of the description of the memory at the offset. */
int newrma_stream_ask_description(newrma_peer_t *peer, uintptr_t offset, void *answer,
                                  size_t bytes);

/* The lock is asked for with the next batch. */
void newrma_stream_defer_lock(newrma_peer_t *peer, newrma_lock_mode_t mode);

/* Sends the request for a deferred lock, if need be, and tells whether it has been granted. */
bool newrma_stream_seek_grant(newrma_peer_t *peer);

/* Sends a signal behind all records so far. With `acknowledged`, a later wait covers it. */
void newrma_stream_signal(newrma_peer_t *peer, unsigned signal, bool acknowledged);

/* Sends what a flush needs, and returns the position that it has to wait for. */
uint64_t newrma_stream_start_flush(newrma_peer_t *peer, bool locally);

void newrma_stream_await(newrma_peer_t *peer, uint64_t position);

NEWRMA_INLINE bool newrma_stream_is_idle(const newrma_peer_t *peer)
{
    const newrma_channel_t *channel = peer->channel;
    return NULL == channel
           || (NULL == channel->batch && NEWRMA_UNLOCKED == channel->lock_to_ask
               && channel->acked == channel->charged && !channel->is_busy);
}

#endif
