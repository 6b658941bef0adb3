/* The ten data calls. A request form includes the wait for its request. */
#include "transfer.h"

#define ORIGIN(s) (s)->origin, (s)->count, (s)->type
#define RESULT(s) (s)->result, (s)->count, (s)->type
#define TARGET(s) (s)->target, (s)->displacement, (s)->target_count, (s)->target_type

static void nothing(slot_t *slot)
{
    (void) slot;
}

static void put(slot_t *slot)
{
    MPI_Put(ORIGIN(slot), TARGET(slot), slot->win);
}

static void get(slot_t *slot)
{
    MPI_Get(RESULT(slot), TARGET(slot), slot->win);
}

static void accumulate(slot_t *slot)
{
    MPI_Accumulate(ORIGIN(slot), TARGET(slot), slot->op, slot->win);
}

static void get_accumulate(slot_t *slot)
{
    MPI_Get_accumulate(ORIGIN(slot), RESULT(slot), TARGET(slot), slot->op, slot->win);
}

static void fetch_and_op(slot_t *slot)
{
    MPI_Fetch_and_op(slot->origin, slot->result, slot->type, slot->target, slot->displacement,
                     slot->op, slot->win);
}

/* Every swap succeeds and adds the origin's word, so it is checked as a sum is. */
static void compare_and_swap(slot_t *slot)
{
    slot->compare = slot->swap;
    slot->swap += *slot->origin;
    MPI_Compare_and_swap(&slot->swap, &slot->compare, slot->result, slot->type, slot->target,
                         slot->displacement, slot->win);
}

static void rput(slot_t *slot)
{
    MPI_Request request;
    MPI_Rput(ORIGIN(slot), TARGET(slot), slot->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void rget(slot_t *slot)
{
    MPI_Request request;
    MPI_Rget(RESULT(slot), TARGET(slot), slot->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void raccumulate(slot_t *slot)
{
    MPI_Request request;
    MPI_Raccumulate(ORIGIN(slot), TARGET(slot), slot->op, slot->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void rget_accumulate(slot_t *slot)
{
    MPI_Request request;
    MPI_Rget_accumulate(ORIGIN(slot), RESULT(slot), TARGET(slot), slot->op, slot->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static const call_t calls[] = {
    {"nothing", nothing, EFFECT_NONE, CALL_BYTES},
    {"put", put, EFFECT_REPLACE, CALL_BYTES},
    {"get", get, EFFECT_NONE, CALL_BYTES | CALL_FETCHES},
    {"acc", accumulate, EFFECT_SUM, CALL_TAKES_OP},
    {"get_acc", get_accumulate, EFFECT_SUM, CALL_TAKES_OP | CALL_FETCHES},
    {"fetch_op", fetch_and_op, EFFECT_SUM, CALL_TAKES_OP | CALL_FETCHES | CALL_ONE_WORD},
    {"cas", compare_and_swap, EFFECT_SUM, CALL_FETCHES | CALL_ONE_WORD},
    {"rput", rput, EFFECT_REPLACE, CALL_BYTES | CALL_REQUEST},
    {"rget", rget, EFFECT_NONE, CALL_BYTES | CALL_FETCHES | CALL_REQUEST},
    {"racc", raccumulate, EFFECT_SUM, CALL_TAKES_OP | CALL_REQUEST},
    {"rget_acc", rget_accumulate, EFFECT_SUM, CALL_TAKES_OP | CALL_FETCHES | CALL_REQUEST},
};

const call_t *call_choose(case_t *spec)
{
    const call_t *call = CASE_CHOOSE(spec, calls);
    if (NULL == call) {
        job_fail("%s names no data call (such as put) and no kernel (such as halo)", spec->name);
    }
    return call;
}
