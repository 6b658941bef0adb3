/* Each buffer and the window are checked at the first moment at which MPI promises the result, and
 * ranks meet in a barrier only where MPI requires it: either would hide a weak synchronization. */
#include "perform.h"

#include "call.h"

enum { ALL_TARGETS = -1 };

typedef struct {
    stage_t *stage;
    const epoch_t *epoch;
    bool no_check; /* MPI_MODE_NOCHECK, on all ranks */
    int locked;    /* in EPOCH_LOCK_IN_TURN */
    int pending_count;
    pending_t *pending;
} run_t;

static void finish_calls(run_t *run, int target)
{
    for (pending_t *call = run->pending; call < run->pending + run->pending_count; call++) {
        if (NULL != call->step && (ALL_TARGETS == target || target == call->step->site->target)) {
            call_finish(call);
        }
    }
}

/* Some pairs of ranks synchronize and do nothing else. */
static bool accesses(const run_t *run, int origin, int target)
{
    const epoch_t *epoch = run->epoch;
    bool found = 0 == (3 * origin + target + epoch->step_count) % 5;
    for (int i = 0; i < epoch->step_count && !found; i++) {
        found = origin == epoch->steps[i].origin && target == epoch->steps[i].site->target;
    }
    return found;
}

static MPI_Group partners(const run_t *run, bool of_origin)
{
    const stage_t *stage = run->stage;
    int *ranks = guarded_alloc(stage->program->size * sizeof *ranks);
    int count = 0;
    for (int rank = stage->program->size - 1; rank >= 0; rank--) {
        if (of_origin ? accesses(run, stage->rank, rank) : accesses(run, rank, stage->rank)) {
            ranks[count++] = rank;
        }
    }
    MPI_Group all;
    MPI_Group group;
    MPI_Comm_group(stage->comm, &all);
    MPI_Group_incl(all, count, ranks, &group);
    MPI_Group_free(&all);
    guarded_free(ranks);
    return group;
}

static int assertion(const run_t *run)
{
    return run->no_check ? MPI_MODE_NOCHECK : 0;
}

static void post_and_start(run_t *run)
{
    MPI_Group origins = partners(run, false);
    MPI_Group targets = partners(run, true);
    MPI_Win_post(origins, assertion(run), run->stage->win);
    if (run->no_check) {
        MPI_Barrier(run->stage->comm);
    }
    MPI_Win_start(targets, assertion(run), run->stage->win);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
}

static void complete_and_wait(run_t *run)
{
    MPI_Win_complete(run->stage->win);
    finish_calls(run, ALL_TARGETS);
    if (one_in(&run->stage->dice, 2)) {
        MPI_Win_wait(run->stage->win);
        return;
    }
    for (int done = 0; !done;) {
        MPI_Win_test(run->stage->win, &done);
    }
}

static void lock(run_t *run, int target)
{
    bool is_exclusive = !run->no_check && one_in(&run->stage->dice, 2);
    MPI_Win_lock(is_exclusive ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, assertion(run),
                 run->stage->win);
}

static void unlock(run_t *run, int target)
{
    MPI_Win_unlock(target, run->stage->win);
    finish_calls(run, target);
}

/* In ascending order, so that no cycle of waiting ranks can form. */
static void for_each_target(run_t *run, void (*action)(run_t *run, int target))
{
    for (int target = 0; target < run->stage->program->size; target++) {
        if (accesses(run, run->stage->rank, target)) {
            action(run, target);
        }
    }
}

static void move_lock(run_t *run, int target)
{
    if (target != run->locked && MPI_PROC_NULL != run->locked) {
        unlock(run, run->locked);
    }
    if (target != run->locked && MPI_PROC_NULL != target) {
        lock(run, target);
    }
    run->locked = target;
}

static void flush(run_t *run, int target, bool locally)
{
    MPI_Win win = run->stage->win;
    if (one_in(&run->stage->dice, 3)) {
        (locally ? MPI_Win_flush_local_all : MPI_Win_flush_all)(win);
        finish_calls(run, ALL_TARGETS);
    } else {
        (locally ? MPI_Win_flush_local : MPI_Win_flush)(target, win);
        finish_calls(run, target);
    }
}

static void operate(run_t *run, const step_t *step)
{
    dice_t *dice = &run->stage->dice;
    int target = step->site->target;
    if (EPOCH_LOCK_IN_TURN == run->epoch->kind) {
        move_lock(run, target);
    }
    if (step->needs_flush) {
        flush(run, target, false);
    }
    bool passive = is_passive(run->epoch->kind);
    pending_t *call = &run->pending[run->pending_count++];
    *call = call_start(run->stage, step, passive);
    if (MPI_REQUEST_NULL != call->request && one_in(dice, 2)) {
        call_finish(call);
    } else if (passive && one_in(dice, 2 + run->epoch->step_count / 4)) {
        flush(run, target, !one_in(dice, 3));
    }
}

static void open_epoch(run_t *run, dice_t *dice)
{
    MPI_Win win = run->stage->win;
    if (EPOCH_FENCE == run->epoch->kind) {
        MPI_Win_fence(one_in(dice, 2) ? MPI_MODE_NOPRECEDE : 0, win);
    } else if (EPOCH_PSCW == run->epoch->kind) {
        post_and_start(run);
    } else if (EPOCH_LOCK_TOGETHER == run->epoch->kind) {
        for_each_target(run, lock);
    } else if (EPOCH_LOCK_ALL == run->epoch->kind) {
        MPI_Win_lock_all(assertion(run), win);
    }
}

static void close_epoch(run_t *run, dice_t *dice, bool stays_open)
{
    MPI_Win win = run->stage->win;
    if (EPOCH_FENCE == run->epoch->kind) {
        int no_store = one_in(&run->stage->dice, 2) ? MPI_MODE_NOSTORE : 0;
        MPI_Win_fence(no_store | (!stays_open && one_in(dice, 2) ? MPI_MODE_NOSUCCEED : 0), win);
    } else if (EPOCH_PSCW == run->epoch->kind) {
        complete_and_wait(run);
    } else if (EPOCH_LOCK_IN_TURN == run->epoch->kind) {
        move_lock(run, MPI_PROC_NULL);
    } else if (EPOCH_LOCK_TOGETHER == run->epoch->kind) {
        for_each_target(run, unlock);
    } else {
        (stays_open ? MPI_Win_flush_all : MPI_Win_unlock_all)(win);
    }
    finish_calls(run, ALL_TARGETS);
}

/* Returns whether the next epoch is open already. */
static bool run_epoch(stage_t *stage, dice_t *dice, int number, bool is_open)
{
    const epoch_t *epoch = &stage->program->epochs[number];
    run_t run = {stage, epoch, one_in(dice, 4), .locked = MPI_PROC_NULL};
    run.pending = guarded_alloc(epoch->step_count * sizeof *run.pending);
    if (is_passive(epoch->kind) || (number > 0 && is_passive(epoch[-1].kind))) {
        MPI_Barrier(stage->comm);
    }
    if (!is_open) {
        open_epoch(&run, dice);
    }
    for (int i = 0; i < epoch->step_count; i++) {
        if (stage->rank == epoch->steps[i].origin) {
            operate(&run, &epoch->steps[i]);
        }
    }
    bool stays_open = number + 1 < stage->program->epoch_count && epoch->kind == epoch[1].kind
                      && (EPOCH_FENCE == epoch->kind || EPOCH_LOCK_ALL == epoch->kind);
    close_epoch(&run, dice, stays_open);
    guarded_free(run.pending);
    return stays_open;
}

void perform(stage_t *stage, dice_t *dice)
{
    const program_t *program = stage->program;
    bool is_open = false;
    for (int number = 0; number < program->epoch_count; number++) {
        if (number > 0 && one_in(dice, 3)) {
            stage_reattach(stage);
        }
        is_open = run_epoch(stage, dice, number, is_open);
    }
    if (!is_passive(program->epochs[program->epoch_count - 1].kind)) {
        stage_check(stage);
        return;
    }
    MPI_Barrier(stage->comm);
    MPI_Win_lock(MPI_LOCK_SHARED, stage->rank, 0, stage->win);
    MPI_Win_sync(stage->win);
    stage_check(stage);
    MPI_Win_unlock(stage->rank, stage->win);
}
