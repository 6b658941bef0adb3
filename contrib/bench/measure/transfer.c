/* Sets a transfer up from the words of its case, and runs it on one thread or two. */
#include "transfer.h"
#include "workload.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_WORDS = 16, THREAD_GAP_WORDS = 1024 };

static transfer_t transfer;
static uint64_t *origin_buffer;
static uint64_t *result_buffer;

static void issue_with_fresh_type(slot_t *slot)
{
    MPI_Datatype kept = slot->target_type;
    slot->target_type = layout_build_type(&transfer.layout, slot->type);
    transfer.call->issue(slot);
    MPI_Type_free(&slot->target_type);
    slot->target_type = kept;
}

static MPI_Group group_of(int first, int last)
{
    MPI_Group world = MPI_GROUP_NULL;
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{first, last, 1}}, &group);
    MPI_Group_free(&world);
    return group;
}

/* Rank 0 addresses the last rank, unless all address the last or each the next. */
static int choose_roles(case_t *spec)
{
    bool mutual = case_claim(spec, "mutual");
    bool commutes = EFFECT_SUM == transfer.effect && 0 != (transfer.call->traits & CALL_TAKES_OP);
    bool contended = !mutual && commutes && case_claim(spec, "contended");
    int last = job_size - 1;
    int target = mutual ? (job_rank + 1) % job_size : last;
    int source = mutual ? (job_rank + last) % job_size : 0;
    transfer.is_origin = mutual || contended || 0 == job_rank;
    transfer.is_target = mutual || last == job_rank;
    transfer.origins_per_target = contended ? job_size : 1;
    transfer.origins = group_of(source, contended ? last : source);
    transfer.targets = group_of(target, target);
    bool alone = !mutual && !contended && ACTIVE_TARGET != transfer.epoch->kind;
    if (!alone && (case_claim(spec, "busy") || case_claim(spec, "asleep"))) {
        job_fail("%s: the target takes part, so it cannot be busy or asleep", spec->name);
    }
    return target;
}

static MPI_Op choose_op(case_t *spec)
{
    unsigned traits = transfer.call->traits;
    transfer.effect = transfer.call->effect;
    if (0 == (traits & CALL_TAKES_OP)) {
        return MPI_OP_NULL;
    }
    transfer.doubles = case_claim(spec, "double");
    if (case_claim(spec, "replace")) {
        transfer.effect = EFFECT_REPLACE;
        return MPI_REPLACE;
    }
    if (0 != (traits & CALL_FETCHES) && case_claim(spec, "no_op")) {
        transfer.effect = EFFECT_NONE;
        return MPI_NO_OP;
    }
    return MPI_SUM;
}

/* An accumulate that only replaces or only fetches takes an odd size as bytes. */
static bool moves_bytes(void)
{
    bool odd = 0 != transfer.bytes % sizeof(uint64_t);
    return NULL == transfer.layout.shape
           && (0 != (transfer.call->traits & CALL_BYTES)
               || (odd && EFFECT_SUM != transfer.effect && !transfer.doubles));
}

static void require_legal(case_t *spec)
{
    unsigned traits = transfer.call->traits;
    bool request = 0 != (traits & CALL_REQUEST);
    const char *fault = NULL;
    if (!moves_bytes() && 0 != spec->size % sizeof(uint64_t)) {
        fault = "the size must be a multiple of 8";
    } else if (0 != (traits & CALL_ONE_WORD)
               && (sizeof(uint64_t) != spec->size || NULL != transfer.layout.shape)) {
        fault = "this call moves 8 contiguous bytes";
    } else if (request ? ACTIVE_TARGET == transfer.epoch->kind : case_claim(spec, "wait")) {
        fault = "'wait' needs a request form, and a request form needs a passive epoch";
    } else if (case_claim(spec, "sync") && !case_claim(spec, "nothing")) {
        fault = "'sync' goes with 'nothing' only";
    } else if (1 < transfer.threads && WITHIN_LOCK_ALL != transfer.epoch->kind) {
        fault = "threads share one epoch, so they need a flush";
    }
    if (NULL != fault) {
        job_fail("%s: %s", spec->name, fault);
    }
}

static void describe_data(slot_t *slot)
{
    bool contiguous = NULL == transfer.layout.shape;
    bool bytes = moves_bytes();
    MPI_Datatype word = transfer.doubles ? MPI_DOUBLE : MPI_INT64_T;
    slot->type = bytes ? MPI_BYTE : word;
    slot->count = bytes ? (int) transfer.bytes : transfer.layout.words;
    slot->target_type = contiguous ? slot->type : layout_build_type(&transfer.layout, word);
    slot->target_count = contiguous ? slot->count : 1;
}

static void create_slots(slot_t *model, size_t bytes)
{
    unsigned traits = transfer.call->traits;
    bool sends = EFFECT_NONE != transfer.effect || 0 != (traits & CALL_TAKES_OP);
    origin_buffer = transfer.is_origin && sends ? job_allocate(bytes) : NULL;
    result_buffer = transfer.is_origin && (traits & CALL_FETCHES) ? job_allocate(bytes) : NULL;
    transfer.slots = job_allocate((size_t) transfer.slot_count * sizeof(slot_t));
    describe_data(model);
    for (int k = 0; k < transfer.slot_count; k++) {
        size_t first = (size_t) k * transfer.slot_words;
        model->origin = NULL == origin_buffer ? NULL : origin_buffer + first;
        model->result = NULL == result_buffer ? NULL : result_buffer + first;
        model->displacement =
            window_displacement(&transfer.window, model->target, first * sizeof(uint64_t));
        transfer.slots[k] = *model;
    }
}

static void free_description(void)
{
    MPI_Group_free(&transfer.origins);
    MPI_Group_free(&transfer.targets);
    layout_close(&transfer.layout);
}

static int transfer_open(case_t *spec)
{
    transfer = (transfer_t){.call = call_choose(spec),
                            .epoch = epoch_choose(spec),
                            .bytes = spec->size,
                            .threads = case_claim(spec, "threads") ? 2 : 1};
    slot_t model = {.op = choose_op(spec)};
    model.target = choose_roles(spec);
    layout_open(&transfer.layout, spec);
    require_legal(spec);
    bool fresh = NULL != transfer.layout.shape && case_claim(spec, "fresh");
    transfer.issue = fresh ? issue_with_fresh_type : transfer.call->issue;

    /* The gap after each slot shows stray writes, and keeps a burst from being one block. */
    transfer.slot_count = transfer.threads * transfer.epoch->slots;
    transfer.slot_words =
        (size_t) transfer.layout.span + (1 < transfer.threads ? THREAD_GAP_WORDS : 1);
    size_t lines = (size_t) transfer.slot_count * transfer.slot_words / LINE_WORDS + 1;
    size_t bytes = lines * LINE_WORDS * sizeof(uint64_t);
    size_t exposed = transfer.is_target ? bytes : LINE_WORDS * sizeof(uint64_t);
    if (!window_open(&transfer.window, flavor_find(spec->flavor), exposed)) {
        free_description();
        return 0;
    }
    model.win = transfer.window.win;
    create_slots(&model, bytes);
    transfer_fill(&transfer);
    if (transfer.is_origin && WITHIN_LOCK_ALL == transfer.epoch->kind) {
        MPI_Win_lock_all(0, transfer.window.win);
    }
    return transfer.slot_count;
}

static void *run_second_thread(void *iterations)
{
    transfer.epoch->run(&transfer, transfer.slots + transfer.epoch->slots, *(long *) iterations);
    return NULL;
}

/* The rank is bound to one core, so its second thread is sent to any other. */
static void run_two_threads(long iterations)
{
    cpu_set_t elsewhere;
    pthread_attr_t attributes;
    pthread_t thread;
    memset(&elsewhere, 0xff, sizeof(elsewhere));
    CPU_CLR(sched_getcpu(), &elsewhere);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof(elsewhere), &elsewhere);
    int error = pthread_create(&thread, &attributes, run_second_thread, &iterations);
    if (0 != error) {
        job_fail("cannot start a thread on a second core: %s", strerror(error));
    }
    transfer.epoch->run(&transfer, transfer.slots, iterations);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void transfer_run(long iterations)
{
    transfer.iterations += iterations;
    if (transfer.is_origin && 1 < transfer.threads) {
        run_two_threads(iterations);
    } else if (transfer.is_origin || ACTIVE_TARGET == transfer.epoch->kind) {
        transfer.epoch->run(&transfer, transfer.slots, iterations);
    }
}

static bool transfer_close(void)
{
    if (transfer.is_origin && WITHIN_LOCK_ALL == transfer.epoch->kind) {
        MPI_Win_unlock_all(transfer.window.win);
    }
    bool right = transfer_verify(&transfer);
    window_close(&transfer.window);
    if (NULL != transfer.layout.shape) {
        MPI_Type_free(&transfer.slots->target_type);
    }
    free(transfer.slots);
    free(origin_buffer);
    free(result_buffer);
    free_description();
    return right;
}

const workload_t transfer_workload = {transfer_open, transfer_run, transfer_close};
