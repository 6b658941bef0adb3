/*
 * Invariant: a channel's requests are served in sequence, and so are its replies. A request that
 * waits for a lock, a post or a fence holds up only the requests behind it: no reply, and no other
 * window.
 */
#include "route/receive.h"

#include "base/system.h"
#include "route/batch.h"
#include "route/notice.h"
#include "route/serve.h"

static TAILQ_HEAD(, newrma_channel) claiming = TAILQ_HEAD_INITIALIZER(claiming);

static void stop_claiming(newrma_channel_t *channel)
{
    if (channel->is_claiming) {
        channel->is_claiming = false;
        TAILQ_REMOVE(&claiming, channel, among_claiming);
        channel->peer->window->control->remote_waiters--;
        newrma_engine_remove_chore();
    }
}

static bool claim(newrma_channel_t *channel, uint8_t mode)
{
    newrma_control_t *control = channel->peer->window->control;
    if (!channel->is_claiming) {
        channel->claim = (newrma_claim_t){.mode = mode};
    }
    if (newrma_lock_claim(&control->lock, &channel->claim)) {
        stop_claiming(channel);
        channel->held_lock = mode;
        return true;
    }
    if (!channel->is_claiming) {
        channel->is_claiming = true;
        TAILQ_INSERT_TAIL(&claiming, channel, among_claiming);
        /* Sequential consistency: a releaser sees this and rings, or the retry sees its release. */
        control->remote_waiters++;
        newrma_engine_add_chore();
    }
    return false;
}

static NEWRMA_NOINLINE bool may_start(newrma_channel_t *channel, const newrma_head_t *head)
{
    newrma_window_t *window = channel->peer->window;
    if (0 != (head->flags & newrma_after_fence(window->barrier.skips + 1))) {
        if (!channel->is_early) {
            channel->is_early = true;
            SLIST_INSERT_HEAD(&window->early, channel, among_early);
        }
        return false;
    }
    bool needs_post = 0 != (head->flags & NEWRMA_AFTER_POST);
    if ((needs_post && 0 == channel->unused_posts)
        || (NEWRMA_UNLOCKED != head->lock && !claim(channel, head->lock))) {
        return false;
    }
    channel->unused_posts -= needs_post;
    return true;
}

/* False if it has to wait. */
NEWRMA_INLINE bool try_deliver(newrma_channel_t *channel, const newrma_head_t *head,
                               newrma_reader_t extra, newrma_reader_t body)
{
    if (head->sequence != channel->next_to_receive[head->kind]
        || (NEWRMA_REQUEST == head->kind
            && (NEWRMA_UNLOCKED != head->lock || 0 != (head->flags & NEWRMA_IS_EARLY))
            && !may_start(channel, head))) {
        return false;
    }
    channel->next_to_receive[head->kind]++;
    if (NEWRMA_REQUEST == head->kind) {
        newrma_serve(channel, head, extra, body);
    } else if (NEWRMA_LIKELY(NEWRMA_REPLY == head->kind)) {
        newrma_batch_receive_reply(channel, head, extra, body);
    } else {
        newrma_notice_receive(channel, head, extra);
    }
    return true;
}

static NEWRMA_NOINLINE int deliver_parked(newrma_channel_t *channel, unsigned kind)
{
    int delivered = 0;
    for (newrma_parked_t *parked; NULL != (parked = channel->parked[kind]); delivered++) {
        newrma_head_t head;
        memcpy(&head, parked->bytes, sizeof head);
        newrma_reader_t extra = {parked->bytes + sizeof head, parked->head_length - sizeof head};
        newrma_reader_t body = {parked->bytes + parked->head_length, parked->body_length};
        if (!try_deliver(channel, &head, extra, body)) {
            break;
        }
        channel->parked[kind] = parked->next;
        free(parked);
    }
    return delivered;
}

static NEWRMA_NOINLINE void park(newrma_channel_t *channel, const newrma_head_t *head,
                                 newrma_reader_t whole_head, newrma_reader_t body)
{
    uint32_t next = channel->next_to_receive[head->kind];
    newrma_parked_t **link = &channel->parked[head->kind];
    while (NULL != *link && (*link)->sequence - next < head->sequence - next) {
        link = &(*link)->next;
    }
    bool is_repeat = (int32_t) (head->sequence - next) < 0
                     || (NULL != *link && (*link)->sequence == head->sequence);
    if (is_repeat) {
        return;
    }
    newrma_parked_t *parked =
        newrma_allocated(malloc(sizeof *parked + whole_head.left + body.left));
    *parked = (newrma_parked_t){*link, head->sequence, whole_head.left, body.left};
    memcpy(parked->bytes, whole_head.at, whole_head.left);
    memcpy(parked->bytes + whole_head.left, body.at, body.left);
    *link = parked;
}

void newrma_receive(const void *head_bytes, size_t head_length, const void *body_bytes,
                    size_t body_length)
{
    newrma_head_t head;
    if (head_length < sizeof head) {
        return;
    }
    memcpy(&head, head_bytes, sizeof head);
    newrma_window_t *window = newrma_window_find(head.window);
    if (NULL == window || head.source >= (uint32_t) window->size
        || head.kind >= NEWRMA_MESSAGE_KINDS || head.lock >= NEWRMA_LOCK_MODE_COUNT) {
        return;
    }
    newrma_peer_t *peer = newrma_peer_if_known(window, (int) head.source);
    peer = NULL == peer ? newrma_peer_locked(window, (int) head.source) : peer;
    if (NULL == peer->endpoint) {
        return;
    }
    newrma_channel_t *channel = newrma_channel(peer);
    newrma_reader_t extra = {(const char *) head_bytes + sizeof head, head_length - sizeof head};
    newrma_reader_t body = {0 == body_length ? "" : body_bytes, body_length};
    if (NEWRMA_UNLIKELY(NULL != channel->parked[head.kind]
                        || !try_deliver(channel, &head, extra, body))) {
        park(channel, &head, (newrma_reader_t){head_bytes, head_length}, body);
        deliver_parked(channel, head.kind);
    }
}

int newrma_retry_claims(void)
{
    /* Serving a channel moves at most itself to the end of the list. */
    int granted = 0;
    for (newrma_channel_t *channel = TAILQ_FIRST(&claiming), *next; NULL != channel;
         channel = next) {
        next = TAILQ_NEXT(channel, among_claiming);
        granted += deliver_parked(channel, NEWRMA_REQUEST) > 0;
    }
    return granted;
}

void newrma_receive_after_post(newrma_channel_t *channel)
{
    channel->unused_posts++;
    deliver_parked(channel, NEWRMA_REQUEST);
}

void newrma_receive_after_fence(newrma_window_t *window)
{
    window->barrier.skips++;
    newrma_channel_t *channel = SLIST_FIRST(&window->early);
    SLIST_INIT(&window->early);
    for (newrma_channel_t *next; NULL != channel; channel = next) {
        next = SLIST_NEXT(channel, among_early);
        channel->is_early = false;
        deliver_parked(channel, NEWRMA_REQUEST);
    }
}

void newrma_receive_abandon(newrma_channel_t *channel)
{
    stop_claiming(channel);
    for (size_t kind = 0; kind < NEWRMA_MESSAGE_KINDS; kind++) {
        for (newrma_parked_t *parked; NULL != (parked = channel->parked[kind]); free(parked)) {
            channel->parked[kind] = parked->next;
        }
    }
}
