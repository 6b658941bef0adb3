#include "epoch.h"

#include "check.h"
#include "guard.h"

static MPI_Group window_group(const window_t *window, int count, const int ranks[])
{
    MPI_Group all;
    MPI_Group some;
    MPI_Win_get_group(window->win, &all);
    MPI_Group_incl(all, count, ranks, &some);
    MPI_Group_free(&all);
    return some;
}

void epoch_post(const window_t *window, int count, const int origins[], int assertion)
{
    MPI_Group group = window_group(window, count, origins);
    MPI_Win_post(group, assertion, window->win);
    MPI_Group_free(&group);
}

void epoch_start(const window_t *window, int count, const int targets[], int assertion)
{
    MPI_Group group = window_group(window, count, targets);
    MPI_Win_start(group, assertion, window->win);
    MPI_Group_free(&group);
}

static void post_and_start(const window_t *window, int target)
{
    int *ranks = guarded_alloc(window->size * sizeof *ranks);
    MPI_Allgather(&target, 1, MPI_INT, ranks, 1, MPI_INT, window->comm);
    int origin_count = 0;
    for (int rank = 0; rank < window->size; rank++) {
        if (window->rank == ranks[rank]) {
            ranks[origin_count++] = rank;
        }
    }
    epoch_post(window, origin_count, ranks, 0);
    epoch_start(window, NO_TARGET == target ? 0 : 1, &target, 0);
    guarded_free(ranks);
}

/* Orders this rank's own loads and stores against others' passive-target operations. */
static void sync_own_memory(const window_t *window)
{
    if (SYNC_LOCK_ALL == window->sync) {
        MPI_Win_sync(window->win);
    } else {
        MPI_Win_lock(MPI_LOCK_SHARED, window->rank, 0, window->win);
        MPI_Win_unlock(window->rank, window->win);
    }
}

static void begin_passive(window_t *window, int target)
{
    if (SYNC_LOCK_ALL == window->sync && !window->holds_lock_all) {
        window_lock_all(window);
    }
    sync_own_memory(window);
    MPI_Barrier(window->comm);
    if (SYNC_LOCK_ALL != window->sync && NO_TARGET != target) {
        int type = SYNC_EXCLUSIVE == window->sync ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED;
        MPI_Win_lock(type, target, 0, window->win);
    }
}

static void end_passive(const window_t *window, int target)
{
    if (NO_TARGET != target && SYNC_LOCK_ALL == window->sync) {
        MPI_Win_flush(target, window->win);
    } else if (NO_TARGET != target) {
        MPI_Win_unlock(target, window->win);
    }
    MPI_Barrier(window->comm);
    sync_own_memory(window);
}

void epoch_begin(window_t *window, int target)
{
    REQUIRE(SYNC_OWN != window->sync);
    window->epoch_target = target;
    if (SYNC_FENCE == window->sync) {
        MPI_Win_fence(0, window->win);
    } else if (SYNC_PSCW == window->sync) {
        post_and_start(window, target);
    } else {
        begin_passive(window, target);
    }
}

void epoch_end(window_t *window)
{
    if (SYNC_FENCE == window->sync) {
        MPI_Win_fence(0, window->win);
    } else if (SYNC_PSCW == window->sync) {
        MPI_Win_complete(window->win);
        MPI_Win_wait(window->win);
    } else {
        end_passive(window, window->epoch_target);
    }
}
