/*
 * A bare UCX round trip: an active message of SIZE bytes from rank 0 to the last rank, and an empty
 * one back. MPI only carries the addresses. With the word "rendezvous" the data lands in place.
 */
#include "floors.h"

#include <stdlib.h>
#include <string.h>

#include <ucp/api/ucp.h>

enum { MESSAGE_ID = 1, MAX_ADDRESS = 1 << 16, FILLING = 0x5a };

/* The connection lasts as long as the process. */
static ucp_worker_h worker;
static ucp_ep_h endpoint;

static unsigned char *buffer;
static size_t bytes;
static uint32_t protocol;
static long received;
static long trips;

static void require(ucs_status_t status)
{
    if (UCS_OK != status) {
        job_fail("UCX: %s", ucs_status_string(status));
    }
}

static bool takes_part(void)
{
    return 0 == job_rank || job_size - 1 == job_rank;
}

static void on_data(void *request, ucs_status_t status, size_t length, void *unused)
{
    (void) length;
    (void) unused;
    require(status);
    received++;
    ucp_request_free(request);
}

static ucs_status_t on_message(void *unused, const void *header, size_t header_length, void *data,
                               size_t length, const ucp_am_recv_param_t *message)
{
    (void) unused;
    (void) header;
    (void) header_length;
    if (0 == (message->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)) {
        memcpy(buffer, data, length);
        received++;
        return UCS_OK;
    }
    ucp_request_param_t receive = {.op_attr_mask =
                                       UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FLAG_NO_IMM_CMPL,
                                   .cb.recv_am = on_data};
    void *request = ucp_am_recv_data_nbx(worker, data, buffer, length, &receive);
    require(UCS_PTR_IS_ERR(request) ? UCS_PTR_STATUS(request) : UCS_OK);
    return UCS_INPROGRESS;
}

static void connect_to(int peer)
{
    static char remote[MAX_ADDRESS];
    ucp_context_h context = NULL;
    ucp_address_t *address = NULL;
    size_t length = 0;
    require(ucp_init(
        &(ucp_params_t){.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_AM}, NULL,
        &context));
    require(ucp_worker_create(context, &(ucp_worker_params_t){0}, &worker));
    require(ucp_worker_set_am_recv_handler(
        worker, &(ucp_am_handler_param_t){.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID
                                                        | UCP_AM_HANDLER_PARAM_FIELD_CB,
                                          .id = MESSAGE_ID,
                                          .cb = on_message}));
    require(ucp_worker_get_address(worker, &address, &length));
    MPI_Sendrecv(address, (int) length, MPI_BYTE, peer, 0, remote, MAX_ADDRESS, MPI_BYTE, peer, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ucp_worker_release_address(worker, address);
    require(ucp_ep_create(worker,
                          &(ucp_ep_params_t){.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                             .address = (ucp_address_t *) remote},
                          &endpoint));
}

static void send_message(size_t length, uint32_t flags)
{
    ucp_request_param_t send = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS, .flags = flags};
    void *request = ucp_am_send_nbx(endpoint, MESSAGE_ID, NULL, 0, buffer, length, &send);
    ucs_status_t status = UCS_PTR_STATUS(request);
    if (UCS_PTR_IS_PTR(request)) {
        while (UCS_INPROGRESS == (status = ucp_request_check_status(request))) {
            ucp_worker_progress(worker);
        }
        ucp_request_free(request);
    }
    require(status);
}

static int ucx_open(case_t *spec)
{
    if (NULL == worker && takes_part()) {
        connect_to(job_size - 1 - job_rank);
    }
    protocol = case_claim(spec, "rendezvous") ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER;
    bytes = spec->size;
    buffer = memset(job_allocate(bytes), 0 == job_rank ? FILLING : 0, bytes);
    return 1;
}

static void ucx_run(long iterations)
{
    for (long i = 0; takes_part() && i < iterations; i++) {
        if (0 == job_rank) {
            send_message(bytes, protocol);
        }
        for (trips++; received < trips;) {
            ucp_worker_progress(worker);
        }
        if (0 != job_rank) {
            send_message(0, UCP_AM_SEND_FLAG_EAGER);
        }
    }
}

static bool ucx_close(void)
{
    bool right = FILLING == buffer[0] && 0 == memcmp(buffer, buffer + 1, bytes - 1);
    free(buffer);
    return right || !takes_part();
}

const workload_t ucx_workload = {ucx_open, ucx_run, ucx_close};
