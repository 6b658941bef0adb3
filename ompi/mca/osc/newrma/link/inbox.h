/*
 * A process's inbox, in its arena: a ring for each local process that sends to it, and a doorbell.
 *
 * Ring invariant: a frame's stamp is written last, and is the inbox's random salt plus the frame's
 * position in an endless stream. No older byte looks like it, so the reader polls the very line
 * that carries the message, and nobody clears anything.
 *
 * A small question and its answer share one more line, the express line, which then moves between
 * the two cores half as often. It is the reader's from the question's stamp until it stores
 * ANSWERED or VACANT there, and the sender's otherwise. The stamp names a position in the ring, at
 * which the reader takes it, so it keeps its place in the order.
 *
 * Doorbell invariant: the sleeper sets `asleep` and then looks for work; a sender makes work and
 * then looks at `asleep`. With a full fence in both, at least one sees the other.
 */
#ifndef NEWRMA_LINK_INBOX_H
#define NEWRMA_LINK_INBOX_H

#include "link/message.h"
#include "memory/arena.h"

#define NEWRMA_RING_BYTES ((size_t) 512 << 10)
#define NEWRMA_RING_MAX_BODY ((size_t) 32 << 10)

typedef struct {
    _Alignas(NEWRMA_CACHE_LINE) _Atomic uint64_t consumed;
    uint64_t sender; /* the salt of its own inbox, once it has asked a question */
    _Alignas(2 * NEWRMA_CACHE_LINE) char express[NEWRMA_CACHE_LINE];
    _Alignas(2 * NEWRMA_CACHE_LINE) char frames[NEWRMA_RING_BYTES];
} newrma_ring_t;

typedef struct {
    uint64_t salt;
    uint32_t ring_count;
    uint32_t ring_bytes;       /* that are used of each: a power of two */
    int32_t doorbell;          /* the owner's descriptor of a pipe */
    _Atomic uint32_t promised; /* rings that senders may ask for */
    _Atomic uint32_t in_use;   /* rings that they did */
    _Atomic bool asleep;
    newrma_ring_t rings[];
} newrma_inbox_t;

/* The sending side of another process's inbox. */
typedef struct {
    newrma_inbox_t *inbox;
    newrma_ring_t *ring; /* taken at the first message, so that the reader polls no idle ones */
    uint64_t written;
    uint64_t consumed; /* as last seen */
    int doorbell;
    bool has_asked;
} newrma_outbox_t;

/* The receiving side of the own. */
typedef struct {
    newrma_inbox_t *inbox;
    int doorbell;
    int doorbell_button;
} newrma_inbox_reader_t;

/* These two return false and set errno. With no room for rings, an inbox is only a doorbell. */
bool newrma_inbox_create(newrma_inbox_reader_t *reader, unsigned senders);
bool newrma_outbox_open(newrma_outbox_t *outbox, newrma_place_t inbox);

void newrma_inbox_destroy(newrma_inbox_reader_t *reader);
void newrma_outbox_close(newrma_outbox_t *outbox);

/* Copies a message into the ring. False if it has no room now. */
bool newrma_outbox_try_send(newrma_outbox_t *outbox, const newrma_message_t *message);

/* Sends a message by the express line, which must be vacant. False if it is too long. */
bool newrma_outbox_try_ask(newrma_outbox_t *outbox, const newrma_inbox_t *own,
                           const newrma_message_t *message);

/* Hands over the answer, if any. Returns whether the express line is vacant again. */
bool newrma_outbox_poll_answer(newrma_outbox_t *outbox, newrma_receive_t *receive);

/* A hint, for which no lock is needed. */
bool newrma_inbox_has_mail(newrma_inbox_t *inbox);

/* Hands over some waiting messages and returns how many. */
int newrma_inbox_poll(newrma_inbox_t *inbox, newrma_receive_t *receive);

/* Wakes the inbox's sleeper, if any. A full fence must precede it for work in shared memory. */
NEWRMA_COLD void newrma_doorbell_press(newrma_inbox_t *inbox, int doorbell);

NEWRMA_INLINE void newrma_doorbell_ring(newrma_inbox_t *inbox, int doorbell)
{
    if (NEWRMA_UNLIKELY(inbox->asleep)) {
        newrma_doorbell_press(inbox, doorbell);
    }
}

#endif
