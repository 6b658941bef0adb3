#include "rma/issue.h"

#include "compat/report.h"
#include "rma/element.h"
#include "rma/flatten.h"
#include "route/route.h"

/* A buffer's layout for the length of the call. */
typedef struct {
    newrma_layout_t scratch;
    newrma_layout_t *owned;
} binding_t;

NEWRMA_INLINE int check_epoch(newrma_window_t *window, const newrma_peer_t *peer)
{
    if (NEWRMA_LIKELY(newrma_peer_is_open(window, peer))) {
        return MPI_SUCCESS;
    }
    /* Another thread may have opened the epoch just now. */
    uint8_t epoch = NEWRMA_PEEK(&window->epoch);
    if (NEWRMA_EPOCH_AFTER_FENCE == epoch || NEWRMA_EPOCH_FENCE == epoch) {
        NEWRMA_POKE(&window->epoch, NEWRMA_EPOCH_FENCE);
        return MPI_SUCCESS;
    }
    return NEWRMA_ERROR(MPI_ERR_RMA_SYNC,
                        "no epoch is open on rank %d: a lock, fence or start must come first",
                        peer->rank);
}

static NEWRMA_COLD int out_of_range(const newrma_peer_t *peer, ptrdiff_t displacement, size_t size)
{
    return NEWRMA_ERROR(MPI_ERR_RMA_RANGE,
                        "%zu bytes at displacement %td (in units of %zu) are not all in rank %d's "
                        "window of %zu bytes",
                        size, displacement, peer->disp_unit, peer->rank, peer->size);
}

/* Moves the operation's target to the displacement, and checks it against the window. */
NEWRMA_INLINE int place_target(const newrma_peer_t *peer, ptrdiff_t displacement,
                               newrma_operation_t *operation)
{
    ptrdiff_t offset;
    bool overflows = __builtin_mul_overflow(displacement, (ptrdiff_t) peer->disp_unit, &offset);
    operation->target.at += (size_t) offset;
    operation->hull_start += (size_t) offset;
    bool is_dynamic = MPI_WIN_FLAVOR_DYNAMIC == peer->window->flavor;
    return !overflows
                   && newrma_fits(operation->hull_start, operation->hull_size,
                                  is_dynamic ? SIZE_MAX : peer->size)
               ? MPI_SUCCESS
               : out_of_range(peer, displacement, operation->hull_size);
}

int newrma_check_host_memory(const void *one, const void *other)
{
    return newrma_ompi_is_device_memory(one) || newrma_ompi_is_device_memory(other)
               ? NEWRMA_ERROR(MPI_ERR_BUFFER, "buffers in device memory are not supported")
               : MPI_SUCCESS;
}

static NEWRMA_COLD int check_host_memory(const newrma_operation_t *operation)
{
    newrma_cursor_t operand = operation->operand;
    newrma_cursor_t result = operation->result;
    return newrma_check_host_memory((const void *) newrma_cursor_take_run(&operand, 1),
                                    (const void *) newrma_cursor_take_run(&result, 1));
}

NEWRMA_INLINE int check_buffers(const newrma_window_t *window, newrma_operation_t *operation)
{
    if (NEWRMA_UNLIKELY((NEWRMA_NO_OP != newrma_op(operation->action) && 0 == operation->operand.at
                         && newrma_cursor_is_dense(&operation->operand))
                        || (newrma_fetches(operation->action) && 0 == operation->result.at
                            && newrma_cursor_is_dense(&operation->result)))) {
        return NEWRMA_ERROR(MPI_ERR_BUFFER, "a buffer of %zu bytes is NULL", operation->bytes);
    }
    return window->checks_devices ? check_host_memory(operation) : MPI_SUCCESS;
}

int newrma_issue_dense(newrma_window_t *window, int rank, ptrdiff_t displacement, size_t bytes,
                       const void *operand, void *result, newrma_action_t action,
                       ompi_request_t **request)
{
    newrma_peer_t *peer = newrma_peer(window, rank);
    int error = check_epoch(window, peer);
    if (MPI_SUCCESS != error || 0 == bytes) {
        return error;
    }
    newrma_operation_t operation;
    newrma_operation_init_dense(&operation, action, 0, bytes, operand, result);
    operation.request = request;
    error = place_target(peer, displacement, &operation);
    error = MPI_SUCCESS == error ? check_buffers(window, &operation) : error;
    return MPI_SUCCESS == error ? newrma_route_issue(peer, &operation) : error;
}

static size_t bytes_of(const newrma_buffer_t *buffer)
{
    size_t bytes;
    return __builtin_mul_overflow(buffer->count, buffer->type->super.size, &bytes) ? SIZE_MAX
                                                                                   : bytes;
}

/* The binding layer looks at neither the result buffer nor, for some calls, the op. */
static int check_arguments(const newrma_call_t *call)
{
    if (OMPI_OP_BASE_FORTRAN_NULL == call->op) {
        return NEWRMA_ERROR(MPI_ERR_OP, "one-sided calls take only predefined operations");
    }
    if (call->fetches && (ptrdiff_t) call->result.count < 0) {
        return NEWRMA_ERROR(MPI_ERR_COUNT, "the result count is negative");
    }
    const ompi_datatype_t *result = call->result.type;
    if (call->fetches
        && (NULL == result || MPI_DATATYPE_NULL == result || !ompi_datatype_is_committed(result))) {
        return NEWRMA_ERROR(MPI_ERR_TYPE, "the result datatype is null or not committed");
    }
    return MPI_SUCCESS;
}

static bool is_made_of(const newrma_buffer_t *buffer, const newrma_buffer_t *target,
                       newrma_element_t element)
{
    return buffer->type == target->type || 0 == bytes_of(buffer)
           || newrma_element_of(buffer->type) == element;
}

static int choose_action(const newrma_call_t *call, newrma_action_t *action)
{
    *action = newrma_action(newrma_op_of(call->op), NEWRMA_RAW, call->fetches);
    if (!call->is_atomic) {
        return MPI_SUCCESS;
    }
    newrma_element_t element = newrma_element_of(call->target.type);
    if ((OMPI_OP_BASE_FORTRAN_NO_OP != call->op
         && !is_made_of(&call->operand, &call->target, element))
        || (call->fetches && !is_made_of(&call->result, &call->target, element))) {
        return NEWRMA_ERROR(MPI_ERR_TYPE, "an accumulate's datatypes are not all made of the same "
                                          "predefined type");
    }
    /* Open MPI lets a mixed type be read or replaced, and programs do. */
    *action = newrma_action(newrma_op_of(call->op),
                            NEWRMA_RAW == element ? NEWRMA_OPAQUE1 : element, call->fetches);
    if (NULL != newrma_action_kernel(*action)) {
        return MPI_SUCCESS;
    }
    return NEWRMA_COMPARE_SWAP_HANDLE == call->op
               ? NEWRMA_ERROR(MPI_ERR_TYPE,
                              "MPI_Compare_and_swap takes an integer, logical or "
                              "byte type, not %s",
                              call->target.type->name)
               : NEWRMA_ERROR(MPI_ERR_OP, "this operation is not defined on the type %s",
                              call->target.type->name);
}

/* Points a cursor at a buffer that is not empty. False if memory is short. */
NEWRMA_INLINE bool point_at(newrma_cursor_t *cursor, binding_t *binding, newrma_buffer_t buffer,
                            newrma_element_t element)
{
    const opal_datatype_t *type = &buffer.type->super;
    ptrdiff_t extent = type->ub - type->lb;
    if (NEWRMA_SHORT_INT == element ? MPI_SHORT_INT == buffer.type
                                    : 0 != (type->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS)
                                          && (1 == buffer.count || (size_t) extent == type->size)) {
        newrma_cursor_init_dense(cursor, buffer.address + (size_t) type->true_lb);
        return true;
    }
    newrma_layout_t *layout = newrma_flatten(buffer.type, &binding->scratch);
    if (NEWRMA_UNLIKELY(newrma_is_composite(element)) && NULL != layout
        && !newrma_has_whole_elements(layout, element)) {
        layout = binding->owned = newrma_flatten_by_element(layout, type->size, element);
    }
    if (&binding->scratch == layout && buffer.count > 1) {
        newrma_layout_fold(layout, buffer.count, extent);
    }
    newrma_cursor_init(cursor, buffer.address, layout);
    return NULL != layout;
}

static void find_hull(newrma_operation_t *operation, const newrma_buffer_t *target)
{
    const opal_datatype_t *type = &target->type->super;
    newrma_span_t instances = {(uintptr_t) type->true_lb, (size_t) (type->true_ub - type->true_lb),
                               target->count, type->ub - type->lb, NULL};
    operation->hull_start = instances.start;
    operation->hull_size = instances.length;
    if (instances.count > 1
        && !newrma_span_hull(&instances, &operation->hull_start, &operation->hull_size)) {
        operation->hull_start = 1;
        operation->hull_size = SIZE_MAX;
    }
}

/* What the executor counts: with the holes of MPI_SHORT_INT. */
static size_t spanned(size_t bytes, newrma_action_t action)
{
    return NEWRMA_SHORT_INT == newrma_element(action)
               ? bytes / (sizeof(short) + sizeof(int)) * newrma_element_size(action)
               : bytes;
}

/* An operand that is shorter than the target updates its start. All of it is fetched. */
static int route(newrma_peer_t *peer, newrma_operation_t *operation, size_t updated, size_t fetched)
{
    if (updated > 0 && fetched > updated) {
        newrma_operation_t start = *operation;
        start.bytes = updated;
        start.request = NULL;
        int error = newrma_route_issue(peer, &start);
        if (MPI_SUCCESS != error) {
            return error;
        }
        newrma_cursor_skip(&operation->target, updated);
        newrma_cursor_skip(&operation->result, updated);
        operation->action = newrma_action(NEWRMA_NO_OP, newrma_element(operation->action), true);
        operation->bytes = fetched - updated;
    }
    return newrma_route_issue(peer, operation);
}

static int bind_and_route(newrma_peer_t *peer, const newrma_call_t *call, newrma_action_t action,
                          size_t updated, size_t fetched)
{
    newrma_operation_t operation;
    newrma_operation_init_dense(&operation, action, 0, newrma_max(updated, fetched), NULL, NULL);
    operation.request = call->request;
    find_hull(&operation, &call->target);

    binding_t bindings[3];
    bindings[0].owned = bindings[1].owned = bindings[2].owned = NULL;
    newrma_buffer_t target = {0, call->target.count, call->target.type};
    int error = MPI_SUCCESS;
    if (!point_at(&operation.target, &bindings[0], target, newrma_element(action))
        || (updated > 0
            && !point_at(&operation.operand, &bindings[1], call->operand, newrma_element(action)))
        || (fetched > 0
            && !point_at(&operation.result, &bindings[2], call->result, newrma_element(action)))) {
        error = NEWRMA_ERROR(MPI_ERR_NO_MEM, "not enough memory to flatten a datatype");
    }
    if (MPI_SUCCESS == error) {
        error = place_target(peer, (ptrdiff_t) call->target.address, &operation);
    }
    error = MPI_SUCCESS == error ? check_buffers(peer->window, &operation) : error;
    error = MPI_SUCCESS == error ? route(peer, &operation, updated, fetched) : error;
    for (size_t i = 0; i < NEWRMA_COUNT_OF(bindings); i++) {
        if (NULL != bindings[i].owned) {
            newrma_layout_release(bindings[i].owned);
        }
    }
    return error;
}

int newrma_issue(newrma_window_t *window, const newrma_call_t *call)
{
    newrma_peer_t *peer = newrma_peer(window, call->rank);
    int error = check_epoch(window, peer);
    size_t target_bytes = bytes_of(&call->target);
    if (MPI_SUCCESS == error && (target_bytes > 0 || OMPI_OP_BASE_FORTRAN_NULL == call->op)) {
        error = check_arguments(call);
    }
    if (MPI_SUCCESS != error) {
        return error;
    }
    /* As in a send and its receive, the destination may have room to spare. */
    size_t updated = OMPI_OP_BASE_FORTRAN_NO_OP == call->op ? 0 : bytes_of(&call->operand);
    size_t fetched = call->fetches ? target_bytes : 0;
    if (updated > target_bytes || (fetched > 0 && fetched > bytes_of(&call->result))) {
        return NEWRMA_ERROR(MPI_ERR_TYPE,
                            "the counts and datatypes send %zu bytes to where %zu fit",
                            updated > target_bytes ? updated : fetched,
                            updated > target_bytes ? target_bytes : bytes_of(&call->result));
    }
    if (0 == updated && 0 == fetched) {
        return MPI_SUCCESS;
    }
    newrma_action_t action;
    error = choose_action(call, &action);
    action = 0 == updated ? newrma_action(NEWRMA_NO_OP, newrma_element(action), true) : action;
    return MPI_SUCCESS == error ? bind_and_route(peer, call, action, spanned(updated, action),
                                                 spanned(fetched, action))
                                : error;
}
