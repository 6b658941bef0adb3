/*
 * Fence, and the barrier under it: a tree of counters in each node, and a dissemination among the
 * nodes' first ranks.
 *
 * Invariant: a rank enters the barrier only when its operations are applied at their targets. So
 * nobody who has left it, by whichever route, can see a target that lacks one.
 *
 * A fence that only opens an epoch skips the dissemination, where targets serve all: a request that
 * follows it waits at its target for the same fence. The next fence never skips.
 */
#include "sync/sync.h"

#include "route/route.h"
#include "sync/epoch.h"
#include "window/progress.h"

static void await_count(const _Atomic uint64_t *count, uint64_t goal)
{
    for (unsigned turns = 0; atomic_load_explicit(count, memory_order_acquire) < goal;) {
        newrma_wait_turn(&turns);
    }
}

/* Counts this rank in. Returns the root counter, and what it reaches when the whole node is. */
static const _Atomic uint64_t *arrive(newrma_window_t *window, uint64_t *goal)
{
    window->barrier.count++;
    bool is_last = true;
    for (unsigned level = 0, step = 1;; level++, step *= NEWRMA_TREE_FAN) {
        unsigned reach = step * NEWRMA_TREE_FAN;
        unsigned first = window->neighbour_number / reach * reach;
        size_t members = (newrma_min(window->neighbour_count - first, reach) + step - 1) / step;
        _Atomic uint64_t *count = &window->neighbours[first].control->arrivals[level].count;
        *goal = window->barrier.count * members;
        /* Also a full fence: orders this rank's accesses before its arrival. */
        is_last = is_last && ++*count == *goal;
        if (reach >= window->neighbour_count) {
            return count;
        }
    }
}

static int disseminate(newrma_window_t *window)
{
    newrma_barrier_t *barrier = &window->barrier;
    uint64_t goal = barrier->count - barrier->skips;
    int error = MPI_SUCCESS;
    for (unsigned round = 0; round < barrier->rounds && MPI_SUCCESS == error; round++) {
        newrma_route_signal(newrma_peer(window, barrier->to[round]), NEWRMA_SIGNAL_BARRIER + round,
                            false);
        const newrma_peer_t *source = newrma_peer(window, barrier->from[round]);
        for (unsigned turns = 0; barrier->heard[round] < goal && MPI_SUCCESS == error;) {
            error = newrma_route_check_link(source);
            newrma_wait_turn(&turns);
        }
    }
    return error;
}

static void barrier_on_node(newrma_window_t *window)
{
    uint64_t goal;
    const _Atomic uint64_t *root = arrive(window, &goal);
    await_count(root, goal);
}

static int barrier(newrma_window_t *window)
{
    if (!newrma_window_spans_nodes(window)) {
        barrier_on_node(window);
        return MPI_SUCCESS;
    }
    uint64_t goal;
    const _Atomic uint64_t *root = arrive(window, &goal);
    uint64_t count = window->barrier.count;
    newrma_control_t *first = window->neighbours[0].control;
    if (0 != window->neighbour_number) {
        await_count(&first->barriers_passed, count);
        return first->has_failed ? MPI_ERR_OTHER : MPI_SUCCESS;
    }
    await_count(root, goal);
    int error = disseminate(window);
    first->has_failed = MPI_SUCCESS != error;
    first->barriers_passed = count;
    return error;
}

/* With no third rank, and no route but the stream, the barrier's signal is proof enough: it is
 * served after the records before it, and before any that follow. Errors need a reply, though,
 * and the next epoch's requests may overtake a reply that they must see. */
static bool signal_covers_operations(const newrma_window_t *window)
{
    return 2 == window->size && newrma_window_spans_nodes(window)
           && newrma_window_serves_all(window) && MPI_WIN_FLAVOR_DYNAMIC != window->flavor
           && !window->barrier.fetches_inward;
}

static int complete_everywhere(newrma_window_t *window)
{
    bool is_covered = signal_covers_operations(window);
    int error = is_covered ? MPI_SUCCESS : newrma_route_flush_all_if_pending(window);
    /* The others are waiting, so an error of this rank's does not keep it away. */
    int barrier_error = barrier(window);
    NEWRMA_POKE(&window->barrier.is_skipped, false);
    window->barrier.fetches_inward = false;
    if (is_covered) {
        error = newrma_route_flush_all(window, true);
    }
    return MPI_SUCCESS == error ? barrier_error : error;
}

/* MPI has all ranks make these assertions alike. A false MPI_MODE_NOPRECEDE alone does no harm. */
static bool only_opens(const newrma_window_t *window, int assertion)
{
    return MPI_MODE_NOPRECEDE == (assertion & (MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED))
           && !window->barrier.is_in_use;
}

int newrma_fence(int assertion, ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    int error = newrma_check_no_access(window, "MPI_Win_fence", true);
    error = MPI_SUCCESS == error ? newrma_check_no_exposure(window, "MPI_Win_fence") : error;
    if (MPI_SUCCESS != error) {
        return error;
    }
    if (only_opens(window, assertion) && newrma_window_spans_nodes(window)
        && newrma_window_serves_all(window)) {
        barrier_on_node(window);
        newrma_route_skip_barrier(window);
    } else {
        error = complete_everywhere(window);
    }
    window->barrier.is_in_use = 0 == (assertion & MPI_MODE_NOSUCCEED);
    NEWRMA_POKE(&window->epoch,
                window->barrier.is_in_use ? NEWRMA_EPOCH_AFTER_FENCE : NEWRMA_EPOCH_NONE);
    return error;
}

int newrma_take_leave(newrma_window_t *window)
{
    int error = complete_everywhere(window);
    /* The others may still be looking at the barrier in the first rank's block. */
    newrma_control_t *first = window->neighbours[0].control;
    if (0 != window->neighbour_number) {
        first->departures++;
    } else {
        await_count(&first->departures, window->neighbour_count - 1);
    }
    return error;
}
