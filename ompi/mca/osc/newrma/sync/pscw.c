/*
 * Post, start, complete and wait.
 *
 * Invariant: an origin consumes one post of a target before it accesses it, and its complete is
 * counted at the target only after those accesses are applied: it follows them in the stream, or
 * there were none in it. Between nodes, where the target serves all, it is the epoch's first
 * request that consumes the post, at the target.
 */
#include "sync/sync.h"

#include "base/system.h"
#include "compat/report.h"
#include "route/route.h"
#include "sync/epoch.h"
#include "window/progress.h"

#define POLLS_PER_TEST 16

static NEWRMA_NOINLINE int translate(newrma_window_t *window, newrma_party_t *party,
                                     ompi_group_t *group, const char *call)
{
    size_t count = (size_t) ompi_group_size(group);
    int *ranks = newrma_allocated(calloc(2 * count + 1, sizeof *ranks));
    int *window_ranks = ranks + count;
    for (size_t i = 0; i < count; i++) {
        ranks[i] = (int) i;
    }
    ompi_group_translate_ranks(group, (int) count, ranks, window->win->w_group, window_ranks);
    newrma_party_dismiss(party);
    party->peers = newrma_allocated(calloc(count + 1, sizeof(newrma_peer_t *)));
    while ((size_t) party->count < count && MPI_UNDEFINED != window_ranks[party->count]) {
        party->peers[party->count] = newrma_peer(window, window_ranks[party->count]);
        party->count++;
    }
    free(ranks);
    if ((size_t) party->count < count) {
        return NEWRMA_ERROR(MPI_ERR_GROUP, "%s: member %d of the group is not in the window", call,
                            party->count);
    }
    OBJ_RETAIN(group);
    party->group = group;
    return MPI_SUCCESS;
}

NEWRMA_INLINE int assemble(newrma_window_t *window, newrma_party_t *party, ompi_group_t *group,
                           const char *call)
{
    if (NULL == group || MPI_GROUP_NULL == group) {
        return NEWRMA_ERROR(MPI_ERR_GROUP, "%s: the group is null", call);
    }
    return group == party->group ? MPI_SUCCESS : translate(window, party, group, call);
}

int newrma_post(ompi_group_t *group, int assertion, ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    int error = newrma_check_no_exposure(window, "MPI_Win_post");
    error =
        MPI_SUCCESS == error ? assemble(window, &window->exposed, group, "MPI_Win_post") : error;
    if (MPI_SUCCESS != error) {
        return error;
    }
    window->is_exposed = true;
    window->completes_due += (uint32_t) window->exposed.count;
    for (int i = 0; i < window->exposed.count && 0 == (assertion & MPI_MODE_NOCHECK); i++) {
        newrma_peer_t *origin = window->exposed.peers[i];
        if (newrma_peer_is_local(origin)) {
            /* Orders this rank's own accesses before the origin's. */
            atomic_store_explicit(&origin->control->posts[window->neighbour_number],
                                  ++origin->posts_sent, memory_order_release);
        } else {
            newrma_route_post(origin);
        }
    }
    return MPI_SUCCESS;
}

static int consume_post(newrma_peer_t *target)
{
    if (!newrma_peer_is_local(target) && newrma_window_serves_all(target->window)) {
        return newrma_route_start(target);
    }
    int error = MPI_SUCCESS;
    for (unsigned turns = 0; *target->posts == target->posts_used && MPI_SUCCESS == error;) {
        error = newrma_route_check_link(target);
        newrma_wait_turn(&turns);
    }
    target->posts_used += MPI_SUCCESS == error;
    return error;
}

int newrma_start(ompi_group_t *group, int assertion, ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    newrma_party_t *targets = &window->accessed;
    int error = newrma_check_no_access(window, "MPI_Win_start", false);
    error = MPI_SUCCESS == error ? assemble(window, targets, group, "MPI_Win_start") : error;
    for (int i = 0; MPI_SUCCESS == error && i < targets->count; i++) {
        error = 0 == (assertion & MPI_MODE_NOCHECK) ? consume_post(targets->peers[i]) : MPI_SUCCESS;
    }
    if (MPI_SUCCESS != error) {
        return error;
    }
    for (int i = 0; i < targets->count; i++) {
        NEWRMA_POKE(&targets->peers[i]->access, NEWRMA_ACCESS_STARTED);
    }
    NEWRMA_POKE(&window->epoch, NEWRMA_EPOCH_STARTED);
    return MPI_SUCCESS;
}

int newrma_complete(ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    if (NEWRMA_EPOCH_STARTED != NEWRMA_PEEK(&window->epoch)) {
        return NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "MPI_Win_complete: no MPI_Win_start came before");
    }
    /* Completion here is all that MPI asks for. Only a dynamic window's errors need a reply. */
    bool needs_replies = MPI_WIN_FLAVOR_DYNAMIC == window->flavor;
    for (int i = 0; i < window->accessed.count; i++) {
        newrma_peer_t *target = window->accessed.peers[i];
        NEWRMA_POKE(&target->access, NEWRMA_ACCESS_NONE);
        if (newrma_peer_is_local(target) && !target->pending) {
            /* Also a full fence: orders the accesses before the count. */
            target->control->completes++;
        } else {
            newrma_route_signal(target, NEWRMA_SIGNAL_COMPLETE, needs_replies && target->pending);
        }
    }
    NEWRMA_POKE(&window->epoch, NEWRMA_EPOCH_NONE);
    return 0 == window->pending_count ? MPI_SUCCESS
                                      : newrma_route_flush_all(window, !needs_replies);
}

static bool is_completed(const newrma_window_t *window)
{
    return window->control->completes == window->completes_due;
}

static int check_origins(const newrma_window_t *window, const char *call)
{
    if (!window->is_exposed) {
        return NEWRMA_ERROR(MPI_ERR_RMA_SYNC, "%s: no MPI_Win_post came before", call);
    }
    int error = MPI_SUCCESS;
    bool may_break = newrma_window_spans_nodes(window) && !is_completed(window);
    for (int i = 0; may_break && i < window->exposed.count && MPI_SUCCESS == error; i++) {
        error = newrma_route_check_link(window->exposed.peers[i]);
    }
    return error;
}

int newrma_wait(ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    int error;
    for (unsigned turns = 0;
         MPI_SUCCESS == (error = check_origins(window, "MPI_Win_wait")) && !is_completed(window);) {
        newrma_wait_turn(&turns);
    }
    window->is_exposed = false;
    return error;
}

int newrma_test(ompi_win_t *win, int *is_over)
{
    newrma_window_t *window = newrma_window_of(win);
    int error = check_origins(window, "MPI_Win_test");
    if (MPI_SUCCESS == error && !is_completed(window)) {
        /* Programs expect success once they know that the origins have completed. */
        for (int polls = 0;
             polls < POLLS_PER_TEST && !is_completed(window) && newrma_progress_surely() > 0;
             polls++) {
        }
        opal_progress();
    }
    *is_over = MPI_SUCCESS == error && is_completed(window);
    window->is_exposed = window->is_exposed && !*is_over;
    return error;
}
