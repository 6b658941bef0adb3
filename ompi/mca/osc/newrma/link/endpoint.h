/* An endpoint sends messages to one process, by ring or by UCX. All calls need the engine lock. */
#ifndef NEWRMA_LINK_ENDPOINT_H
#define NEWRMA_LINK_ENDPOINT_H

#include "link/engine.h"

typedef struct newrma_endpoint {
    newrma_outbox_t outbox; /* no inbox: UCX */
    newrma_connection_t connection;
    size_t max_body;
    size_t least_piece;
    size_t batch_bytes;          /* a body of small records is best sent at this size */
    const char *_Atomic failure; /* the cause, once nothing gets through any more */
    STAILQ_HEAD(, newrma_message) backlog;
    LIST_ENTRY(newrma_endpoint) backlogged;
    bool awaits_answer; /* on its ring's express line */
    LIST_ENTRY(newrma_endpoint) awaiting;
    char address[];
} newrma_endpoint_t;

/* Returns NULL and sets errno. */
newrma_endpoint_t *newrma_endpoint_by_ring(newrma_place_t inbox);

/* Connects on first use. */
newrma_endpoint_t *newrma_endpoint_by_ucx(const void *address, size_t length);

/* Ends all that is in flight, with no word to the peer. Afterwards it can be freed with free. */
void newrma_endpoint_close(newrma_endpoint_t *endpoint);

NEWRMA_INLINE bool newrma_endpoint_is_ring(const newrma_endpoint_t *endpoint)
{
    return NULL != endpoint->outbox.inbox;
}

/* The size in which a transfer is best cut. On a ring, both cores then copy at once. */
NEWRMA_INLINE size_t newrma_endpoint_piece(const newrma_endpoint_t *endpoint, size_t total)
{
    size_t quarter = newrma_round_up(total / 4, NEWRMA_CACHE_LINE);
    return newrma_min(newrma_max(quarter, endpoint->least_piece), endpoint->max_body);
}

newrma_failure_t newrma_endpoint_fail;

/* NULL after a failure. Not from a message handler. */
newrma_connection_t newrma_endpoint_connection(newrma_endpoint_t *endpoint);

/* Takes the message over and never waits: what cannot leave now leaves in a later poll. */
void newrma_endpoint_send(newrma_endpoint_t *endpoint, newrma_message_t *message);

/* Takes answers and sends backlogs. Returns how many. */
int newrma_endpoints_do_chores(void);

#endif
