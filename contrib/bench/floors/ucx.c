/*
 * A bare UCX round trip: SIZE bytes in active messages from rank 0 to the last rank, and an empty
 * one back. MPI only carries the addresses. Large data goes in fragments, so that both ranks copy
 * at once: over TCP that is up to twice as fast as UCX's rendezvous.
 */
#include "floors.h"

#include <stdlib.h>
#include <string.h>

#include <ucp/api/ucp.h>

enum { MESSAGE_ID = 1, MAX_ADDRESS = 1 << 16, FILLING = 0x5a };
enum { FRAGMENT = 128000 }; /* with its headers, just fits two of the largest TCP packets */

/* The connection lasts as long as the process. */
static ucp_worker_h worker;
static ucp_ep_h endpoint;

static unsigned char *buffer;
static size_t bytes;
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

/* The header is where the fragment belongs. */
static ucs_status_t on_message(void *unused, const void *header, size_t header_length, void *data,
                               size_t length, const ucp_am_recv_param_t *message)
{
    size_t offset = 0;
    (void) unused;
    (void) message;
    memcpy(&offset, header, header_length);
    memcpy(buffer + offset, data, length);
    received += 0 == job_rank || offset + length == bytes;
    return UCS_OK;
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

static void send_message(size_t offset, size_t length)
{
    ucp_request_param_t send = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS,
                                .flags = UCP_AM_SEND_FLAG_EAGER};
    void *request = ucp_am_send_nbx(endpoint, MESSAGE_ID, &offset, sizeof(offset), buffer + offset,
                                    length, &send);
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
    bytes = spec->size;
    buffer = memset(job_allocate(bytes), 0 == job_rank ? FILLING : 0, bytes);
    return 1;
}

static void ucx_run(long iterations)
{
    for (long i = 0; takes_part() && i < iterations; i++) {
        for (size_t offset = 0; 0 == job_rank && offset < bytes; offset += FRAGMENT) {
            send_message(offset, bytes - offset < FRAGMENT ? bytes - offset : FRAGMENT);
        }
        for (trips++; received < trips;) {
            ucp_worker_progress(worker);
        }
        if (0 != job_rank) {
            send_message(0, 0);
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
