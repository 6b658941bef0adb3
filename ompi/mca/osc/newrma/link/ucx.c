#include "link/ucx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucm/api/ucm.h>
#include <ucp/api/ucp.h>

#define MESSAGE_ID 0

static struct {
    ucp_context_h context;
    ucp_worker_h worker;
    ucp_address_t *address;
    int event_fd;
    newrma_receive_t *receive;
    newrma_failure_t *fail;
} ucx;

static const char *cause_of(ucs_status_t status)
{
    return UCS_OK == status ? NULL : ucs_status_string(status);
}

static void on_completed(void *request, ucs_status_t status, void *argument)
{
    newrma_completion_t *completion = argument;
    ucp_request_free(request);
    completion->done(completion, UCS_OK == status);
}

NEWRMA_INLINE void set_completion(ucp_request_param_t *parameters, uint32_t other_fields,
                                  newrma_completion_t *completion)
{
    parameters->op_attr_mask =
        UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | other_fields;
    parameters->cb.send = on_completed;
    parameters->user_data = completion;
}

/* UCP runs no callback for what it finishes, or refuses, at once. */
NEWRMA_INLINE void started(ucs_status_ptr_t request, newrma_completion_t *completion)
{
    if (!UCS_PTR_IS_PTR(request)) {
        completion->done(completion, NULL == request);
    }
}

static ucs_status_t on_message(void *argument, const void *head, size_t head_length, void *body,
                               size_t body_length, const ucp_am_recv_param_t *parameters)
{
    (void) argument;
    if (0 == (parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)) {
        ucx.receive(head, head_length, body, body_length);
    }
    return UCS_OK;
}

/* UCP has no query for this. It only steers speed: each route is right on each network. */
static bool has_hardware_rma(void)
{
    static const char *const transports[] = {" rc_verbs/", " rc_mlx5/", " dc_mlx5/", " srd/"};
    char *text = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&text, &length);
    if (NULL == stream) {
        return false;
    }
    ucp_context_print_info(ucx.context, stream);
    (void) fclose(stream);
    bool found = false;
    for (size_t i = 0; i < NEWRMA_COUNT_OF(transports); i++) {
        found = found || NULL != strstr(text, transports[i]);
    }
    free(text);
    return found;
}

static ucs_status_t create_context(void)
{
    ucp_params_t context = {
        .field_mask = UCP_PARAM_FIELD_FEATURES,
        .features = UCP_FEATURE_AM | UCP_FEATURE_RMA | UCP_FEATURE_AMO32 | UCP_FEATURE_AMO64
                    | UCP_FEATURE_WAKEUP,
    };
    ucp_config_t *config = NULL;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (UCS_OK != status) {
        return status;
    }
    /* UCX's newer protocols, the default since 1.16, have no atomics on a connection that reports
     * its failure: they fail, or spin for ever. */
    status = ucp_config_modify(config, "PROTO_ENABLE", "n");
    status = UCS_OK == status ? ucp_init(&context, config, &ucx.context) : status;
    ucp_config_release(config);
    return status;
}

static ucs_status_t create_worker(void)
{
    ucp_worker_params_t worker = {
        .field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
        .thread_mode = UCS_THREAD_MODE_SERIALIZED,
    };
    ucp_am_handler_param_t handler = {
        .field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_FLAGS
                      | UCP_AM_HANDLER_PARAM_FIELD_CB,
        .id = MESSAGE_ID,
        .flags = UCP_AM_FLAG_WHOLE_MSG,
        .cb = on_message,
    };
    ucs_status_t status = create_context();
    if (UCS_OK == status) {
        status = ucp_worker_create(ucx.context, &worker, &ucx.worker);
    }
    if (UCS_OK == status) {
        status = ucp_worker_set_am_recv_handler(ucx.worker, &handler);
    }
    return UCS_OK == status ? ucp_worker_get_efd(ucx.worker, &ucx.event_fd) : status;
}

static void close_worker(void)
{
    if (NULL != ucx.address) {
        ucp_worker_release_address(ucx.worker, ucx.address);
    }
    if (NULL != ucx.worker) {
        ucp_worker_destroy(ucx.worker);
    }
    if (NULL != ucx.context) {
        ucp_cleanup(ucx.context);
    }
    memset(&ucx, 0, sizeof ucx);
}

static const char *open_worker(newrma_receive_t *receive, newrma_failure_t *fail,
                               bool told_of_unmaps, newrma_ucx_worker_t *worker)
{
    if (told_of_unmaps) {
        ucm_set_external_event(UCM_EVENT_VM_UNMAPPED);
    }
    ucx.receive = receive;
    ucx.fail = fail;
    ucs_status_t status = create_worker();
    if (UCS_OK == status) {
        status = ucp_worker_get_address(ucx.worker, &ucx.address, &worker->address_length);
    }
    if (UCS_OK != status) {
        close_worker();
        return cause_of(status);
    }
    worker->address = ucx.address;
    worker->has_hardware_rma = has_hardware_rma();
    return NULL;
}

static int poll_worker(void)
{
    return (int) ucp_worker_progress(ucx.worker);
}

static int arm_worker(void)
{
    return UCS_OK == ucp_worker_arm(ucx.worker) ? ucx.event_fd : NEWRMA_UCX_BUSY;
}

static void on_failure(void *owner, ucp_ep_h connection, ucs_status_t status)
{
    (void) connection;
    ucx.fail(owner, cause_of(status));
}

static newrma_connection_t connect_to(const void *address, void *owner)
{
    ucp_ep_params_t parameters = {
        .field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE
                      | UCP_EP_PARAM_FIELD_ERR_HANDLER,
        .address = address,
        .err_mode = UCP_ERR_HANDLING_MODE_PEER,
        .err_handler = {on_failure, owner},
    };
    ucp_ep_h connection = NULL;
    ucs_status_t status = ucp_ep_create(ucx.worker, &parameters, &connection);
    if (UCS_OK != status) {
        ucx.fail(owner, cause_of(status));
        return NULL;
    }
    return connection;
}

static void disconnect(newrma_connection_t connection, newrma_completion_t *completion)
{
    /* An orderly close would wait for a peer that may be gone. */
    ucp_request_param_t parameters = {.flags = UCP_EP_CLOSE_FLAG_FORCE};
    set_completion(&parameters, UCP_OP_ATTR_FIELD_FLAGS, completion);
    started(ucp_ep_close_nbx(connection, &parameters), completion);
}

static void send_message(newrma_connection_t connection, newrma_message_t *message)
{
    ucp_request_param_t parameters;
    set_completion(&parameters, UCP_OP_ATTR_FIELD_FLAGS, &message->sent);
    parameters.flags = UCP_AM_SEND_FLAG_EAGER;
    started(ucp_am_send_nbx(connection, MESSAGE_ID, message->head, message->head_length,
                            message->body, message->body_length, &parameters),
            &message->sent);
}

static void conceal(newrma_registration_t registration)
{
    ucp_mem_unmap(ucx.context, registration);
}

static const char *expose(void *start, size_t size, newrma_registration_t *registration,
                          char packed_key[NEWRMA_MAX_PACKED_KEY])
{
    ucp_mem_map_params_t parameters = {
        .field_mask = UCP_MEM_MAP_PARAM_FIELD_ADDRESS | UCP_MEM_MAP_PARAM_FIELD_LENGTH,
        .address = start,
        .length = size,
    };
    ucs_status_t status = ucp_mem_map(ucx.context, &parameters, registration);
    if (UCS_OK != status) {
        return cause_of(status);
    }
    void *packed = NULL;
    size_t length = 0;
    status = ucp_rkey_pack(ucx.context, *registration, &packed, &length);
    if (UCS_OK == status) {
        memcpy(packed_key, packed, newrma_min(length, NEWRMA_MAX_PACKED_KEY));
        ucp_rkey_buffer_release(packed);
        status = length > NEWRMA_MAX_PACKED_KEY ? UCS_ERR_EXCEEDS_LIMIT : UCS_OK;
    }
    if (UCS_OK != status) {
        conceal(*registration);
    }
    return cause_of(status);
}

static const char *unpack_key(newrma_connection_t connection, const void *packed_key,
                              newrma_key_t *key)
{
    return cause_of(ucp_ep_rkey_unpack(connection, packed_key, key));
}

static void put(newrma_remote_t to, const void *from, size_t bytes, newrma_completion_t *completion)
{
    ucp_request_param_t parameters;
    set_completion(&parameters, 0, completion);
    started(ucp_put_nbx(to.connection, from, bytes, to.address, to.key, &parameters), completion);
}

static void get(newrma_remote_t from, void *to, size_t bytes, newrma_completion_t *completion)
{
    ucp_request_param_t parameters;
    set_completion(&parameters, 0, completion);
    started(ucp_get_nbx(from.connection, to, bytes, from.address, from.key, &parameters),
            completion);
}

static void atomic(newrma_remote_t word, newrma_atomic_op_t op, size_t size, const void *operand,
                   void *result, newrma_completion_t *completion)
{
    static const ucp_atomic_op_t ops[] = {
        [NEWRMA_ATOMIC_ADD] = UCP_ATOMIC_OP_ADD,
        [NEWRMA_ATOMIC_AND] = UCP_ATOMIC_OP_AND,
        [NEWRMA_ATOMIC_OR] = UCP_ATOMIC_OP_OR,
        [NEWRMA_ATOMIC_XOR] = UCP_ATOMIC_OP_XOR,
        [NEWRMA_ATOMIC_SWAP] = UCP_ATOMIC_OP_SWAP,
        [NEWRMA_ATOMIC_COMPARE_SWAP] = UCP_ATOMIC_OP_CSWAP,
    };
    ucp_request_param_t parameters = {.datatype = ucp_dt_make_contig(size), .reply_buffer = result};
    set_completion(&parameters, UCP_OP_ATTR_FIELD_DATATYPE | UCP_OP_ATTR_FIELD_REPLY_BUFFER,
                   completion);
    started(ucp_atomic_op_nbx(word.connection, ops[op], operand, 1, word.address, word.key,
                              &parameters),
            completion);
}

static void flush(newrma_connection_t connection, newrma_completion_t *completion)
{
    ucp_request_param_t parameters;
    set_completion(&parameters, 0, completion);
    started(ucp_ep_flush_nbx(connection, &parameters), completion);
}

NEWRMA_EXPORT const newrma_ucx_t newrma_ucx_interface = {
    .open = open_worker,
    .close = close_worker,
    .poll = poll_worker,
    .arm = arm_worker,
    .connect = connect_to,
    .disconnect = disconnect,
    .send = send_message,
    .expose = expose,
    .conceal = conceal,
    .forget = ucm_vm_munmap,
    .unpack_key = unpack_key,
    .destroy_key = ucp_rkey_destroy,
    .put = put,
    .get = get,
    .atomic = atomic,
    .flush = flush,
};
