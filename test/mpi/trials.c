#include "trials.h"

#include <string.h>

enum { GAP_BYTES = 16 };

typedef enum { ROLE_SOURCE, ROLE_TARGET, ROLE_RESULT, ROLE_COUNT } role_t;

/* One side of a trial, as its buffer is before the call. Any rank can build any rank's. */
typedef struct {
    layout_t layout;
    span_t span;
    char *buffer;
} side_t;

typedef struct {
    const trial_t *trial;
    int index;
    size_t offset; /* of its span in the window */
    side_t source;
    side_t result;
} run_t;

void trials_add(trials_t *trials, const variant_t *variant, trial_t trial)
{
    const call_traits_t *traits = &call_traits[trial.call];
    if (traits->single || (traits->has_request && variant->sync & SYNCS_ACTIVE)
        || (NULL != trial.op && !traits->atomic) || (MPI_NO_OP == trial.op && !traits->fetches)) {
        return;
    }
    REQUIRE(trials->count < MAX_TRIALS);
    trials->list[trials->count++] = trial;
}

static layout_t build(const trial_t *trial, role_t role)
{
    const shape_t shapes[ROLE_COUNT] = {trial->source, trial->target, trial->result};
    return shape_build(shapes[role], trial->element, trial->elements);
}

static side_t side_open(const run_t *run, role_t role, int owner)
{
    side_t side = {.layout = build(run->trial, role)};
    side.span = layout_span(side.layout);
    side.buffer =
        pattern_alloc(side.span.bytes, (owner * MAX_TRIALS + run->index) * ROLE_COUNT + role);
    return side;
}

static void side_close(const run_t *run, side_t side)
{
    layout_free(side.layout, run->trial->element);
    guarded_free(side.buffer);
}

static void *side_pack(side_t side, int *bytes)
{
    MPI_Type_size(side.layout.type, bytes);
    *bytes *= side.layout.count;
    void *packed = guarded_alloc(*bytes);
    MPI_Pack(side.buffer + side.span.zero, side.layout.count, side.layout.type, packed, *bytes,
             &(int){0}, MPI_COMM_SELF);
    return packed;
}

static void model_transfer(side_t from, side_t to, MPI_Op op)
{
    int bytes;
    uint32_t *data = side_pack(from, &bytes);
    if (MPI_SUM == op) {
        uint32_t *old = side_pack(to, &bytes);
        for (size_t i = 0; i < bytes / sizeof *data; i++) {
            data[i] += old[i];
        }
        guarded_free(old);
    }
    MPI_Unpack(data, bytes, &(int){0}, to.buffer + to.span.zero, to.layout.count, to.layout.type,
               MPI_COMM_SELF);
    guarded_free(data);
}

/* Builds a short-lived layout for one of the origin's buffers, and gives its zero address. */
static void *describe(const trial_t *trial, role_t role, side_t side, layout_t *layout)
{
    *layout = build(trial, role);
    if (!trial->absolute) {
        return side.buffer + side.span.zero;
    }
    layout_t relative = *layout;
    MPI_Aint address;
    MPI_Get_address(side.buffer + side.span.zero, &address);
    layout->count = 1;
    MPI_Type_create_hindexed(1, &relative.count, &address, relative.type, &layout->type);
    MPI_Type_commit(&layout->type);
    layout_free(relative, trial->element);
    return MPI_BOTTOM;
}

static void issue(window_t *window, int target, run_t *run, MPI_Request *request)
{
    const trial_t *trial = run->trial;
    run->source = side_open(run, ROLE_SOURCE, window->rank);
    run->result = side_open(run, ROLE_RESULT, window->rank);
    operation_t operation = {trial->call, target, .layout = build(trial, ROLE_TARGET),
                             .op = trial->op};
    operation.offset = run->offset + layout_span(operation.layout).zero;
    operation.source = describe(trial, ROLE_SOURCE, run->source, &operation.source_layout);
    operation.result = describe(trial, ROLE_RESULT, run->result, &operation.result_layout);
    operation_issue(window, operation, request);
    layout_free(operation.layout, trial->element);
    layout_free(operation.source_layout, trial->element);
    layout_free(operation.result_layout, trial->element);
}

static void check_as_origin(const window_t *window, int target, const run_t *run)
{
    side_t expected = side_open(run, ROLE_RESULT, window->rank);
    if (call_traits[run->trial->call].fetches) {
        side_t fetched = side_open(run, ROLE_TARGET, target);
        model_transfer(fetched, expected, MPI_REPLACE);
        side_close(run, fetched);
    }
    CHECK_BYTES(expected.buffer, run->result.buffer, expected.span.bytes);
    side_close(run, expected);
}

static void check_as_target(const window_t *window, int origin, const run_t *run)
{
    side_t expected = side_open(run, ROLE_TARGET, window->rank);
    if (call_traits[run->trial->call].writes && MPI_NO_OP != run->trial->op) {
        side_t sent = side_open(run, ROLE_SOURCE, origin);
        model_transfer(sent, expected, run->trial->op);
        side_close(run, sent);
    }
    static const char untouched[GAP_BYTES];
    const char *window_memory = (char *) window->base + run->offset;
    CHECK_BYTES(untouched, window_memory - GAP_BYTES, GAP_BYTES);
    CHECK_BYTES(expected.buffer, window_memory, expected.span.bytes);
    side_close(run, expected);
}

static void run_epoch(window_t *window, run_t *runs, int count, int distance)
{
    int target = (window->rank + distance) % window->size;
    int origin = (window->rank + window->size - distance) % window->size;
    for (int i = 0; i < count; i++) {
        side_t own = side_open(&runs[i], ROLE_TARGET, window->rank);
        memcpy((char *) window->base + runs[i].offset, own.buffer, own.span.bytes);
        side_close(&runs[i], own);
    }
    MPI_Request requests[MAX_TRIALS];
    epoch_begin(window, target);
    for (int i = 0; i < count; i++) {
        issue(window, target, &runs[i], &requests[i]);
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    epoch_end(window);
    for (int i = 0; i < count; i++) {
        const trial_t *trial = runs[i].trial;
        check_context("trial %d, %s of %d elements, source %s, target %s, result %s, distance %d",
                      i, call_traits[trial->call].name, trial->elements, shape_name(trial->source),
                      shape_name(trial->target), shape_name(trial->result), distance);
        check_as_origin(window, target, &runs[i]);
        check_as_target(window, origin, &runs[i]);
        side_close(&runs[i], runs[i].source);
        side_close(&runs[i], runs[i].result);
    }
}

void trials_run(const trials_t *trials, const variant_t *variant)
{
    REQUIRE(0 < trials->count);
    run_t *runs = guarded_alloc(trials->count * sizeof *runs);
    size_t end = 0;
    for (int i = 0; i < trials->count; i++) {
        const trial_t *trial = &trials->list[i];
        runs[i] = (run_t){trial, i, .offset = (end / GAP_BYTES + 2) * GAP_BYTES + trial->skew};
        layout_t layout = build(trial, ROLE_TARGET);
        end = runs[i].offset + layout_span(layout).bytes;
        layout_free(layout, trial->element);
    }
    window_t *window =
        window_open_with(variant, (window_spec_t){.bytes = end, .info = trials->info});
    run_epoch(window, runs, trials->count, 1);
    run_epoch(window, runs, trials->count, 0);
    window_close(window);
    guarded_free(runs);
}
