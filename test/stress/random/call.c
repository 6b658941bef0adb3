#include "call.h"

#include <stdio.h>
#include <string.h>

enum { SPOILED = 0xdd, MAX_TEXT = 4 * SHAPE_TEXT };

static size_t span(const buffer_t *buffer)
{
    return buffer->shape.high - buffer->shape.low;
}

static char *element_in(const buffer_t *buffer, char *memory, int index)
{
    return memory + (buffer->shape.offsets[index] - buffer->shape.low);
}

/* What MPI is given. It lies outside the memory unless the shape starts at 0. */
static void *address(const buffer_t *buffer)
{
    return (void *) ((uintptr_t) buffer->memory - buffer->shape.low);
}

/* The buffer is to end up with these values, and with its holes as they were. */
static buffer_t buffer_open(dice_t *dice, shape_t shape, const char *values)
{
    buffer_t buffer = {.shape = shape};
    unsigned seed = roll(dice, INT32_MAX);
    buffer.memory = pattern_alloc(span(&buffer), seed);
    buffer.expected = pattern_alloc(span(&buffer), seed);
    for (int i = 0; i < shape.length; i++) {
        value_apply(shape.element, MPI_REPLACE, values + i * shape.element_size,
                    element_in(&buffer, buffer.expected, i));
    }
    return buffer;
}

static void buffer_close(buffer_t *buffer)
{
    for (int i = 0; i < buffer->shape.length; i++) {
        element_normalize(buffer->shape.element, element_in(buffer, buffer->memory, i));
    }
    CHECK_BYTES(buffer->expected, buffer->memory, span(buffer));
    memset(buffer->memory, SPOILED, span(buffer));
    guarded_free(buffer->memory);
    guarded_free(buffer->expected);
    shape_free(&buffer->shape);
}

static void describe(const pending_t *pending, bool aloud)
{
    const step_t *step = pending->step;
    const site_t *site = step->site;
    char text[MAX_TEXT];
    snprintf(text, sizeof text,
             "%s %s from rank %d to rank %d's area %d at %td: %d of %s; origin %s; result %s",
             call_traits[step->call].name, step->op_name, step->origin, site->target, site->area,
             site->start, step->length, site->shape.text, pending->origin.shape.text,
             pending->result.shape.text);
    check_context("%s", text);
    if (aloud) {
        printf("# %s\n", text);
    }
}

static void issue(const stage_t *stage, pending_t *pending, MPI_Request *request)
{
    const step_t *step = pending->step;
    const site_t *site = step->site;
    bool is_whole = WHOLE_SITE == step->only;
    int rank = site->target;
    MPI_Aint offset = site->start + (is_whole ? 0 : site->shape.offsets[step->only]);
    MPI_Aint at = stage->addresses[rank][site->area] + offset / stage->program->members[rank].unit;
    int count = is_whole ? site->shape.count : 1;
    MPI_Datatype type = is_whole ? site->shape.type : site->shape.element->type;
    MPI_Op op = step->op;
    char *origin = address(&pending->origin);
    char *result = address(&pending->result);

#define ORIGIN origin, pending->origin.shape.count, pending->origin.shape.type
#define RESULT result, pending->result.shape.count, pending->result.shape.type
#define EITHER(plain, with_request, ...)                                                           \
    (NULL == request ? plain(__VA_ARGS__, stage->win)                                              \
                     : with_request(__VA_ARGS__, stage->win, request))
    switch (step->call) {
    case CALL_PUT:
        EITHER(MPI_Put, MPI_Rput, ORIGIN, rank, at, count, type);
        break;
    case CALL_GET:
        EITHER(MPI_Get, MPI_Rget, RESULT, rank, at, count, type);
        break;
    case CALL_ACCUMULATE:
        EITHER(MPI_Accumulate, MPI_Raccumulate, ORIGIN, rank, at, count, type, op);
        break;
    case CALL_GET_ACCUMULATE:
        EITHER(MPI_Get_accumulate, MPI_Rget_accumulate, ORIGIN, RESULT, rank, at, count, type, op);
        break;
    case CALL_FETCH_AND_OP:
        MPI_Fetch_and_op(origin, result, type, rank, at, op, stage->win);
        break;
    default:
        MPI_Compare_and_swap(origin, origin + site->shape.element_size, result, type, rank, at,
                             stage->win);
    }
}

static shape_t choose_shape(dice_t *dice, const step_t *step, int length)
{
    const element_t *element = step->site->shape.element;
    return call_traits[step->call].single ? shape_plain(element, length)
                                          : shape_choose(dice, element, length);
}

pending_t call_start(const stage_t *stage, const step_t *step, bool may_use_request)
{
    dice_t dice = step->dice;
    int sent = MPI_NO_OP == step->op ? 0 : step->length;
    sent += CALL_COMPARE_AND_SWAP == step->call;
    int fetched = NULL == step->results ? 0 : step->length;

    pending_t pending = {step, .request = MPI_REQUEST_NULL};
    pending.origin = buffer_open(&dice, choose_shape(&dice, step, sent), step->operands);
    pending.result = buffer_open(&dice, choose_shape(&dice, step, fetched), step->results);
    memcpy(pending.origin.memory, pending.origin.expected, span(&pending.origin));
    describe(&pending, job_setting("NEWRMA_TEST_TRACE", 0));
    issue(stage, &pending, may_use_request && one_in(&dice, 3) ? &pending.request : NULL);
    if (one_in(&dice, 2)) {
        shape_free_type(&pending.origin.shape);
        shape_free_type(&pending.result.shape);
    }
    return pending;
}

void call_finish(pending_t *pending)
{
    describe(pending, false);
    for (int done = 0 == pending->step->length % 2; !done;) {
        MPI_Test(&pending->request, &done, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&pending->request, MPI_STATUS_IGNORE);
    buffer_close(&pending->origin);
    buffer_close(&pending->result);
    pending->step = NULL;
}
