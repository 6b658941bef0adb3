#include "route/batch.h"

#include "base/system.h"
#include "compat/report.h"
#include "route/pending.h"
#include "window/progress.h"
#include "window/settings.h"

/* Enough in flight to keep one link busy. */
#define CHANNEL_CREDIT ((size_t) 4 << 20)
/* What a target may have to keep until it opens an epoch. */
#define EARLY_CREDIT NEWRMA_BUFFER_BYTES
/* What a message costs in bookkeeping at either end, however small it is. */
#define MESSAGE_CHARGE 512
#define FIRST_FETCH_CAPACITY 8

_Atomic size_t newrma_filling_batches;

static TAILQ_HEAD(, newrma_channel) filling = TAILQ_HEAD_INITIALIZER(filling);
static size_t in_flight; /* the unacknowledged charge of all channels */

/* Half of the limit is for batches in flight, and half for those being filled. */
static size_t process_credit(void)
{
    return newrma_settings.buffer_limit / 2;
}

int newrma_report_broken_link(int rank, const newrma_endpoint_t *endpoint)
{
    return NEWRMA_ERROR(MPI_ERR_OTHER, "the connection to rank %d is broken: %s", rank,
                        endpoint->failure);
}

/* The flags that make the next batch wait for its target's post or fence. */
NEWRMA_INLINE uint8_t take_openings(newrma_channel_t *channel)
{
    const newrma_barrier_t *barrier = &channel->peer->window->barrier;
    uint8_t flags = channel->awaits_post ? NEWRMA_AFTER_POST : 0;
    channel->awaits_post = false;
    if (NEWRMA_PEEK(&barrier->is_skipped) && channel->last_skip != barrier->skips) {
        channel->last_skip = barrier->skips;
        flags |= newrma_after_fence(barrier->skips);
    }
    return flags;
}

static void dispatch(newrma_channel_t *channel, newrma_message_t *message, unsigned signal,
                     bool wants_reply)
{
    newrma_peer_t *peer = channel->peer;
    newrma_head_t head = {
        .kind = NEWRMA_REQUEST, .lock = channel->lock_to_ask, .signal = (uint8_t) signal};
    bool locks = NEWRMA_UNLOCKED != head.lock;
    bool fetches = 0 != channel->reply_charge;
    if (wants_reply || locks || 0 != message->body_length || channel->awaits_post) {
        size_t charge = MESSAGE_CHARGE + message->body_length + channel->reply_charge;
        channel->charged += charge;
        in_flight += charge;
        newrma_mark_pending(peer);
        head.flags = take_openings(channel);
        channel->early_at = 0 != head.flags ? channel->charged : channel->early_at;
        size_t unasked = channel->early_at > channel->asked ? EARLY_CREDIT / 2 : CHANNEL_CREDIT / 4;
        wants_reply = wants_reply || locks || fetches || in_flight > process_credit() / 2
                      || channel->charged - channel->asked > unasked;
    }
    channel->asked = wants_reply ? channel->charged : channel->asked;
    channel->locked_at = locks ? channel->charged : channel->locked_at;
    channel->fetched_at = fetches ? channel->charged : channel->fetched_at;
    channel->borrowed_at = channel->batch_has_long_get ? channel->charged : channel->borrowed_at;
    channel->lock_to_ask = NEWRMA_UNLOCKED;
    channel->reply_charge = channel->reply_bytes = 0;
    channel->batch_has_long_get = false;

    head.position = (uint32_t) channel->charged;
    head.flags |= wants_reply ? NEWRMA_WANTS_REPLY : 0;
    message->is_question = wants_reply;
    newrma_count_batch(peer);
    newrma_channel_send(channel, message, head);
    if (NEWRMA_UNLIKELY(NULL != NEWRMA_PEEK(&peer->endpoint->failure))) {
        newrma_batch_abandon(channel, newrma_report_broken_link(peer->rank, peer->endpoint));
    }
}

static newrma_message_t *take_batch(newrma_channel_t *channel)
{
    newrma_message_t *batch = channel->batch;
    channel->batch = NULL;
    TAILQ_REMOVE(&filling, channel, among_filling);
    NEWRMA_POKE(&newrma_filling_batches, NEWRMA_PEEK(&newrma_filling_batches) - 1);
    newrma_engine_remove_chore();
    return batch;
}

void newrma_batch_send(newrma_channel_t *channel, unsigned signal, bool wants_reply)
{
    dispatch(channel, NULL == channel->batch ? newrma_channel_message(false) : take_batch(channel),
             signal, wants_reply);
}

void newrma_batch_send_message(newrma_channel_t *channel, newrma_message_t *message)
{
    dispatch(channel, message, NEWRMA_SIGNAL_NONE, false);
}

int newrma_batches_send_all(void)
{
    int sent = 0;
    for (; !TAILQ_EMPTY(&filling); sent++) {
        newrma_batch_send(TAILQ_FIRST(&filling), NEWRMA_SIGNAL_NONE, true);
    }
    return sent;
}

/* A channel with nothing in flight always has credit, so no peer can hold up another. A target
 * has to keep what comes before it grants a lock, so that is one batch at most. */
static bool has_credit(const newrma_channel_t *channel)
{
    size_t own = channel->charged - channel->acked;
    return 0 == own
           || (own < (channel->acked >= channel->early_at ? CHANNEL_CREDIT : EARLY_CREDIT)
               && in_flight < process_credit() && channel->acked >= channel->locked_at);
}

int newrma_batch_await_credit(newrma_channel_t *channel)
{
    for (unsigned turns = 0; !has_credit(channel); newrma_wait_turn_locked(&turns)) {
        if (channel->asked <= channel->acked) {
            newrma_batch_send(channel, NEWRMA_SIGNAL_NONE, true);
        }
    }
    return NULL == NEWRMA_PEEK(&channel->peer->endpoint->failure)
               ? MPI_SUCCESS
               : newrma_report_broken_link(channel->peer->rank, channel->peer->endpoint);
}

int newrma_batch_open(newrma_channel_t *channel)
{
    int error = newrma_batch_await_credit(channel);
    if (MPI_SUCCESS != error || NULL != channel->batch) {
        return error;
    }
    size_t count = NEWRMA_PEEK(&newrma_filling_batches);
    if (count > 0 && (count + 1) * NEWRMA_BUFFER_BYTES > process_credit()) {
        newrma_batch_send(TAILQ_FIRST(&filling), NEWRMA_SIGNAL_NONE, false);
    }
    channel->batch = newrma_channel_message(true);
    TAILQ_INSERT_TAIL(&filling, channel, among_filling);
    NEWRMA_POKE(&newrma_filling_batches, NEWRMA_PEEK(&newrma_filling_batches) + 1);
    newrma_engine_add_chore();
    newrma_mark_pending(channel->peer);
    return MPI_SUCCESS;
}

static newrma_fetch_t *fetch_at(const newrma_channel_t *channel, size_t number)
{
    return &channel->fetches[(channel->first_fetch + number) & (channel->fetch_capacity - 1)];
}

static NEWRMA_COLD void grow_fetches(newrma_channel_t *channel)
{
    size_t capacity = newrma_max(2 * channel->fetch_capacity, FIRST_FETCH_CAPACITY);
    newrma_fetch_t *fetches = newrma_allocated(calloc(capacity, sizeof *fetches));
    for (size_t i = 0; i < channel->fetch_count; i++) {
        fetches[i] = *fetch_at(channel, i);
    }
    free(channel->fetches);
    channel->fetches = fetches;
    channel->fetch_capacity = capacity;
    channel->first_fetch = 0;
}

NEWRMA_INLINE bool may_land_in_window(const newrma_window_t *window,
                                      const newrma_operation_t *operation)
{
    uintptr_t start = (uintptr_t) window->memory;
    return !newrma_cursor_is_dense(&operation->result)
           || (operation->result.at < start + window->common_shape.size
               && start < operation->result.at + operation->bytes);
}

void newrma_batch_expect(newrma_channel_t *channel, newrma_operation_t *operation)
{
    if (channel->fetch_count == channel->fetch_capacity) {
        grow_fetches(channel);
    }
    newrma_fetch_t *fetch = fetch_at(channel, channel->fetch_count++);
    newrma_cursor_init_dense(&fetch->result, operation->result.at);
    if (!newrma_cursor_is_dense(&operation->result)) {
        fetch->result = operation->result;
        fetch->result.layout = newrma_layout_retain(operation->result.layout);
    }
    channel->peer->window->barrier.fetches_inward |=
        may_land_in_window(channel->peer->window, operation);
    fetch->left = operation->bytes;
    fetch->copier = newrma_action_copier(operation->action);
    fetch->error = MPI_SUCCESS;
    fetch->request = NULL;
    if (NULL != operation->request) {
        fetch->request = newrma_request_new(channel->peer->window->win);
        *operation->request = &fetch->request->super;
    }
    newrma_add_unfinished(channel->peer, 1);
}

static void finish_fetch(newrma_channel_t *channel, newrma_fetch_t *fetch)
{
    if (!newrma_cursor_is_dense(&fetch->result)) {
        newrma_layout_release(fetch->result.layout);
    }
    if (NULL != fetch->request) {
        newrma_request_finish(fetch->request, fetch->error);
    } else if (MPI_SUCCESS != fetch->error) {
        newrma_defer_error(channel->peer, fetch->error);
    }
    channel->first_fetch++;
    channel->fetch_count--;
    newrma_add_unfinished(channel->peer, -1);
}

/* Hands bytes to the oldest fetches; or, with no data, passes over them with an error. */
NEWRMA_INLINE void deliver(newrma_channel_t *channel, const char *data, size_t bytes, int error)
{
    while (bytes > 0 && channel->fetch_count > 0) {
        newrma_fetch_t *fetch = fetch_at(channel, 0);
        size_t piece = newrma_min(bytes, fetch->left);
        if (NULL == data) {
            newrma_cursor_skip(&fetch->result, piece);
            fetch->error = error;
        } else {
            newrma_cursor_write(&fetch->result, data, piece, fetch->copier);
            data += piece;
        }
        bytes -= piece;
        fetch->left -= piece;
        if (0 == fetch->left) {
            finish_fetch(channel, fetch);
        }
    }
}

static void acknowledge(newrma_channel_t *channel, size_t charge)
{
    channel->acked += charge;
    in_flight -= charge;
}

static NEWRMA_COLD int report_refusal(const newrma_peer_t *peer)
{
    return NEWRMA_ERROR(MPI_ERR_RMA_RANGE, "rank %d refused an access to memory that %s",
                        peer->rank,
                        MPI_WIN_FLAVOR_DYNAMIC == peer->window->flavor ? "it has not attached"
                                                                       : "is not in its window");
}

void newrma_batch_receive_reply(newrma_channel_t *channel, const newrma_head_t *head,
                                newrma_reader_t extra, newrma_reader_t body)
{
    newrma_record_t missing;
    if (NEWRMA_UNLIKELY(sizeof missing == extra.left)) {
        memcpy(&missing, extra.at, sizeof missing);
        deliver(channel, NULL, missing.length, report_refusal(channel->peer));
    } else if (body.left > 0) {
        deliver(channel, body.at, body.left, MPI_SUCCESS);
    }
    if (NEWRMA_UNLIKELY(0 != (head->flags & NEWRMA_REFUSED))) {
        newrma_defer_error(channel->peer, report_refusal(channel->peer));
    }
    uint32_t charge = head->position - (uint32_t) channel->acked;
    if (charge <= channel->charged - channel->acked) {
        acknowledge(channel, charge);
    }
}

void newrma_batch_abandon(newrma_channel_t *channel, int error)
{
    if (NULL != channel->batch) {
        newrma_message_free(take_batch(channel));
    }
    channel->lock_to_ask = NEWRMA_UNLOCKED;
    channel->reply_charge = 0;
    deliver(channel, NULL, SIZE_MAX, error);
    acknowledge(channel, channel->charged - channel->acked);
    channel->asked = channel->charged;
    newrma_defer_error(channel->peer, error);
}
