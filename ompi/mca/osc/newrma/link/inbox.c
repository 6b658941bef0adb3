#include "link/inbox.h"

#include "base/spin.h"
#include "base/system.h"
#include "exec/copy.h"
#include "memory/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A poll leaves a busy ring after this many, so that other rings and links get their turn. */
#define FRAMES_PER_POLL 8
#define ALIGNED_BODY 256
#define PREFETCHED_BYTES ((size_t) 8 << 10)
/* With more, shorter rings keep down the memory of a node whose ranks all stream to each other. */
#define MANY_SENDERS 48

typedef struct {
    _Atomic uint64_t stamp;
    uint32_t head_length; /* 0: the stream continues at the start of the ring */
    uint32_t body_length;
    char head[];
} frame_t;

/* Stamps of the express line, besides a question's. */
enum { VACANT, ANSWERED };

/* The ring whose question is being handled, until it is answered. */
static newrma_ring_t *answerable;

NEWRMA_INLINE frame_t *express_of(newrma_ring_t *ring)
{
    return (frame_t *) (void *) ring->express;
}

/* A small body shares the first cache line, and a large one starts its own. */
NEWRMA_INLINE size_t body_offset(size_t head_length, size_t body_length)
{
    return body_length < ALIGNED_BODY
               ? sizeof(frame_t) + newrma_round_up(head_length, sizeof(uint64_t))
               : NEWRMA_CACHE_LINE;
}

NEWRMA_INLINE size_t frame_size(size_t head_length, size_t body_length)
{
    return newrma_round_up(body_offset(head_length, body_length) + body_length, NEWRMA_CACHE_LINE);
}

NEWRMA_INLINE frame_t *frame_at(const newrma_inbox_t *inbox, newrma_ring_t *ring, uint64_t position)
{
    return (frame_t *) (void *) (ring->frames + (position & (inbox->ring_bytes - 1)));
}

NEWRMA_INLINE size_t room_to_end(const newrma_inbox_t *inbox, uint64_t position)
{
    return inbox->ring_bytes - (position & (inbox->ring_bytes - 1));
}

bool newrma_inbox_create(newrma_inbox_reader_t *reader, unsigned senders)
{
    newrma_inbox_t *inbox =
        newrma_heap_allocate(sizeof *inbox + senders * sizeof(newrma_ring_t), NEWRMA_HEAP_ZEROED);
    if (NULL == inbox) {
        senders = 0;
        inbox = newrma_heap_allocate_anywhere(sizeof *inbox, NEWRMA_HEAP_ZEROED);
    }
    int ends[2];
    if (NULL == inbox || 0 != pipe2(ends, O_CLOEXEC | O_NONBLOCK)) {
        newrma_heap_free(inbox);
        return false;
    }
    inbox->salt = newrma_unique();
    inbox->ring_count = senders;
    inbox->ring_bytes = senders > MANY_SENDERS ? NEWRMA_RING_BYTES / 4 : NEWRMA_RING_BYTES;
    inbox->doorbell = ends[0];
    *reader = (newrma_inbox_reader_t){inbox, ends[0], ends[1]};
    return true;
}

void newrma_inbox_destroy(newrma_inbox_reader_t *reader)
{
    /* A process that may still send to it holds a promise, and then its range is never reused. */
    if (0 == reader->inbox->promised) {
        newrma_heap_free(reader->inbox);
    } else {
        (void) madvise(reader->inbox,
                       sizeof *reader->inbox + reader->inbox->ring_count * sizeof(newrma_ring_t),
                       MADV_REMOVE);
    }
    close(reader->doorbell);
    close(reader->doorbell_button);
    reader->inbox = NULL;
}

bool newrma_outbox_open(newrma_outbox_t *outbox, newrma_place_t place)
{
    newrma_inbox_t *inbox = newrma_arena_map(place);
    if (NULL == inbox) {
        return false;
    }
    if (inbox->promised++ >= inbox->ring_count) {
        errno = EUSERS;
        return false;
    }
    int doorbell = newrma_open_descriptor_of(place.pid, inbox->doorbell);
    if (doorbell < 0) {
        return false;
    }
    *outbox = (newrma_outbox_t){.inbox = inbox, .doorbell = doorbell};
    return true;
}

void newrma_outbox_close(newrma_outbox_t *outbox)
{
    close(outbox->doorbell);
    outbox->doorbell = -1;
}

void newrma_doorbell_press(newrma_inbox_t *inbox, int doorbell)
{
    /* A full pipe wakes its reader too. */
    if (atomic_exchange(&inbox->asleep, false) && write(doorbell, "", 1) < 0 && EAGAIN != errno) {
        inbox->asleep = true;
    }
}

/* Up to the end of the last word. Wider loads would stall on the stores that have just made them.
 */
NEWRMA_INLINE void copy_words(char *to, const char *from, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        *(uint64_t *) (void *) (to + at) = *(const volatile uint64_t *) (const void *) (from + at);
    }
}

NEWRMA_INLINE void publish(frame_t *frame, uint64_t stamp)
{
    /* Orders the frame's contents before its stamp. */
    atomic_store_explicit(&frame->stamp, stamp, memory_order_release);
}

NEWRMA_INLINE void deliver(const newrma_outbox_t *outbox, frame_t *frame,
                           const newrma_message_t *message, uint64_t stamp)
{
    /* The body comes first, so that the polled line is taken from the reader only once. */
    char *body = (char *) frame + body_offset(message->head_length, message->body_length);
    if (message->has_buffer && message->body_length <= NEWRMA_CACHE_LINE) {
        copy_words(body, message->body, message->body_length);
    } else if (0 != message->body_length) {
        newrma_copy(body, message->body, message->body_length);
    }
    copy_words(frame->head, message->head, message->head_length);
    frame->head_length = message->head_length;
    frame->body_length = message->body_length;
    publish(frame, stamp);
    /* Orders the frame before the look at the sleeper. */
    newrma_full_fence();
    newrma_doorbell_ring(outbox->inbox, outbox->doorbell);
}

NEWRMA_INLINE newrma_ring_t *ring_of(newrma_outbox_t *outbox)
{
    if (NEWRMA_UNLIKELY(NULL == outbox->ring)) {
        outbox->ring = &outbox->inbox->rings[outbox->inbox->in_use++];
    }
    return outbox->ring;
}

bool newrma_outbox_try_ask(newrma_outbox_t *outbox, const newrma_inbox_t *own,
                           const newrma_message_t *message)
{
    if (frame_size(message->head_length, message->body_length) > NEWRMA_CACHE_LINE) {
        return false;
    }
    newrma_ring_t *ring = ring_of(outbox);
    if (NEWRMA_UNLIKELY(!outbox->has_asked)) {
        outbox->has_asked = true;
        ring->sender = own->salt;
    }
    deliver(outbox, express_of(ring), message, outbox->inbox->salt + outbox->written + 1);
    return true;
}

bool newrma_outbox_try_send(newrma_outbox_t *outbox, const newrma_message_t *message)
{
    newrma_inbox_t *inbox = outbox->inbox;
    size_t size = frame_size(message->head_length, message->body_length);
    if (NULL != answerable && inbox->salt == answerable->sender && NEWRMA_CACHE_LINE == size) {
        deliver(outbox, express_of(answerable), message, ANSWERED);
        answerable = NULL;
        return true;
    }
    newrma_ring_t *ring = ring_of(outbox);
    size_t room = room_to_end(inbox, outbox->written);
    uint64_t end = outbox->written + (size > room ? room : 0) + size;
    if (end - outbox->consumed > inbox->ring_bytes) {
        outbox->consumed = atomic_load_explicit(&ring->consumed, memory_order_acquire);
        if (end - outbox->consumed > inbox->ring_bytes) {
            return false;
        }
    }
    if (size > room) {
        frame_t *filler = frame_at(inbox, ring, outbox->written);
        filler->head_length = 0;
        publish(filler, inbox->salt + outbox->written);
    }
    outbox->written = end;
    deliver(outbox, frame_at(inbox, ring, end - size), message, inbox->salt + end - size);
    return true;
}

/* From a copy, as the line may be written again before the handler returns. */
NEWRMA_INLINE void receive_express(const frame_t *frame, newrma_receive_t *receive)
{
    char bytes[NEWRMA_CACHE_LINE - sizeof *frame];
    size_t head_length = frame->head_length;
    size_t body_length = frame->body_length;
    memcpy(bytes, frame->head, sizeof bytes);
    if (NEWRMA_CACHE_LINE == frame_size(head_length, body_length)) {
        receive(bytes, head_length, bytes + body_offset(head_length, body_length) - sizeof *frame,
                body_length);
    }
}

bool newrma_outbox_poll_answer(newrma_outbox_t *outbox, newrma_receive_t *receive)
{
    const frame_t *express = express_of(outbox->ring);
    uint64_t stamp = atomic_load_explicit(&express->stamp, memory_order_acquire);
    if (ANSWERED == stamp) {
        receive_express(express, receive);
    }
    return ANSWERED == stamp || VACANT == stamp;
}

NEWRMA_INLINE bool has_question(const newrma_inbox_t *inbox, newrma_ring_t *ring, uint64_t position)
{
    return inbox->salt + position + 1
           == atomic_load_explicit(&express_of(ring)->stamp, memory_order_acquire);
}

NEWRMA_INLINE bool has_frame(const newrma_inbox_t *inbox, newrma_ring_t *ring, uint64_t position)
{
    return inbox->salt + position
           == atomic_load_explicit(&frame_at(inbox, ring, position)->stamp, memory_order_acquire);
}

static void answer_question(newrma_ring_t *ring, newrma_receive_t *receive)
{
    answerable = ring;
    receive_express(express_of(ring), receive);
    if (NULL != answerable) {
        answerable = NULL;
        publish(express_of(ring), VACANT);
    }
}

/* Parsing would ask the sender's core for one line after another. */
NEWRMA_INLINE void prefetch_frame(const frame_t *frame, size_t size)
{
    size_t end = newrma_min(size, PREFETCHED_BYTES);
    for (size_t at = NEWRMA_CACHE_LINE; at < end; at += NEWRMA_CACHE_LINE) {
        __builtin_prefetch((const char *) frame + at);
    }
}

NEWRMA_INLINE int poll_ring(const newrma_inbox_t *inbox, newrma_ring_t *ring,
                            newrma_receive_t *receive)
{
    uint64_t position = NEWRMA_PEEK(&ring->consumed);
    for (int frames = 0; frames < FRAMES_PER_POLL; frames++) {
        /* In this order: a question at this position was asked before the frame was sent. */
        bool is_sent = has_frame(inbox, ring, position);
        if (has_question(inbox, ring, position)) {
            answer_question(ring, receive);
            return frames + 1;
        }
        if (!is_sent) {
            return frames;
        }
        frame_t *frame = frame_at(inbox, ring, position);
        size_t head_length = frame->head_length;
        size_t body_length = frame->body_length;
        size_t size = frame_size(head_length, body_length);
        if (0 == head_length || size > room_to_end(inbox, position)) {
            size = room_to_end(inbox, position);
        } else {
            prefetch_frame(frame, size);
            receive(frame->head, head_length,
                    (char *) frame + body_offset(head_length, body_length), body_length);
        }
        position += size;
        /* Orders our reads of the frame before the sender writes over it. */
        atomic_store_explicit(&ring->consumed, position, memory_order_release);
        /* The sender's prefetcher has the next line. Whoever waits should not wait for that. */
        if (NEWRMA_CACHE_LINE == size) {
            __builtin_prefetch(frame_at(inbox, ring, position));
            return frames + 1;
        }
    }
    return FRAMES_PER_POLL;
}

bool newrma_inbox_has_mail(newrma_inbox_t *inbox)
{
    for (uint32_t i = 0, rings = inbox->in_use; i < rings; i++) {
        uint64_t position = NEWRMA_PEEK(&inbox->rings[i].consumed);
        if (has_frame(inbox, &inbox->rings[i], position)
            || has_question(inbox, &inbox->rings[i], position)) {
            return true;
        }
    }
    return false;
}

int newrma_inbox_poll(newrma_inbox_t *inbox, newrma_receive_t *receive)
{
    int frames = 0;
    for (uint32_t i = 0, rings = inbox->in_use; i < rings; i++) {
        frames += poll_ring(inbox, &inbox->rings[i], receive);
    }
    return frames;
}
