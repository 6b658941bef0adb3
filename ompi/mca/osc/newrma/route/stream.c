#include "route/stream.h"

#include "exec/copy.h"
#include "link/helper.h"
#include "route/batch.h"
#include "route/pending.h"
#include "window/progress.h"

/* The most that a record takes besides its index and operand, padding included. */
#define RECORD_OVERHEAD (sizeof(newrma_record_t) + sizeof(newrma_series_t) + 16)
/* A batch with less room is full: this holds a record of any one element. */
#define LEAST_ROOM 256
/* A long get needs no buffers, only a descriptor for each of its messages. */
#define LONG_GET_BYTES_PER_CHARGE 32
#define LONGEST_GET ((size_t) 32 << 20)

NEWRMA_INLINE char *reserve(newrma_message_t *batch, size_t bytes)
{
    char *start = batch->buffer + batch->body_length;
    batch->body_length += (uint32_t) newrma_padded(bytes);
    return start;
}

NEWRMA_INLINE void write_record(newrma_message_t *batch, newrma_action_t action, unsigned kind,
                                uintptr_t offset, size_t length)
{
    newrma_record_t record = newrma_record(action, kind, offset, length);
    memcpy(reserve(batch, sizeof record), &record, sizeof record);
}

static void write_span(newrma_message_t *batch, newrma_action_t action, const newrma_span_t *span)
{
    if (1 == span->count) {
        write_record(batch, action, NEWRMA_RECORD_BLOCK, newrma_span_block(span, 0), span->length);
        return;
    }
    write_record(batch, action, NULL == span->index ? NEWRMA_RECORD_STRIDED : NEWRMA_RECORD_INDEXED,
                 span->start, span->length);
    newrma_series_t series = {span->count, span->stride};
    memcpy(reserve(batch, sizeof series), &series, sizeof series);
    if (NULL != span->index) {
        size_t bytes = span->count * sizeof *span->index;
        memcpy(reserve(batch, bytes), span->index, bytes);
    }
}

NEWRMA_INLINE void note_fetch(newrma_channel_t *channel, size_t bytes, bool is_long_get)
{
    channel->reply_bytes += bytes;
    channel->reply_charge +=
        sizeof(newrma_fetch_t) + (is_long_get ? bytes / LONG_GET_BYTES_PER_CHARGE : bytes);
    channel->batch_has_long_get |= is_long_get;
}

/* An open batch always has LEAST_ROOM. */
NEWRMA_INLINE void send_if_full(newrma_channel_t *channel)
{
    const newrma_endpoint_t *endpoint = channel->peer->endpoint;
    if (NEWRMA_UNLIKELY(channel->batch->body_length + LEAST_ROOM > endpoint->batch_bytes
                        || channel->reply_bytes >= endpoint->batch_bytes)) {
        newrma_batch_send(channel, NEWRMA_SIGNAL_NONE, false);
        newrma_engine_poll_as_application();
    }
}

static size_t whole_elements(const newrma_operation_t *operation, size_t limit, size_t left)
{
    return left <= limit ? left : limit - limit % newrma_element_size(operation->action);
}

/* How many of the target's next bytes one record in the open batch can cover. */
static size_t record_limit(const newrma_channel_t *channel, const newrma_operation_t *operation,
                           size_t left)
{
    size_t max_body = channel->peer->endpoint->max_body;
    size_t room = max_body - channel->batch->body_length - RECORD_OVERHEAD;
    bool has_operand = NEWRMA_NO_OP != newrma_op(operation->action);
    size_t limit = newrma_min(has_operand ? room : max_body,
                              newrma_endpoint_piece(channel->peer->endpoint, operation->bytes));
    const newrma_span_t *shape = newrma_cursor_shape(&operation->target);
    if (NULL != shape && NULL != shape->index) {
        size_t blocks = room / (sizeof *shape->index + (has_operand ? shape->length : 0));
        limit = newrma_min(limit, newrma_max(blocks, 1) * shape->length);
    }
    return whole_elements(operation, limit, left);
}

/* Adds one record to the open batch, and returns the target bytes that it covers. */
static size_t append(newrma_channel_t *channel, newrma_operation_t *operation, size_t left)
{
    newrma_action_t action = operation->action;
    size_t run = newrma_cursor_run(&operation->target, newrma_min(left, LONGEST_GET));
    newrma_span_t span = newrma_cursor_take(
        &operation->target,
        newrma_is_long_get(action, run) ? run : record_limit(channel, operation, left));
    write_span(channel->batch, action, &span);
    size_t bytes = newrma_span_bytes(&span);
    size_t operand_bytes = newrma_action_operand_bytes(action, bytes);
    if (operand_bytes > 0) {
        newrma_cursor_read(&operation->operand, reserve(channel->batch, operand_bytes),
                           operand_bytes);
    }
    if (newrma_fetches(action)) {
        note_fetch(channel, bytes, 1 == span.count && newrma_is_long_get(action, bytes));
    }
    return bytes;
}

/* How many of the next bytes are better sent from where they lie than copied into a batch. */
static size_t borrowable(const newrma_channel_t *channel, const newrma_operation_t *operation,
                         size_t left)
{
    const newrma_endpoint_t *endpoint = channel->peer->endpoint;
    if (NEWRMA_NO_OP == newrma_op(operation->action)) {
        return 0;
    }
    size_t run =
        newrma_cursor_run(&operation->operand, newrma_cursor_run(&operation->target, left));
    return run <= endpoint->batch_bytes
               ? 0
               : whole_elements(operation, newrma_endpoint_piece(endpoint, operation->bytes), run);
}

static void send_borrowed(newrma_channel_t *channel, newrma_operation_t *operation, size_t bytes,
                          size_t *unsent)
{
    newrma_message_t *message = newrma_channel_message(false);
    newrma_message_add_to_head(
        message, newrma_record(operation->action, NEWRMA_RECORD_BLOCK,
                               newrma_cursor_take_run(&operation->target, bytes), bytes));
    message->body = (const void *) newrma_cursor_take_run(&operation->operand, bytes);
    message->body_length = (uint32_t) bytes;
    message->unsent = unsent;
    if (newrma_fetches(operation->action)) {
        note_fetch(channel, bytes, false);
    }
    newrma_batch_send_message(channel, message);
}

/* Replies are matched by order alone, so one operation's records must not mix with another's. */
static void await_turn(newrma_channel_t *channel)
{
    for (unsigned turns = 0; channel->is_busy;) {
        newrma_wait_turn_locked(&turns);
    }
}

static NEWRMA_NOINLINE int issue_in_pieces(newrma_channel_t *channel, newrma_operation_t *operation)
{
    await_turn(channel);
    channel->is_busy = true;
    newrma_mark_pending(channel->peer);
    if (newrma_fetches(operation->action)) {
        newrma_batch_expect(channel, operation);
    }
    int error = MPI_SUCCESS;
    size_t unsent = 0;
    for (size_t left = operation->bytes; left > 0 && MPI_SUCCESS == error;) {
        size_t bytes = borrowable(channel, operation, left);
        if (bytes > 0 && NULL != channel->batch) {
            newrma_batch_send(channel, NEWRMA_SIGNAL_NONE, false);
        }
        if (NULL == channel->batch) {
            error = bytes > 0 ? newrma_batch_await_credit(channel) : newrma_batch_open(channel);
        }
        if (MPI_SUCCESS != error) {
            newrma_batch_abandon(channel, error);
        } else if (bytes > 0) {
            send_borrowed(channel, operation, bytes, &unsent);
        } else {
            bytes = append(channel, operation, left);
            send_if_full(channel);
        }
        left -= bytes;
    }
    channel->is_busy = false;
    for (unsigned turns = 0; unsent > 0;) {
        newrma_wait_turn_locked(&turns);
    }
    return error;
}

/* Afterwards a batch is open, and no operation is half way through. */
NEWRMA_INLINE int make_room(newrma_channel_t *channel)
{
    int error = MPI_SUCCESS;
    while (MPI_SUCCESS == error && NEWRMA_UNLIKELY(NULL == channel->batch || channel->is_busy)) {
        await_turn(channel);
        error = NULL == channel->batch ? newrma_batch_await_credit(channel) : error;
        if (MPI_SUCCESS == error && !channel->is_busy) {
            error = newrma_batch_open(channel);
        }
    }
    return error;
}

/* For a small operation whose target and operand are dense. */
NEWRMA_INLINE int issue_whole(newrma_channel_t *channel, newrma_operation_t *operation,
                              newrma_record_kind_t kind)
{
    int error = make_room(channel);
    if (MPI_SUCCESS != error) {
        return error;
    }
    newrma_action_t action = operation->action;
    size_t operand_bytes = newrma_action_operand_bytes(action, operation->bytes);
    write_record(channel->batch, action, kind, operation->target.at, operation->bytes);
    if (operand_bytes > 0) {
        newrma_copy(reserve(channel->batch, operand_bytes), (const void *) operation->operand.at,
                    operand_bytes);
    }
    if (newrma_fetches(action)) {
        newrma_batch_expect(channel, operation);
        note_fetch(channel, operation->bytes, false);
    }
    send_if_full(channel);
    return MPI_SUCCESS;
}

int newrma_stream_issue(newrma_peer_t *peer, newrma_operation_t *operation)
{
    newrma_channel_t *channel = newrma_channel(peer);
    bool is_first = NULL == channel->batch && channel->acked == channel->charged;
    bool is_small = operation->bytes <= LEAST_ROOM - RECORD_OVERHEAD
                    && newrma_cursor_is_dense(&operation->target)
                    && newrma_cursor_is_dense(&operation->operand);
    int error = is_small ? issue_whole(channel, operation, NEWRMA_RECORD_BLOCK)
                         : issue_in_pieces(channel, operation);
    /* With no thread to send it later, a lone operation must not wait for company. */
    if (is_first && !newrma_helper_is_running() && NULL != channel->batch) {
        newrma_batch_send(channel, NEWRMA_SIGNAL_NONE, true);
    }
    return error;
}

int newrma_stream_ask_description(newrma_peer_t *peer, uintptr_t offset, void *answer, size_t bytes)
{
    newrma_operation_t question;
    newrma_operation_init_dense(&question, newrma_action(NEWRMA_NO_OP, NEWRMA_OPAQUE1, true),
                                offset, bytes, NULL, answer);
    return issue_whole(newrma_channel(peer), &question, NEWRMA_RECORD_DESCRIBE);
}

void newrma_stream_defer_lock(newrma_peer_t *peer, newrma_lock_mode_t mode)
{
    newrma_channel_t *channel = newrma_channel(peer);
    channel->lock_to_ask = (uint8_t) mode;
    channel->is_locked = true;
    channel->lock_number++;
    newrma_mark_pending(peer);
}

bool newrma_stream_seek_grant(newrma_peer_t *peer)
{
    newrma_channel_t *channel = newrma_channel(peer);
    if (NEWRMA_UNLOCKED != channel->lock_to_ask) {
        newrma_batch_send(channel, NEWRMA_SIGNAL_NONE, true);
    }
    return channel->acked >= channel->locked_at;
}

void newrma_stream_await(newrma_peer_t *peer, uint64_t position)
{
    const newrma_channel_t *channel = peer->channel;
    if (channel->acked >= position) {
        return;
    }
    newrma_count(&peer->window->counters.round_trips, 1);
    for (unsigned turns = 0; channel->acked < position;) {
        newrma_wait_turn_locked(&turns);
    }
}

uint64_t newrma_stream_start_flush(newrma_peer_t *peer, bool locally)
{
    newrma_channel_t *channel = peer->channel;
    if (locally ? 0 != channel->reply_charge
                : NULL != channel->batch || NEWRMA_UNLOCKED != channel->lock_to_ask
                      || channel->asked < channel->charged) {
        newrma_batch_send(channel, NEWRMA_SIGNAL_NONE, true);
    }
    return locally ? channel->fetched_at : channel->charged;
}

void newrma_stream_signal(newrma_peer_t *peer, unsigned signal, bool acknowledged)
{
    newrma_channel_t *channel = newrma_channel(peer);
    /* A long get's reply is read from the window as it leaves, so the epoch must outlast that. */
    if (channel->batch_has_long_get) {
        newrma_batch_send(channel, NEWRMA_SIGNAL_NONE, true);
    }
    newrma_stream_await(peer, channel->borrowed_at);
    channel->is_locked = channel->is_locked && NEWRMA_SIGNAL_UNLOCK != signal;
    newrma_batch_send(channel, signal, acknowledged);
}
