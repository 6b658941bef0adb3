/*
 * Each call only describes itself. The common case, equal dense buffers on a mapped target in an
 * open epoch, is then done in line; anything else, errors included, is left to issue.c.
 */
#include "rma/calls.h"

#include "compat/report.h"
#include "rma/element.h"
#include "rma/issue.h"
#include "route/mapped.h"

#define BUFFER(address, count, type)                                                               \
    ((newrma_buffer_t){(uintptr_t) (address), (size_t) (count), type})

typedef struct {
    newrma_action_t action;
    int rank;
    ptrdiff_t displacement;
    size_t shift; /* from the displacement to the data */
    size_t bytes;
    const void *operand;
    void *result;
    ompi_request_t **request;
} dense_call_t;

NEWRMA_INLINE bool try_mapped(newrma_window_t *window, dense_call_t call)
{
    newrma_peer_t *peer = newrma_peer_if_known(window, call.rank);
    newrma_thread_t *thread = newrma_this_thread;
    bool is_atomic = NEWRMA_RAW != call.action.element;
    ptrdiff_t offset;
    newrma_target_t target;
    if (NEWRMA_UNLIKELY(
            NULL == peer || NULL == thread || !newrma_peer_is_open(window, peer)
            || window->checks_devices || (is_atomic && window->native_atomics)
            || (NEWRMA_NO_OP != call.action.op && NULL == call.operand)
            || (call.action.fetches && NULL == call.result)
            || __builtin_mul_overflow(call.displacement, (ptrdiff_t) peer->disp_unit, &offset)
            || !newrma_mapped_target(window, peer, thread, (size_t) offset + call.shift, call.bytes,
                                     &target))) {
        return false;
    }
    newrma_mapped_count(window, thread, call.bytes);
    newrma_execute_dense(target, call.action, (size_t) offset + call.shift, call.bytes,
                         call.operand, call.result);
    return true;
}

NEWRMA_INLINE int issue_dense(ompi_win_t *win, dense_call_t call)
{
    newrma_window_t *window = newrma_window_of(win);
    if (NEWRMA_LIKELY(try_mapped(window, call))) {
        return MPI_SUCCESS;
    }
    newrma_operation_t operation;
    newrma_operation_init_dense(&operation, call.action, call.shift, call.bytes, call.operand,
                                call.result);
    operation.request = call.request;
    return newrma_issue_dense(window, call.rank, call.displacement, &operation);
}

NEWRMA_INLINE bool is_like(newrma_buffer_t buffer, newrma_buffer_t target)
{
    return buffer.type == target.type && buffer.count == target.count;
}

/* The action of a call on a predefined type with no gaps. False if it is none, or not valid. */
NEWRMA_INLINE bool is_simple_accumulate(newrma_op_t op, const ompi_datatype_t *type, bool fetches,
                                        newrma_action_t *action)
{
    *action = (newrma_action_t){(uint8_t) op, (uint8_t) newrma_known_element(type), fetches};
    return NEWRMA_RAW != action->element && NEWRMA_OP_COUNT != op
           && NULL != newrma_action_kernel(*action);
}

NEWRMA_INLINE int issue(ompi_win_t *win, newrma_call_t call)
{
    if (NULL != call.request) {
        *call.request = &ompi_request_empty;
    }
    const opal_datatype_t *type = &call.target.type->super;
    newrma_action_t action = {call.op, NEWRMA_RAW, call.fetches};
    size_t bytes;
    if (NEWRMA_LIKELY((NEWRMA_NO_OP == call.op || is_like(call.operand, call.target))
                      && (!call.fetches || is_like(call.result, call.target))
                      && (call.is_atomic ? is_simple_accumulate(call.op, call.target.type,
                                                                call.fetches, &action)
                                         : 0 != (type->flags & OPAL_DATATYPE_FLAG_NO_GAPS))
                      && !__builtin_mul_overflow(call.target.count, type->size, &bytes))) {
        size_t shift = call.is_atomic ? 0 : (size_t) type->true_lb;
        return issue_dense(win,
                           (dense_call_t){action, call.rank, (ptrdiff_t) call.target.address, shift,
                                          bytes, (void *) (call.operand.address + shift),
                                          (void *) (call.result.address + shift), call.request});
    }
    /* A copy, or the call's escaping address would have it stored on the fast path too. */
    newrma_call_t general = call;
    return newrma_issue(newrma_window_of(win), &general);
}

NEWRMA_INLINE int rput(const void *origin, newrma_count_t origin_count,
                       ompi_datatype_t *origin_type, int rank, ptrdiff_t displacement,
                       newrma_count_t count, ompi_datatype_t *type, ompi_win_t *win,
                       ompi_request_t **request)
{
    return issue(win, (newrma_call_t){.op = NEWRMA_REPLACE,
                                      .rank = rank,
                                      .target = BUFFER(displacement, count, type),
                                      .operand = BUFFER(origin, origin_count, origin_type),
                                      .request = request});
}

NEWRMA_INLINE int rget(void *origin, newrma_count_t origin_count, ompi_datatype_t *origin_type,
                       int rank, ptrdiff_t displacement, newrma_count_t count,
                       ompi_datatype_t *type, ompi_win_t *win, ompi_request_t **request)
{
    return issue(win, (newrma_call_t){.op = NEWRMA_NO_OP,
                                      .fetches = true,
                                      .rank = rank,
                                      .target = BUFFER(displacement, count, type),
                                      .result = BUFFER(origin, origin_count, origin_type),
                                      .request = request});
}

NEWRMA_INLINE int raccumulate(const void *origin, newrma_count_t origin_count,
                              ompi_datatype_t *origin_type, int rank, ptrdiff_t displacement,
                              newrma_count_t count, ompi_datatype_t *type, ompi_op_t *op,
                              ompi_win_t *win, ompi_request_t **request)
{
    return issue(win, (newrma_call_t){.op = newrma_op_of(op),
                                      .is_atomic = true,
                                      .rank = rank,
                                      .target = BUFFER(displacement, count, type),
                                      .operand = BUFFER(origin, origin_count, origin_type),
                                      .request = request});
}

NEWRMA_INLINE int rget_accumulate(const void *origin, newrma_count_t origin_count,
                                  ompi_datatype_t *origin_type, void *result,
                                  newrma_count_t result_count, ompi_datatype_t *result_type,
                                  int rank, ptrdiff_t displacement, newrma_count_t count,
                                  ompi_datatype_t *type, ompi_op_t *op, ompi_win_t *win,
                                  ompi_request_t **request)
{
    return issue(win, (newrma_call_t){.op = newrma_op_of(op),
                                      .is_atomic = true,
                                      .fetches = true,
                                      .rank = rank,
                                      .target = BUFFER(displacement, count, type),
                                      .operand = BUFFER(origin, origin_count, origin_type),
                                      .result = BUFFER(result, result_count, result_type),
                                      .request = request});
}

static int put(const void *origin, newrma_count_t origin_count, ompi_datatype_t *origin_type,
               int rank, ptrdiff_t displacement, newrma_count_t count, ompi_datatype_t *type,
               ompi_win_t *win)
{
    return rput(origin, origin_count, origin_type, rank, displacement, count, type, win, NULL);
}

static int get(void *origin, newrma_count_t origin_count, ompi_datatype_t *origin_type, int rank,
               ptrdiff_t displacement, newrma_count_t count, ompi_datatype_t *type, ompi_win_t *win)
{
    return rget(origin, origin_count, origin_type, rank, displacement, count, type, win, NULL);
}

static int accumulate(const void *origin, newrma_count_t origin_count, ompi_datatype_t *origin_type,
                      int rank, ptrdiff_t displacement, newrma_count_t count, ompi_datatype_t *type,
                      ompi_op_t *op, ompi_win_t *win)
{
    return raccumulate(origin, origin_count, origin_type, rank, displacement, count, type, op, win,
                       NULL);
}

static int get_accumulate(const void *origin, newrma_count_t origin_count,
                          ompi_datatype_t *origin_type, void *result, newrma_count_t result_count,
                          ompi_datatype_t *result_type, int rank, ptrdiff_t displacement,
                          newrma_count_t count, ompi_datatype_t *type, ompi_op_t *op,
                          ompi_win_t *win)
{
    return rget_accumulate(origin, origin_count, origin_type, result, result_count, result_type,
                           rank, displacement, count, type, op, win, NULL);
}

static NEWRMA_COLD int issue_single_slowly(ompi_win_t *win, newrma_op_t op, const void *operand,
                                           void *result, ompi_datatype_t *type, int rank,
                                           ptrdiff_t displacement)
{
    if (!ompi_datatype_is_predefined(type)) {
        return NEWRMA_ERROR(MPI_ERR_TYPE, "%s takes only a predefined type",
                            NEWRMA_COMPARE_SWAP == op ? "MPI_Compare_and_swap"
                                                      : "MPI_Fetch_and_op");
    }
    return newrma_issue(newrma_window_of(win),
                        &(newrma_call_t){.op = op,
                                         .is_atomic = true,
                                         .fetches = true,
                                         .rank = rank,
                                         .target = BUFFER(displacement, 1, type),
                                         .operand = BUFFER(operand, 1, type),
                                         .result = BUFFER(result, 1, type)});
}

NEWRMA_INLINE int issue_single(ompi_win_t *win, newrma_op_t op, const void *operand, void *result,
                               ompi_datatype_t *type, int rank, ptrdiff_t displacement)
{
    newrma_action_t action;
    if (NEWRMA_UNLIKELY(!is_simple_accumulate(op, type, true, &action))) {
        return issue_single_slowly(win, op, operand, result, type, rank, displacement);
    }
    return issue_dense(win, (dense_call_t){action, rank, displacement, 0,
                                           newrma_action_size(action), operand, result, NULL});
}

static int fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                        ptrdiff_t displacement, ompi_op_t *op, ompi_win_t *win)
{
    return issue_single(win, newrma_op_of(op), origin, result, type, rank, displacement);
}

static int compare_and_swap(const void *origin, const void *expected, void *result,
                            ompi_datatype_t *type, int rank, ptrdiff_t displacement,
                            ompi_win_t *win)
{
    /* Only types that are refused are larger. */
    char operand[2 * sizeof(uint64_t)];
    size_t size = type->super.size;
    bool has_operand = NULL != origin && NULL != expected && size - 1 < sizeof(uint64_t);
    if (NEWRMA_LIKELY(has_operand && ompi_datatype_is_predefined(type))) {
        newrma_copy_small(operand, origin, size);
        newrma_copy_small(operand + size, expected, size);
    }
    return issue_single(win, NEWRMA_COMPARE_SWAP, has_operand ? operand : NULL, result, type, rank,
                        displacement);
}

void newrma_install_data_calls(ompi_osc_base_module_t *module)
{
    module->osc_put = put;
    module->osc_get = get;
    module->osc_accumulate = accumulate;
    module->osc_get_accumulate = get_accumulate;
    module->osc_fetch_and_op = fetch_and_op;
    module->osc_compare_and_swap = compare_and_swap;
    module->osc_rput = rput;
    module->osc_rget = rget;
    module->osc_raccumulate = raccumulate;
    module->osc_rget_accumulate = rget_accumulate;
}
