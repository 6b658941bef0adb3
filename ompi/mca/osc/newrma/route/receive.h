/* Incoming messages: finds their channel, and holds them back until it is their turn. */
#ifndef NEWRMA_ROUTE_RECEIVE_H
#define NEWRMA_ROUTE_RECEIVE_H

#include "route/channel.h"

/* All of these need the engine lock. */

newrma_receive_t newrma_receive;

/* Tries again for the locks that remote origins wait for, and returns how many it got. */
int newrma_retry_claims(void);

/* This rank has posted for the peer, or skipped a fence's barrier: serves what came early. */
void newrma_receive_after_post(newrma_channel_t *channel);
void newrma_receive_after_fence(newrma_window_t *window);

/* Drops all that the channel holds back. */
void newrma_receive_abandon(newrma_channel_t *channel);

#endif
