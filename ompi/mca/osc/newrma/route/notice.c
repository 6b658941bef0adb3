#include "route/notice.h"

#include "route/batch.h"
#include "route/keys.h"
#include "window/progress.h"

static void send_notice(newrma_peer_t *peer, newrma_notice_t notice, uintptr_t offset)
{
    newrma_message_t *message = newrma_channel_message(false);
    newrma_message_add_to_head(message, (newrma_record_t){.offset = offset});
    newrma_channel_send(newrma_channel(peer), message,
                        (newrma_head_t){.kind = NEWRMA_NOTICE, .signal = (uint8_t) notice});
}

void newrma_notice_post(newrma_peer_t *origin)
{
    newrma_count_batch(origin);
    send_notice(origin, NEWRMA_NOTICE_POSTED, 0);
}

void newrma_notice_revoke(newrma_peer_t *holder, uintptr_t offset)
{
    newrma_channel(holder)->revoked++;
    newrma_count_batch(holder);
    send_notice(holder, NEWRMA_NOTICE_DETACHED, offset);
}

int newrma_notice_await_drops(newrma_peer_t *holder)
{
    const newrma_channel_t *channel = holder->channel;
    uint64_t revoked = channel->revoked;
    for (unsigned turns = 0; channel->dropped < revoked; newrma_wait_turn_locked(&turns)) {
        if (NULL != NEWRMA_PEEK(&holder->endpoint->failure)) {
            return newrma_report_broken_link(holder->rank, holder->endpoint);
        }
    }
    return MPI_SUCCESS;
}

void newrma_notice_receive(newrma_channel_t *channel, const newrma_head_t *head,
                           newrma_reader_t extra)
{
    newrma_record_t record;
    if (NEWRMA_NOTICE_POSTED == head->signal) {
        ++*channel->peer->posts;
    } else if (NEWRMA_NOTICE_DROPPED == head->signal) {
        channel->dropped++;
    } else if (NEWRMA_NOTICE_DETACHED == head->signal && sizeof record == extra.left) {
        memcpy(&record, extra.at, sizeof record);
        newrma_keys_drop(channel->peer, record.offset);
        send_notice(channel->peer, NEWRMA_NOTICE_DROPPED, record.offset);
    }
}
