/* The stream route at the target. All calls need the engine lock, and none waits. */
#ifndef NEWRMA_ROUTE_SERVE_H
#define NEWRMA_ROUTE_SERVE_H

#include "route/channel.h"

/* Applies a request whose turn has come, and whose lock is held. */
void newrma_serve(newrma_channel_t *channel, const newrma_head_t *head, newrma_reader_t extra,
                  newrma_reader_t body);

#endif
