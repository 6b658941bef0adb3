#include "link/endpoint.h"

#include "base/system.h"

#include <stdlib.h>
#include <string.h>

/* A ring has next to no cost for each message, so small batches let both cores work at once. */
#define RING_BATCH_BYTES ((size_t) 1 << 10)
#define RING_LEAST_PIECE ((size_t) 5 << 10)

static LIST_HEAD(, newrma_endpoint) backlogged, awaiting;

static newrma_endpoint_t *create(size_t address_length, size_t max_body, size_t least_piece,
                                 size_t batch_bytes)
{
    newrma_endpoint_t *endpoint = newrma_allocated(calloc(1, sizeof *endpoint + address_length));
    endpoint->max_body = max_body;
    endpoint->least_piece = least_piece;
    endpoint->batch_bytes = batch_bytes;
    STAILQ_INIT(&endpoint->backlog);
    return endpoint;
}

newrma_endpoint_t *newrma_endpoint_by_ring(newrma_place_t inbox)
{
    newrma_outbox_t outbox;
    if (!newrma_outbox_open(&outbox, inbox)) {
        return NULL;
    }
    newrma_endpoint_t *endpoint =
        create(0, NEWRMA_RING_MAX_BODY, RING_LEAST_PIECE, RING_BATCH_BYTES);
    endpoint->outbox = outbox;
    return endpoint;
}

newrma_endpoint_t *newrma_endpoint_by_ucx(const void *address, size_t length)
{
    newrma_endpoint_t *endpoint =
        create(length, NEWRMA_BUFFER_BYTES, NEWRMA_BUFFER_BYTES, NEWRMA_BUFFER_BYTES);
    memcpy(endpoint->address, address, length);
    return endpoint;
}

void newrma_endpoint_fail(void *owner, const char *cause)
{
    newrma_endpoint_t *endpoint = owner;
    endpoint->failure = cause;
    if (!newrma_engine.has_new_failure) {
        newrma_engine.has_new_failure = true;
        newrma_engine_add_chore();
    }
}

newrma_connection_t newrma_endpoint_connection(newrma_endpoint_t *endpoint)
{
    if (NULL == endpoint->connection && NULL == endpoint->failure) {
        endpoint->connection = newrma_engine.ucx->connect(endpoint->address, endpoint);
    }
    return NULL == endpoint->failure ? endpoint->connection : NULL;
}

NEWRMA_INLINE bool try_ask(newrma_endpoint_t *endpoint, const newrma_message_t *message)
{
    if (!message->is_question || endpoint->awaits_answer
        || !newrma_outbox_try_ask(&endpoint->outbox, newrma_engine.own.inbox, message)) {
        return false;
    }
    endpoint->awaits_answer = true;
    LIST_INSERT_HEAD(&awaiting, endpoint, awaiting);
    newrma_engine_add_chore();
    return true;
}

static void stop_awaiting(newrma_endpoint_t *endpoint)
{
    endpoint->awaits_answer = false;
    LIST_REMOVE(endpoint, awaiting);
    newrma_engine_remove_chore();
}

static bool try_send(newrma_endpoint_t *endpoint, newrma_message_t *message)
{
    if (NEWRMA_UNLIKELY(NULL != NEWRMA_PEEK(&endpoint->failure))) {
        newrma_message_free(message);
        return true;
    }
    if (newrma_endpoint_is_ring(endpoint)) {
        bool sent =
            try_ask(endpoint, message) || newrma_outbox_try_send(&endpoint->outbox, message);
        if (sent) {
            newrma_message_free(message);
        }
        return sent;
    }
    if (NULL == endpoint->connection
        && (newrma_engine.in_callback || NULL == newrma_endpoint_connection(endpoint))) {
        return false;
    }
    newrma_engine.ucx->send(endpoint->connection, message);
    newrma_engine_rouse();
    return true;
}

void newrma_endpoint_send(newrma_endpoint_t *endpoint, newrma_message_t *message)
{
    if (STAILQ_EMPTY(&endpoint->backlog)) {
        if (NEWRMA_LIKELY(try_send(endpoint, message))) {
            return;
        }
        LIST_INSERT_HEAD(&backlogged, endpoint, backlogged);
        newrma_engine_add_chore();
    }
    STAILQ_INSERT_TAIL(&endpoint->backlog, message, next);
}

static int send_backlog(newrma_endpoint_t *endpoint)
{
    int sent = 0;
    for (; !STAILQ_EMPTY(&endpoint->backlog); sent++) {
        newrma_message_t *message = STAILQ_FIRST(&endpoint->backlog);
        STAILQ_REMOVE_HEAD(&endpoint->backlog, next);
        if (!try_send(endpoint, message)) {
            STAILQ_INSERT_HEAD(&endpoint->backlog, message, next);
            return sent;
        }
    }
    LIST_REMOVE(endpoint, backlogged);
    newrma_engine_remove_chore();
    return sent;
}

int newrma_endpoints_do_chores(void)
{
    int done = 0;
    newrma_endpoint_t *next = NULL;
    for (newrma_endpoint_t *endpoint = LIST_FIRST(&awaiting); NULL != endpoint; endpoint = next) {
        next = LIST_NEXT(endpoint, awaiting);
        if (newrma_outbox_poll_answer(&endpoint->outbox, newrma_engine.handlers.receive)) {
            stop_awaiting(endpoint);
            done++;
        }
    }
    for (newrma_endpoint_t *endpoint = LIST_FIRST(&backlogged); NULL != endpoint; endpoint = next) {
        next = LIST_NEXT(endpoint, backlogged);
        done += send_backlog(endpoint);
    }
    return done;
}

static void on_disconnected(newrma_completion_t *completion, bool succeeded)
{
    (void) succeeded;
    completion->done = NULL;
}

void newrma_endpoint_close(newrma_endpoint_t *endpoint)
{
    endpoint->failure = "closed";
    if (endpoint->awaits_answer) {
        stop_awaiting(endpoint);
    }
    if (!STAILQ_EMPTY(&endpoint->backlog)) {
        send_backlog(endpoint);
    }
    if (newrma_endpoint_is_ring(endpoint)) {
        newrma_outbox_close(&endpoint->outbox);
    } else if (NULL != endpoint->connection) {
        newrma_completion_t disconnected = {on_disconnected};
        newrma_engine.ucx->disconnect(endpoint->connection, &disconnected);
        while (NULL != disconnected.done) {
            newrma_engine.ucx->poll();
        }
        endpoint->connection = NULL;
    }
}
