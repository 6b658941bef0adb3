/*
 * A channel is the stream between this rank and one peer of one window, in both directions. The
 * engine lock guards it.
 *
 * Invariant: requests are applied in the order they were made, and a reply that echoes a position
 * follows all data fetched up to there. So once `acked` reaches a batch's position, its lock is
 * held, its records are applied, and its results are delivered.
 *
 * A batch is charged for its own bytes and for those of its reply. The charge in flight is
 * bounded, and with it the buffers at both ends. Signals are free, so they never wait for credit.
 */
#ifndef NEWRMA_ROUTE_CHANNEL_H
#define NEWRMA_ROUTE_CHANNEL_H

#include "exec/cursor.h"
#include "route/record.h"
#include "window/request.h"
#include "window/window.h"

/* Where the next fetched bytes go. */
typedef struct {
    newrma_cursor_t result;
    size_t left;
    const newrma_kernel_t *copier;
    newrma_request_t *request;
    int error;
} newrma_fetch_t;

/* A message that came early, or that waits for a lock or an epoch. */
typedef struct newrma_parked {
    struct newrma_parked *next; /* by sequence */
    uint32_t sequence;
    size_t head_length, body_length;
    char bytes[];
} newrma_parked_t;

typedef struct newrma_channel {
    newrma_peer_t *peer;

    /* As the origin. */
    newrma_message_t *batch; /* being filled */
    size_t reply_charge;     /* for what it fetches */
    size_t reply_bytes;
    bool batch_has_long_get;
    bool is_busy;         /* an operation is waiting for credit between its records */
    uint8_t lock_to_ask;  /* newrma_lock_mode_t, to go with the next batch */
    bool is_locked;       /* a lock has been asked for, or will be, and not been given back */
    unsigned lock_number; /* tells it from earlier ones */
    bool awaits_post;     /* the next batch is the first since MPI_Win_start */
    uint64_t last_skip;   /* the last fence that a batch was told to wait for */
    uint64_t early_at;    /* the position of the last early batch */
    uint64_t charged, asked, acked; /* positions: sent, due to be echoed, echoed */
    uint64_t locked_at, fetched_at,
        borrowed_at;         /* of the last batch with a lock, fetch, long get */
    newrma_fetch_t *fetches; /* a ring buffer */
    size_t fetch_capacity, first_fetch, fetch_count;
    TAILQ_ENTRY(newrma_channel) among_filling;

    /* As the target. */
    newrma_message_t *reply; /* being filled */
    uint32_t served;         /* the position of the last request that was applied */
    bool has_refused;
    bool is_claiming;
    newrma_claim_t claim;
    uint8_t held_lock;
    TAILQ_ENTRY(newrma_channel) among_claiming;
    uint64_t revoked, dropped; /* of the peer's keys */
    uint8_t unused_posts;
    bool is_early; /* its next request waits for a fence */
    SLIST_ENTRY(newrma_channel) among_early;

    /* By kind of message. */
    uint32_t next_to_send[NEWRMA_MESSAGE_KINDS];
    uint32_t next_to_receive[NEWRMA_MESSAGE_KINDS];
    newrma_parked_t *parked[NEWRMA_MESSAGE_KINDS];
} newrma_channel_t;

NEWRMA_INLINE newrma_channel_t *newrma_channel(newrma_peer_t *peer)
{
    if (NEWRMA_UNLIKELY(NULL == peer->channel)) {
        peer->channel = newrma_window_allocate(peer->window, sizeof *peer->channel);
        peer->channel->peer = peer;
    }
    return peer->channel;
}

/* A message whose head has room only for a newrma_head_t so far. */
NEWRMA_INLINE newrma_message_t *newrma_channel_message(bool with_buffer)
{
    newrma_message_t *message = newrma_message_new(with_buffer);
    message->head_length = sizeof(newrma_head_t);
    return message;
}

NEWRMA_INLINE void newrma_message_add_to_head(newrma_message_t *message, newrma_record_t record)
{
    memcpy(message->head + sizeof(newrma_head_t), &record, sizeof record);
    message->head_length += sizeof record;
}

/* For each message that a rank sends unasked. */
NEWRMA_INLINE void newrma_count_batch(const newrma_peer_t *peer)
{
    bool by_ring = newrma_endpoint_is_ring(peer->endpoint);
    newrma_count(&peer->window->counters.batches[by_ring ? NEWRMA_ROUTE_RING : NEWRMA_ROUTE_AM], 1);
}

/* Addresses, numbers and sends a message. */
NEWRMA_INLINE void newrma_channel_send(newrma_channel_t *channel, newrma_message_t *message,
                                       newrma_head_t head)
{
    newrma_window_t *window = channel->peer->window;
    *(newrma_head_t *) (void *) message->head = (newrma_head_t){window->key,
                                                                (uint32_t) window->rank,
                                                                channel->next_to_send[head.kind]++,
                                                                head.position,
                                                                head.kind,
                                                                head.lock,
                                                                head.signal,
                                                                head.flags};
    if (NULL == message->unsent) {
        message->unsent = &window->unsent;
    }
    ++*message->unsent;
    newrma_endpoint_send(channel->peer->endpoint, message);
}

#endif
