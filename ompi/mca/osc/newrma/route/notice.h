/*
 * Notices: what a rank tells an origin about its own window, unasked. All need the engine lock.
 *
 * Invariant: they take no credit and are numbered apart from requests, so none waits behind a lock
 * that another thread of its sender has asked for.
 */
#ifndef NEWRMA_ROUTE_NOTICE_H
#define NEWRMA_ROUTE_NOTICE_H

#include "route/channel.h"

void newrma_notice_post(newrma_peer_t *origin);

/* Tells the holder of a key that the memory at the offset has been detached. */
void newrma_notice_revoke(newrma_peer_t *holder, uintptr_t offset);

/* Waits until it has dropped all such keys. Returns an MPI error class. */
int newrma_notice_await_drops(newrma_peer_t *holder);

void newrma_notice_receive(newrma_channel_t *channel, const newrma_head_t *head,
                           newrma_reader_t extra);

#endif
