/* The timed loops: one for each way to synchronize. Only active-target loops run on a target. */
#include "transfer.h"

enum { BURST = 64 };

static void run_flush(const transfer_t *transfer, slot_t *slot, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        transfer->issue(slot);
        MPI_Win_flush(slot->target, slot->win);
    }
}

static void run_flush_all(const transfer_t *transfer, slot_t *slot, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        transfer->issue(slot);
        MPI_Win_flush_all(slot->win);
    }
}

/* The closing flush makes work that was only queued count. */
static void run_flush_local(const transfer_t *transfer, slot_t *slot, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        transfer->issue(slot);
        MPI_Win_flush_local(slot->target, slot->win);
    }
    MPI_Win_flush(slot->target, slot->win);
}

static void run_requests(const transfer_t *transfer, slot_t *slot, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        transfer->issue(slot);
    }
    MPI_Win_flush(slot->target, slot->win);
}

static void run_sync(const transfer_t *transfer, slot_t *slot, long iterations)
{
    (void) transfer;
    for (long i = 0; i < iterations; i++) {
        MPI_Win_sync(slot->win);
    }
}

static void run_burst(const transfer_t *transfer, slot_t *slots, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        for (int k = 0; k < BURST; k++) {
            transfer->issue(&slots[k]);
        }
        MPI_Win_flush(slots->target, slots->win);
    }
}

static void run_locked(const transfer_t *transfer, slot_t *slot, long iterations, int type)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Win_lock(type, slot->target, 0, slot->win);
        transfer->issue(slot);
        MPI_Win_unlock(slot->target, slot->win);
    }
}

static void run_lock(const transfer_t *transfer, slot_t *slot, long iterations)
{
    run_locked(transfer, slot, iterations, MPI_LOCK_EXCLUSIVE);
}

static void run_lock_shared(const transfer_t *transfer, slot_t *slot, long iterations)
{
    run_locked(transfer, slot, iterations, MPI_LOCK_SHARED);
}

static void run_lock_all(const transfer_t *transfer, slot_t *slot, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Win_lock_all(0, slot->win);
        transfer->issue(slot);
        MPI_Win_unlock_all(slot->win);
    }
}

static void run_fence(const transfer_t *transfer, slot_t *slot, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, slot->win);
        if (transfer->is_origin) {
            transfer->issue(slot);
        }
        MPI_Win_fence(MPI_MODE_NOSUCCEED, slot->win);
    }
}

/* Each fence closes one epoch and opens the next, with no assertion to help the library. */
static void run_fence_chain(const transfer_t *transfer, slot_t *slot, long iterations)
{
    MPI_Win_fence(0, slot->win);
    for (long i = 0; i < iterations; i++) {
        if (transfer->is_origin) {
            transfer->issue(slot);
        }
        MPI_Win_fence(i + 1 == iterations ? MPI_MODE_NOSUCCEED : 0, slot->win);
    }
}

static void run_pscw(const transfer_t *transfer, slot_t *slot, long iterations)
{
    for (long i = 0; i < iterations; i++) {
        if (transfer->is_target) {
            MPI_Win_post(transfer->origins, 0, slot->win);
        }
        if (transfer->is_origin) {
            MPI_Win_start(transfer->targets, 0, slot->win);
            transfer->issue(slot);
            MPI_Win_complete(slot->win);
        }
        if (transfer->is_target) {
            MPI_Win_wait(slot->win);
        }
    }
}

static const epoch_t epochs[] = {
    {"flush", run_flush, 1, WITHIN_LOCK_ALL},
    {"flush_all", run_flush_all, 1, WITHIN_LOCK_ALL},
    {"flush_local", run_flush_local, 1, WITHIN_LOCK_ALL},
    {"wait", run_requests, 1, WITHIN_LOCK_ALL},
    {"sync", run_sync, 1, WITHIN_LOCK_ALL},
    {"burst", run_burst, BURST, WITHIN_LOCK_ALL},
    {"lock", run_lock, 1, TAKES_LOCKS},
    {"lock_shared", run_lock_shared, 1, TAKES_LOCKS},
    {"lock_all", run_lock_all, 1, TAKES_LOCKS},
    {"fence", run_fence, 1, ACTIVE_TARGET},
    {"fence_chain", run_fence_chain, 1, ACTIVE_TARGET},
    {"pscw", run_pscw, 1, ACTIVE_TARGET},
};

const epoch_t *epoch_choose(case_t *spec)
{
    const epoch_t *epoch = CASE_CHOOSE(spec, epochs);
    if (NULL == epoch) {
        job_fail("%s names no synchronization (such as flush, lock or fence)", spec->name);
    }
    return epoch;
}
