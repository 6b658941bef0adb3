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
/* With more, shorter rings keep down the memory of a node whose ranks all stream to each other. */
#define MANY_SENDERS 48

typedef struct {
    _Atomic uint64_t stamp;
    uint32_t head_length; /* 0: the stream continues at the start of the ring */
    uint32_t body_length;
    char head[];
} frame_t;

/* A small body shares the first cache line, and a large one starts its own. */
NEWRMA_INLINE size_t body_offset(size_t head_length, size_t body_length)
{
    return body_length < ALIGNED_BODY ? sizeof(frame_t) + head_length : NEWRMA_CACHE_LINE;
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

NEWRMA_INLINE void publish(newrma_outbox_t *outbox, frame_t *frame, size_t size)
{
    /* Orders the frame's contents before its stamp. */
    atomic_store_explicit(&frame->stamp, outbox->inbox->salt + outbox->written,
                          memory_order_release);
    outbox->written += size;
}

bool newrma_outbox_try_send(newrma_outbox_t *outbox, const newrma_message_t *message)
{
    newrma_inbox_t *inbox = outbox->inbox;
    if (NEWRMA_UNLIKELY(NULL == outbox->ring)) {
        outbox->ring = &inbox->rings[inbox->in_use++];
    }
    size_t size = frame_size(message->head_length, message->body_length);
    size_t skipped =
        size > room_to_end(inbox, outbox->written) ? room_to_end(inbox, outbox->written) : 0;
    uint64_t end = outbox->written + skipped + size;
    if (end - outbox->consumed > inbox->ring_bytes) {
        outbox->consumed = atomic_load_explicit(&outbox->ring->consumed, memory_order_acquire);
        if (end - outbox->consumed > inbox->ring_bytes) {
            return false;
        }
    }
    frame_t *frame = frame_at(inbox, outbox->ring, outbox->written);
    if (0 != skipped) {
        frame->head_length = 0;
        publish(outbox, frame, skipped);
        frame = frame_at(inbox, outbox->ring, outbox->written);
    }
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
    publish(outbox, frame, size);
    /* Orders the frame before the look at the sleeper. */
    newrma_full_fence();
    newrma_doorbell_ring(inbox, outbox->doorbell);
    return true;
}

NEWRMA_INLINE int poll_ring(const newrma_inbox_t *inbox, newrma_ring_t *ring,
                            newrma_receive_t *receive)
{
    uint64_t position = NEWRMA_PEEK(&ring->consumed);
    int frames = 0;
    for (; frames < FRAMES_PER_POLL; frames++) {
        frame_t *frame = frame_at(inbox, ring, position);
        if (inbox->salt + position != atomic_load_explicit(&frame->stamp, memory_order_acquire)) {
            break;
        }
        size_t head_length = frame->head_length;
        size_t body_length = frame->body_length;
        size_t size = frame_size(head_length, body_length);
        if (0 == head_length || size > room_to_end(inbox, position)) {
            size = room_to_end(inbox, position);
        } else {
            receive(frame->head, head_length,
                    (char *) frame + body_offset(head_length, body_length), body_length);
        }
        position += size;
        /* Orders our reads of the frame before the sender writes over it. */
        atomic_store_explicit(&ring->consumed, position, memory_order_release);
        /* The sender's prefetcher has taken the next line. Whoever waits should not wait for that.
         */
        if (body_length < ALIGNED_BODY) {
            __builtin_prefetch(frame_at(inbox, ring, position));
            return frames + 1;
        }
    }
    return frames;
}

bool newrma_inbox_has_mail(newrma_inbox_t *inbox)
{
    for (uint32_t i = 0, rings = inbox->in_use; i < rings; i++) {
        uint64_t position = NEWRMA_PEEK(&inbox->rings[i].consumed);
        if (inbox->salt + position
            == NEWRMA_PEEK(&frame_at(inbox, &inbox->rings[i], position)->stamp)) {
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
