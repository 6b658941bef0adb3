#include "operation.h"

const call_traits_t call_traits[CALL_COUNT] = {
    [CALL_PUT] = {"MPI_Put", .writes = true},
    [CALL_GET] = {"MPI_Get", .fetches = true},
    [CALL_ACCUMULATE] = {"MPI_Accumulate", .writes = true, .atomic = true},
    [CALL_GET_ACCUMULATE] = {"MPI_Get_accumulate", .writes = true, .fetches = true, .atomic = true},
    [CALL_FETCH_AND_OP] = {"MPI_Fetch_and_op", .writes = true, .fetches = true, .atomic = true,
                           .single = true},
    [CALL_COMPARE_AND_SWAP] = {"MPI_Compare_and_swap", .writes = true, .fetches = true,
                               .atomic = true, .single = true},
    [CALL_RPUT] = {"MPI_Rput", .writes = true, .has_request = true},
    [CALL_RGET] = {"MPI_Rget", .fetches = true, .has_request = true},
    [CALL_RACCUMULATE] = {"MPI_Raccumulate", .writes = true, .atomic = true, .has_request = true},
    [CALL_RGET_ACCUMULATE] = {"MPI_Rget_accumulate", .writes = true, .fetches = true,
                              .atomic = true, .has_request = true},
};

static int dispatch(const operation_t *o, MPI_Aint at, MPI_Win win, MPI_Request *request)
{
    layout_t in = o->source_layout;
    layout_t out = o->result_layout;
    int count = o->layout.count;
    MPI_Datatype type = o->layout.type;
    switch (o->call) {
    case CALL_PUT:
        return MPI_Put(o->source, in.count, in.type, o->target, at, count, type, win);
    case CALL_GET:
        return MPI_Get(o->result, out.count, out.type, o->target, at, count, type, win);
    case CALL_ACCUMULATE:
        return MPI_Accumulate(o->source, in.count, in.type, o->target, at, count, type, o->op, win);
    case CALL_GET_ACCUMULATE:
        return MPI_Get_accumulate(o->source, in.count, in.type, o->result, out.count, out.type,
                                  o->target, at, count, type, o->op, win);
    case CALL_FETCH_AND_OP:
        return MPI_Fetch_and_op(o->source, o->result, type, o->target, at, o->op, win);
    case CALL_COMPARE_AND_SWAP:
        return MPI_Compare_and_swap(o->source, o->compare, o->result, type, o->target, at, win);
    case CALL_RPUT:
        return MPI_Rput(o->source, in.count, in.type, o->target, at, count, type, win, request);
    case CALL_RGET:
        return MPI_Rget(o->result, out.count, out.type, o->target, at, count, type, win, request);
    case CALL_RACCUMULATE:
        return MPI_Raccumulate(o->source, in.count, in.type, o->target, at, count, type, o->op, win,
                               request);
    default:
        return MPI_Rget_accumulate(o->source, in.count, in.type, o->result, out.count, out.type,
                                   o->target, at, count, type, o->op, win, request);
    }
}

/* Whether the type is predefined and has no padding. */
static bool is_plain(MPI_Datatype type)
{
    int unused;
    int combiner;
    MPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner);
    MPI_Aint lower_bound;
    MPI_Aint extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    int size;
    MPI_Type_size(type, &size);
    return MPI_COMBINER_NAMED == combiner && size == extent;
}

static traffic_t traffic_of(const operation_t *o)
{
    MPI_Count size;
    MPI_Type_size_x(o->layout.type, &size);
    const call_traits_t *traits = &call_traits[o->call];
    if (0 == size || 0 == o->layout.count) {
        return TRAFFIC_NONE;
    }
    layout_t local = traits->fetches ? o->result_layout : o->source_layout;
    if (!is_plain(o->layout.type) || !is_plain(local.type)) {
        return TRAFFIC_ANY;
    }
    if (!traits->atomic) {
        return TRAFFIC_DENSE;
    }
    return (4 == size || 8 == size) && 0 == o->offset % size ? TRAFFIC_WORDS : TRAFFIC_ELEMENTS;
}

int operation_issue(window_t *window, operation_t operation, MPI_Request *request)
{
    if (NULL == operation.source_layout.type) {
        operation.source_layout = operation.layout;
    }
    if (NULL == operation.result_layout.type) {
        operation.result_layout = operation.layout;
    }
    if (NULL == operation.op) {
        operation.op = MPI_REPLACE;
    }
    bool is_rank = 0 <= operation.target && operation.target < window->size;
    MPI_Aint at = is_rank ? window_at(window, operation.target, operation.offset) : 0;
    MPI_Request made = MPI_REQUEST_NULL;
    int code = dispatch(&operation, at, window->win, &made);
    if (MPI_SUCCESS == code && is_rank) {
        window_expect(window, operation.target, traffic_of(&operation));
    }
    if (NULL != request) {
        *request = made;
    } else if (MPI_SUCCESS == code && call_traits[operation.call].has_request) {
        code = MPI_Wait(&made, MPI_STATUS_IGNORE);
    }
    return code;
}
