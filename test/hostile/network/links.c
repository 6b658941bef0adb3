/* The component's active messages leave late, and so out of order; only then are they read. */
#include "network.h"

#include <stdlib.h>
#include <string.h>

enum { BUNDLE_ID = 31 };

typedef struct known_link {
    link_t link;
    struct known_link *next;
} known_link_t;

typedef struct message {
    event_t departure;
    LIST_ENTRY(message) among_waiting;
    link_t *link;
    uint64_t number;
    unsigned id;
    const void *header, *body;
    size_t header_length, body_length;
    ucp_request_param_t parameters;
    request_t request;
} message_t;

/* Never freed, since events may outlive their endpoint. */
static known_link_t *links;
static LIST_HEAD(, message) waiting;

link_t *link_of(ucp_ep_h endpoint)
{
    for (known_link_t *known = links; NULL != known; known = known->next) {
        if (endpoint == known->link.endpoint) {
            return &known->link;
        }
    }
    known_link_t *known = allocate(sizeof *known);
    *known = (known_link_t){{.endpoint = endpoint}, links};
    TAILQ_INIT(&known->link.open_transfers);
    TAILQ_INIT(&known->link.held_puts);
    links = known;
    return &known->link;
}

static void depart(event_t *event)
{
    message_t *message = CONTAINER_OF(event, message_t, departure);
    link_t *link = message->link;
    LIST_REMOVE(message, among_waiting);
    if (NULL != link->endpoint) {
        tally.overtaken_messages += message->number < link->last_message_sent;
        link->last_message_sent = message->number;
        ucs_status_ptr_t sent = REAL(ucp_am_send_nbx)(link->endpoint, message->id, message->header,
                                                      message->header_length, message->body,
                                                      message->body_length, &message->parameters);
        if (!UCS_PTR_IS_PTR(sent)) {
            request_finish(&message->request, UCS_PTR_STATUS(sent));
        }
    }
    free(message);
}

EXPORT ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header,
                                        size_t header_length, const void *buffer, size_t count,
                                        const ucp_request_param_t *param)
{
    link_t *link = link_of(ep);
    message_t *message = allocate(sizeof *message);
    *message = (message_t){.link = link,
                           .number = ++link->messages_taken,
                           .id = id,
                           .header = header,
                           .header_length = header_length,
                           .body = buffer,
                           .body_length = count,
                           .parameters = *param};
    LIST_INSERT_HEAD(&waiting, message, among_waiting);
    later(&message->departure, depart);
    return request_start(&message->request, param);
}

EXPORT ucs_status_ptr_t ucp_ep_close_nbx(ucp_ep_h ep, const ucp_request_param_t *param)
{
    link_t *link = link_of(ep);
    link->endpoint = NULL;
    message_t *message;
    LIST_FOREACH(message, &waiting, among_waiting)
    {
        if (link == message->link) {
            request_finish(&message->request, UCS_ERR_CANCELED);
        }
    }
    origin_cancel(link);
    return REAL(ucp_ep_close_nbx)(ep, param);
}

packet_t *packet_new(packet_t head, const void *data, size_t data_size)
{
    packet_t *packet = allocate(sizeof *packet + data_size);
    *packet = head;
    packet->data_size = data_size;
    if (0 != data_size) {
        memcpy(packet->data, data, data_size);
    }
    return packet;
}

static void on_bundle_sent(void *request, ucs_status_t status, void *bundle)
{
    (void) status;
    ucp_request_free(request);
    free(bundle);
}

static void send_bundle(event_t *event)
{
    link_t *link = CONTAINER_OF(event, link_t, bundle_departure);
    fclose(link->bundler);
    link->bundler = NULL;
    ucp_request_param_t parameters = {
        .op_attr_mask =
            UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
        .flags = UCP_AM_SEND_FLAG_EAGER | UCP_AM_SEND_FLAG_REPLY,
        .cb.send = on_bundle_sent,
        .user_data = link->bundle,
    };
    if (NULL == link->endpoint
        || !UCS_PTR_IS_PTR(REAL(ucp_am_send_nbx)(link->endpoint, BUNDLE_ID, NULL, 0, link->bundle,
                                                 link->bundle_size, &parameters))) {
        free(parameters.user_data);
    }
}

void packet_send(link_t *link, packet_t *packet)
{
    if (NULL == link->bundler) {
        link->bundler = open_memstream(&link->bundle, &link->bundle_size);
        later(&link->bundle_departure, send_bundle);
    }
    if (NULL == link->bundler
        || 1 != fwrite(packet, sizeof *packet + packet->data_size, 1, link->bundler)) {
        violation("out of memory");
    }
    free(packet);
}

static ucs_status_t on_bundle(void *unused, const void *header, size_t header_length, void *body,
                              size_t body_length, const ucp_am_recv_param_t *parameters)
{
    (void) unused, (void) header, (void) header_length;
    for (const char *at = body, *end = at + body_length; at < end;) {
        packet_t head;
        memcpy(&head, at, sizeof head);
        packet_t *packet = packet_new(head, at + sizeof head, head.data_size);
        at += sizeof head + head.data_size;
        if (ANSWER == head.kind) {
            origin_receive(packet);
        } else {
            target_receive(link_of(parameters->reply_ep), packet);
        }
    }
    return UCS_OK;
}

void packets_listen(ucp_worker_h worker)
{
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS
                      | UCP_AM_HANDLER_PARAM_FIELD_CB,
        .id = BUNDLE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = on_bundle,
    };
    if (UCS_OK != REAL(ucp_worker_set_am_recv_handler)(worker, &handler)) {
        violation("UCX refuses the handler of packets");
    }
}
