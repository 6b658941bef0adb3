/*
 * Invariant: no record touches memory before its whole span is known to lie in the window, whatever
 * its bytes are. This runs in the progress thread too, so it calls nothing in Open MPI.
 */
#include "route/serve.h"

#include "exec/execute.h"
#include "route/keys.h"

static void send_reply(newrma_channel_t *channel)
{
    newrma_message_t *reply =
        NULL == channel->reply ? newrma_channel_message(false) : channel->reply;
    newrma_head_t head = {.kind = NEWRMA_REPLY,
                          .position = channel->served,
                          .flags = channel->has_refused ? NEWRMA_REFUSED : 0};
    channel->reply = NULL;
    channel->has_refused = false;
    newrma_channel_send(channel, reply, head);
}

/* The last reply stays unsent, so that it can carry the acknowledgement. */
static newrma_message_t *next_reply(newrma_channel_t *channel, bool with_buffer)
{
    if (NULL != channel->reply) {
        send_reply(channel);
    }
    channel->reply = newrma_channel_message(with_buffer);
    return channel->reply;
}

NEWRMA_INLINE char *reply_room(newrma_channel_t *channel, size_t bytes)
{
    newrma_message_t *reply = channel->reply;
    if (NULL == reply || !reply->has_buffer
        || reply->body_length + bytes > channel->peer->endpoint->max_body) {
        reply = next_reply(channel, true);
    }
    reply->body_length += (uint32_t) bytes;
    return reply->buffer + reply->body_length - bytes;
}

static void reply_in_place(newrma_channel_t *channel, uintptr_t start, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += channel->reply->body_length) {
        newrma_message_t *reply = next_reply(channel, false);
        reply->body = (const void *) (start + done);
        reply->body_length = (uint32_t) newrma_min(
            bytes - done, newrma_endpoint_piece(channel->peer->endpoint, bytes));
    }
}

static NEWRMA_COLD void refuse(newrma_channel_t *channel, newrma_action_t action, size_t bytes)
{
    if (newrma_fetches(action)) {
        newrma_message_add_to_head(
            next_reply(channel, false),
            (newrma_record_t){.kind = NEWRMA_RECORD_MISSING, .length = (uint32_t) bytes});
    } else {
        channel->has_refused = true;
    }
}

NEWRMA_INLINE bool lies_in_window(const newrma_window_t *window, const newrma_span_t *span)
{
    if (MPI_WIN_FLAVOR_DYNAMIC == window->flavor) {
        return newrma_regions_cover(&window->regions, NEWRMA_SPAN_ARGUMENT(*span));
    }
    if (1 == span->count) {
        return newrma_fits(newrma_span_block(span, 0), span->length, window->common_shape.size);
    }
    uintptr_t start;
    size_t size;
    return newrma_span_hull(NEWRMA_SPAN_ARGUMENT(*span), &start, &size)
           && newrma_fits(start, size, window->common_shape.size);
}

NEWRMA_INLINE void serve_access(newrma_channel_t *channel, const newrma_target_t *target,
                                const newrma_parsed_t *record)
{
    const newrma_span_t *span = &record->span;
    bool in_place = 1 == span->count && newrma_is_long_get(record->action, record->bytes);
    if ((!in_place && record->bytes > channel->peer->endpoint->max_body)
        || !lies_in_window(channel->peer->window, span)) {
        refuse(channel, record->action, record->bytes);
        return;
    }
    if (in_place) {
        reply_in_place(channel, target->base + newrma_span_block(span, 0), record->bytes);
        return;
    }
    char *fetched = newrma_fetches(record->action) ? reply_room(channel, record->bytes) : NULL;
    if (1 == span->count) {
        newrma_execute_dense(*target, record->action, newrma_span_block(span, 0), record->bytes,
                             record->operand, fetched);
        return;
    }
    newrma_execute_span(target, record->action, NEWRMA_SPAN_ARGUMENT(*span), record->operand,
                        fetched);
}

static NEWRMA_COLD void serve_keys(newrma_channel_t *channel, newrma_parsed_t record)
{
    newrma_description_t description;
    if (newrma_fetches(record.action) && sizeof description == record.bytes) {
        newrma_keys_describe(channel->peer, record.span.start, &description);
        memcpy(reply_room(channel, sizeof description), &description, sizeof description);
    } else {
        refuse(channel, record.action, record.bytes);
    }
}

static void serve_records(newrma_channel_t *channel, newrma_reader_t *records,
                          newrma_reader_t *operands)
{
    newrma_window_t *window = channel->peer->window;
    newrma_target_t target = {(uintptr_t) window->memory, &window->control->gate,
                              window->neighbour_number + NEWRMA_VISITOR(NEWRMA_SHARDS / 2)};
    while (records->left > 0) {
        newrma_parsed_t record;
        if (NEWRMA_UNLIKELY(!newrma_parse_record(records, operands, &record))) {
            channel->has_refused = true;
            return;
        }
        if (NEWRMA_LIKELY(record.kind <= NEWRMA_RECORD_INDEXED)) {
            serve_access(channel, &target, &record);
        } else {
            serve_keys(channel, record);
        }
    }
}

/* Each of these updates also orders the records before whoever sees the signal. */
static void serve_signal(newrma_channel_t *channel, unsigned signal)
{
    newrma_window_t *window = channel->peer->window;
    if (NEWRMA_SIGNAL_UNLOCK == signal && NEWRMA_UNLOCKED != channel->held_lock) {
        newrma_lock_release(&window->control->lock, channel->held_lock);
        channel->held_lock = NEWRMA_UNLOCKED;
    } else if (NEWRMA_SIGNAL_COMPLETE == signal) {
        window->control->completes++;
    } else if (signal - NEWRMA_SIGNAL_BARRIER < NEWRMA_RANK_BITS) {
        window->barrier.heard[signal - NEWRMA_SIGNAL_BARRIER]++;
    }
}

void newrma_serve(newrma_channel_t *channel, const newrma_head_t *head, newrma_reader_t extra,
                  newrma_reader_t body)
{
    serve_records(channel, extra.left > 0 ? &extra : &body, &body);
    channel->served = head->position;
    if (NEWRMA_SIGNAL_NONE != head->signal) {
        serve_signal(channel, head->signal);
    }
    if (0 != (head->flags & NEWRMA_WANTS_REPLY) || NULL != channel->reply) {
        send_reply(channel);
    }
}
