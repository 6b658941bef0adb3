/*
 * Each call only describes itself. The common case, equal dense buffers on a mapped target in an
 * open epoch, is then done in line. Anything else, errors included, goes on to issue.c.
 */
#include "rma/calls.h"

#include "compat/report.h"
#include "rma/element.h"
#include "rma/issue.h"
#include "route/mapped.h"
#include "window/progress.h"

/* The parameters of the calls, in Open MPI's order, and the descriptions made of them. */
#define ORIGIN(qualifier)                                                                          \
    qualifier void *origin, newrma_count_t origin_count, ompi_datatype_t *origin_type
#define RESULT void *result, newrma_count_t result_count, ompi_datatype_t *result_type
#define TARGET int rank, ptrdiff_t displacement, newrma_count_t count, ompi_datatype_t *type
#define ORIGIN_ARGUMENTS origin, origin_count, origin_type
#define RESULT_ARGUMENTS result, result_count, result_type
#define TARGET_ARGUMENTS rank, displacement, count, type

#define BUFFER(address, count, type)                                                               \
    {                                                                                              \
        (uintptr_t)(address), (size_t) (count), type                                               \
    }
#define NO_BUFFER BUFFER(0, 0, NULL)
#define ORIGIN_BUFFER BUFFER(origin, origin_count, origin_type)
#define RESULT_BUFFER BUFFER(result, result_count, result_type)
/* It gives every member, or the compiler would first clear the whole with a slow instruction. */
#define CALL(op, is_atomic, fetches, operand, result)                                              \
    ((newrma_call_t){op, is_atomic, fetches, rank, BUFFER(displacement, count, type), operand,     \
                     result, request})

#define PUT CALL(OMPI_OP_BASE_FORTRAN_REPLACE, false, false, ORIGIN_BUFFER, NO_BUFFER)
#define GET CALL(OMPI_OP_BASE_FORTRAN_NO_OP, false, true, NO_BUFFER, ORIGIN_BUFFER)
#define ACCUMULATE CALL(newrma_op_handle(op), true, false, ORIGIN_BUFFER, NO_BUFFER)
#define GET_ACCUMULATE CALL(newrma_op_handle(op), true, true, ORIGIN_BUFFER, RESULT_BUFFER)

NEWRMA_INLINE bool is_like(newrma_buffer_t buffer, newrma_buffer_t target)
{
    return buffer.type == target.type && buffer.count == target.count;
}

/* Whether the buffers are dense and alike, and the action is known to be valid. */
NEWRMA_INLINE bool is_dense(newrma_call_t call, newrma_action_t *action, ptrdiff_t *bytes)
{
    const opal_datatype_t *type = &call.target.type->super;
    if (NEWRMA_UNLIKELY(
            (OMPI_OP_BASE_FORTRAN_NO_OP != call.op && !is_like(call.operand, call.target))
            || (call.fetches && !is_like(call.result, call.target)))) {
        return false;
    }
    if (call.is_atomic) {
        *action = newrma_known_action(call.target.type, call.op);
        if (NEWRMA_UNLIKELY(0 == *action)) {
            return false;
        }
        *action |= call.fetches ? NEWRMA_FETCHES : 0;
    } else {
        *action =
            newrma_action(call.fetches ? NEWRMA_NO_OP : NEWRMA_REPLACE, NEWRMA_RAW, call.fetches);
    }
    /* Open MPI's flag for no gaps stays set when an empty member widens a struct. */
    return (call.is_atomic
            || (0 != (type->flags & OPAL_DATATYPE_FLAG_CONTIGUOUS) && 0 == type->true_lb
                && (size_t) (type->ub - type->lb) == type->size))
           && !__builtin_mul_overflow((ptrdiff_t) call.target.count, (ptrdiff_t) type->size, bytes);
}

static NEWRMA_NOINLINE int execute_atomically(size_t offset, size_t bytes, const void *operand,
                                              void *result, newrma_action_t action, uintptr_t base,
                                              newrma_gate_t *gate, newrma_visitor_t visitor)
{
    newrma_target_t target = {base, gate, visitor};
    bool stored = NEWRMA_NO_OP != newrma_op(action);
    if (newrma_element_size(action) == bytes) {
        stored = newrma_execute_one(target, action, offset, operand, result);
    } else {
        newrma_execute_array(target, action, offset, bytes, operand, result);
    }
    newrma_this_thread->owes_fence |= stored;
    return MPI_SUCCESS;
}

NEWRMA_INLINE int issue_dense(const ompi_win_t *win, newrma_call_t call, newrma_action_t action,
                              size_t bytes)
{
    newrma_window_t *window = newrma_window_of(win);
    newrma_peer_t *peer = newrma_peer_if_known(window, call.rank);
    newrma_thread_t *thread = newrma_this_thread;
    const void *operand = (const void *) call.operand.address;
    void *result = (void *) call.result.address;
    ptrdiff_t displacement = (ptrdiff_t) call.target.address;
    ptrdiff_t offset;
    newrma_target_t target;
    if (NEWRMA_UNLIKELY(
            NULL == peer || NULL == thread || !newrma_peer_is_open(window, peer)
            || (call.is_atomic ? window->checks_atomics : window->checks_devices)
            || (NULL == operand && NEWRMA_NO_OP != newrma_op(action))
            || (call.fetches && NULL == result)
            || __builtin_mul_overflow(displacement, (ptrdiff_t) peer->disp_unit, &offset)
            || !newrma_mapped_target(window, peer, thread, (size_t) offset, bytes, call.is_atomic,
                                     &target))) {
        return newrma_issue_dense(window, call.rank, displacement, bytes, operand, result, action,
                                  call.request);
    }
    newrma_mapped_count(window, thread, bytes);
    if (!call.is_atomic) {
        if (!call.fetches) {
            thread->owes_fence = true;
        }
        newrma_execute_dense(target, action, (size_t) offset, bytes, operand, result);
        return MPI_SUCCESS;
    }
    newrma_update_t update = {(void *) (target.base + (size_t) offset), operand, result, action};
    return NEWRMA_LIKELY(1 == call.target.count && 0 != (action & NEWRMA_HAS_INSTRUCTION)
                         && newrma_gate_update_as_owner(target.gate, (size_t) offset, update, true,
                                                        target.visitor))
               ? MPI_SUCCESS
               : execute_atomically((size_t) offset, bytes, operand, result, action, target.base,
                                    target.gate, target.visitor);
}

/* Defines a call, its request form, and the twin that takes what is not dense. */
#define DEFINE_CALL(name, description, parameters, arguments)                                      \
    static NEWRMA_NOINLINE int general_##name(SPREAD parameters, ompi_win_t *win,                  \
                                              ompi_request_t **request)                            \
    {                                                                                              \
        return newrma_issue(newrma_window_of(win), &(description));                                \
    }                                                                                              \
                                                                                                   \
    NEWRMA_INLINE int issue_##name(SPREAD parameters, ompi_win_t *win, ompi_request_t **request)   \
    {                                                                                              \
        newrma_action_t action;                                                                    \
        ptrdiff_t bytes;                                                                           \
        return NEWRMA_LIKELY(is_dense(description, &action, &bytes))                               \
                   ? issue_dense(win, description, action, (size_t) bytes)                         \
                   : general_##name(SPREAD arguments, win, request);                               \
    }                                                                                              \
                                                                                                   \
    static int name(SPREAD parameters, ompi_win_t *win)                                            \
    {                                                                                              \
        return issue_##name(SPREAD arguments, win, NULL);                                          \
    }                                                                                              \
                                                                                                   \
    static int r##name(SPREAD parameters, ompi_win_t *win, ompi_request_t **request)               \
    {                                                                                              \
        *request = &ompi_request_empty;                                                            \
        /* A program may poll with it, as waiting for a finished request makes no progress. */     \
        if ((description).fetches) {                                                               \
            newrma_spend_credit(1);                                                                \
        }                                                                                          \
        return issue_##name(SPREAD arguments, win, request);                                       \
    }
#define SPREAD(...) __VA_ARGS__

DEFINE_CALL(put, PUT, (ORIGIN(const), TARGET), (ORIGIN_ARGUMENTS, TARGET_ARGUMENTS))
DEFINE_CALL(get, GET, (ORIGIN(), TARGET), (ORIGIN_ARGUMENTS, TARGET_ARGUMENTS))
DEFINE_CALL(accumulate, ACCUMULATE, (ORIGIN(const), TARGET, ompi_op_t *op),
            (ORIGIN_ARGUMENTS, TARGET_ARGUMENTS, op))
DEFINE_CALL(get_accumulate, GET_ACCUMULATE, (ORIGIN(const), RESULT, TARGET, ompi_op_t *op),
            (ORIGIN_ARGUMENTS, RESULT_ARGUMENTS, TARGET_ARGUMENTS, op))

NEWRMA_INLINE newrma_call_t single(const void *operand, void *result, ompi_datatype_t *type,
                                   int rank, ptrdiff_t displacement, unsigned op)
{
    size_t count = 1;
    ompi_request_t **request = NULL;
    return CALL(op, true, true, BUFFER(operand, 1, type), BUFFER(result, 1, type));
}

static NEWRMA_NOINLINE int general_single(const void *operand, void *result, ompi_datatype_t *type,
                                          int rank, ptrdiff_t displacement, unsigned op,
                                          ompi_win_t *win)
{
    if (!ompi_datatype_is_predefined(type)) {
        return NEWRMA_ERROR(MPI_ERR_TYPE, "%s takes only a predefined type",
                            NEWRMA_COMPARE_SWAP_HANDLE == op ? "MPI_Compare_and_swap"
                                                             : "MPI_Fetch_and_op");
    }
    newrma_call_t call = single(operand, result, type, rank, displacement, op);
    return newrma_issue(newrma_window_of(win), &call);
}

static int fetch_and_op(const void *origin, void *result, ompi_datatype_t *type, int rank,
                        ptrdiff_t displacement, ompi_op_t *op, ompi_win_t *win)
{
    newrma_call_t call = single(origin, result, type, rank, displacement, newrma_op_handle(op));
    newrma_action_t action;
    ptrdiff_t bytes;
    return NEWRMA_LIKELY(is_dense(call, &action, &bytes))
               ? issue_dense(win, call, action, (size_t) bytes)
               : general_single(origin, result, type, rank, displacement, call.op, win);
}

static int compare_and_swap(const void *origin, const void *expected, void *result,
                            ompi_datatype_t *type, int rank, ptrdiff_t displacement,
                            ompi_win_t *win)
{
    if (NEWRMA_UNLIKELY(newrma_window_of(win)->checks_devices)) {
        int error = newrma_check_host_memory(origin, expected);
        if (MPI_SUCCESS != error) {
            return error;
        }
    }
    /* Types that are larger or derived will be refused, and so will a missing operand. */
    char values[2 * sizeof(uint64_t)];
    const char *operand = NULL;
    size_t size = type->super.size;
    if (NEWRMA_LIKELY(NULL != origin && NULL != expected && size - 1 < sizeof(uint64_t)
                      && ompi_datatype_is_predefined(type))) {
        newrma_copy_small(values, origin, size);
        newrma_copy_small(values + size, expected, size);
        operand = values;
    }
    newrma_call_t call =
        single(operand, result, type, rank, displacement, NEWRMA_COMPARE_SWAP_HANDLE);
    newrma_action_t action;
    ptrdiff_t bytes;
    if (NEWRMA_UNLIKELY(!is_dense(call, &action, &bytes))) {
        return general_single(operand, result, type, rank, displacement, call.op, win);
    }
    return issue_dense(win, call, action, size);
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
