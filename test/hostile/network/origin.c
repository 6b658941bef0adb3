/*
 * A transfer reads its source late. A put then completes, and most often stays here until a flush.
 * A flush ends when it is the oldest open transfer of its endpoint.
 */
#include "network.h"

#include <stdlib.h>
#include <string.h>

enum { PUTS_PER_EARLY_ONE = 8 };
/* Beyond this a put leaves at once, so that tests of bounded memory mean something here too. */
#define MOST_BYTES_HELD ((size_t) 8 << 20)

typedef struct transfer {
    event_t step;
    TAILQ_ENTRY(transfer) among_open, among_held;
    link_t *link;
    ucp_rkey_h key;
    request_t request;
    const void *source;
    void *result;
    packet_t *packet;
    kind_t kind;
    ucp_atomic_op_t op;
    uint64_t number, address, size;
} transfer_t;

static uint64_t last_number;
static size_t bytes_held;

static size_t weight_of(const transfer_t *put)
{
    return sizeof *put + sizeof *put->packet + put->size;
}

static void depart(event_t *event)
{
    transfer_t *transfer = CONTAINER_OF(event, transfer_t, step);
    packet_send(transfer->link, transfer->packet);
}

static void hold_or_send(transfer_t *put)
{
    link_t *link = put->link;
    if (put->number < link->last_flush || bytes_held + weight_of(put) > MOST_BYTES_HELD
        || one_in(PUTS_PER_EARLY_ONE)) {
        later(&put->step, depart);
    } else {
        bytes_held += weight_of(put);
        tally.held_puts++;
        TAILQ_INSERT_TAIL(&link->held_puts, put, among_held);
    }
}

static void read_source(event_t *event)
{
    transfer_t *transfer = CONTAINER_OF(event, transfer_t, step);
    if (NULL == transfer->link->endpoint) {
        return;
    }
    packet_t head = {.kind = transfer->kind,
                     .op = transfer->op,
                     .transfer = transfer,
                     .number = transfer->number,
                     .registration = transfer->key->registration,
                     .address = transfer->address,
                     .size = transfer->size};
    if (ATOMIC == head.kind) {
        memcpy(&head.operand, transfer->source, head.size);
    }
    if (ATOMIC == head.kind && UCP_ATOMIC_OP_CSWAP == head.op) {
        memcpy(&head.replacement, transfer->result, head.size);
    }
    transfer->packet = packet_new(head, transfer->source, PUT == head.kind ? head.size : 0);
    if (NULL == transfer->result) {
        hold_or_send(transfer);
        request_finish(&transfer->request, UCS_OK);
    } else {
        depart(event);
    }
}

static void close_transfer(transfer_t *transfer, ucs_status_t status)
{
    TAILQ_REMOVE(&transfer->link->open_transfers, transfer, among_open);
    if (NULL != transfer->key) {
        transfer->key->open_transfers--;
    }
    request_finish(&transfer->request, status);
}

static void end_oldest_flushes(link_t *link)
{
    transfer_t *oldest = TAILQ_FIRST(&link->open_transfers);
    for (transfer_t *next; NULL != oldest && FLUSH == oldest->kind; oldest = next) {
        next = TAILQ_NEXT(oldest, among_open);
        close_transfer(oldest, UCS_OK);
        free(oldest);
    }
}

void origin_receive(packet_t *answer)
{
    transfer_t *transfer = answer->transfer;
    link_t *link = transfer->link;
    if (NULL != link->endpoint) {
        if (NULL != transfer->result) {
            memcpy(transfer->result, answer->data, answer->data_size);
        }
        close_transfer(transfer, UCS_OK);
        end_oldest_flushes(link);
        free(transfer);
    }
    free(answer);
}

/* The transfers stay allocated, since events and answers may still name them. */
void origin_cancel(link_t *link)
{
    while (!TAILQ_EMPTY(&link->open_transfers)) {
        close_transfer(TAILQ_FIRST(&link->open_transfers), UCS_ERR_CANCELED);
    }
}

static ucs_status_ptr_t open_transfer(ucp_ep_h endpoint, transfer_t description,
                                      const ucp_request_param_t *parameters)
{
    transfer_t *transfer = allocate(sizeof *transfer);
    *transfer = description;
    transfer->link = link_of(endpoint);
    transfer->number = ++last_number;
    TAILQ_INSERT_TAIL(&transfer->link->open_transfers, transfer, among_open);
    if (FLUSH != transfer->kind) {
        if (endpoint != transfer->key->endpoint) {
            violation("a key was used on another endpoint than its own");
        }
        transfer->key->open_transfers++;
        later(&transfer->step, read_source);
    }
    return request_start(&transfer->request, parameters);
}

EXPORT ucs_status_ptr_t ucp_put_nbx(ucp_ep_h ep, const void *buffer, size_t count,
                                    uint64_t remote_addr, ucp_rkey_h rkey,
                                    const ucp_request_param_t *param)
{
    transfer_t put = {
        .kind = PUT, .key = rkey, .address = remote_addr, .size = count, .source = buffer};
    return open_transfer(ep, put, param);
}

EXPORT ucs_status_ptr_t ucp_get_nbx(ucp_ep_h ep, void *buffer, size_t count, uint64_t remote_addr,
                                    ucp_rkey_h rkey, const ucp_request_param_t *param)
{
    transfer_t get = {
        .kind = GET, .key = rkey, .address = remote_addr, .size = count, .result = buffer};
    tally.gets++;
    return open_transfer(ep, get, param);
}

EXPORT ucs_status_ptr_t ucp_atomic_op_nbx(ucp_ep_h ep, ucp_atomic_op_t opcode, const void *buffer,
                                          size_t count, uint64_t remote_addr, ucp_rkey_h rkey,
                                          const ucp_request_param_t *param)
{
    size_t size = param->datatype >> UCP_DATATYPE_SHIFT;
    if (1 != count || (4 != size && 8 != size) || 0 != remote_addr % size) {
        violation("an atomic is not on one aligned word of 4 or 8 bytes");
    }
    bool fetches = param->op_attr_mask & UCP_OP_ATTR_FIELD_REPLY_BUFFER;
    transfer_t atomic = {.kind = ATOMIC,
                         .op = opcode,
                         .key = rkey,
                         .address = remote_addr,
                         .size = size,
                         .source = buffer,
                         .result = fetches ? param->reply_buffer : NULL};
    return open_transfer(ep, atomic, param);
}

EXPORT ucs_status_ptr_t ucp_ep_flush_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
    link_t *link = link_of(ep);
    if (TAILQ_EMPTY(&link->open_transfers)) {
        return NULL;
    }
    for (transfer_t *put; NULL != (put = TAILQ_FIRST(&link->held_puts));) {
        TAILQ_REMOVE(&link->held_puts, put, among_held);
        bytes_held -= weight_of(put);
        later(&put->step, depart);
    }
    link->last_flush = last_number + 1;
    return open_transfer(ep, (transfer_t){.kind = FLUSH}, param);
}
