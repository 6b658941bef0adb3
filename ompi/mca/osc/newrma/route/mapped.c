#include "route/mapped.h"

#include "compat/report.h"

void newrma_mapped_execute(const newrma_target_t *target, newrma_operation_t *operation)
{
    newrma_thread()->owes_fence |= NEWRMA_NO_OP != newrma_op(operation->action);
    if (newrma_element_size(operation->action) == operation->bytes
        && newrma_cursor_is_dense(&operation->target) && newrma_cursor_is_dense(&operation->operand)
        && newrma_cursor_is_dense(&operation->result)) {
        newrma_execute_dense(*target, operation->action, operation->target.at, operation->bytes,
                             (void *) operation->operand.at, (void *) operation->result.at);
        return;
    }
    newrma_execute(target, operation->action, &operation->target, operation->bytes,
                   &operation->operand, &operation->result);
}

/* Looks for the neighbour's region that holds an address, and remembers it if it can be mapped. */
static bool learn_region(const newrma_peer_t *peer, uintptr_t address,
                         newrma_recent_region_t *recent)
{
    const newrma_directory_t *directory = &peer->control->directory;
    newrma_region_t region;
    uint64_t version;
    char *start = NULL;
    if (newrma_directory_find(directory, address, &region, &version)
        && newrma_place_is_shared(region.place)
        && NULL != (start = newrma_arena_map(region.place))) {
        *recent = (newrma_recent_region_t){version, region.start, region.size,
                                           (uintptr_t) start - region.start};
    }
    return NULL != start;
}

/* This rank has no stream to itself, so it checks an access across several regions here. */
static bool own_regions_hold(newrma_window_t *window, const newrma_operation_t *operation,
                             newrma_recent_region_t *recent)
{
    newrma_cursor_t target = operation->target;
    newrma_region_t region;
    bool held = true;
    newrma_engine_lock();
    if (newrma_regions_find(&window->regions, operation->hull_start, &region)) {
        *recent = (newrma_recent_region_t){window->control->directory.version, region.start,
                                           region.size, 0};
    }
    for (size_t left = operation->bytes; held && left > 0;) {
        newrma_span_t span = newrma_cursor_take(&target, left);
        held = newrma_regions_cover(&window->regions, &span);
        left -= newrma_span_bytes(&span);
    }
    newrma_engine_unlock();
    return held;
}

bool newrma_mapped_resolve(newrma_peer_t *peer, const newrma_operation_t *operation,
                           newrma_target_t *target, int *error)
{
    newrma_window_t *window = peer->window;
    newrma_thread_t *thread = newrma_thread();
    newrma_recent_region_t *recent = newrma_recent_region(thread, peer);
    size_t start = operation->hull_start;
    size_t size = operation->hull_size;
    bool is_dynamic = MPI_WIN_FLAVOR_DYNAMIC == window->flavor;
    if (newrma_mapped_target(window, peer, thread, start, size, false, target)) {
        return true;
    }
    if (peer->rank != window->rank) {
        return is_dynamic && learn_region(peer, start, recent)
               && newrma_mapped_target(window, peer, thread, start, size, false, target);
    }
    if (is_dynamic && !own_regions_hold(window, operation, recent)) {
        *error =
            NEWRMA_ERROR(MPI_ERR_RMA_RANGE, "rank %d has not attached all of the %zu bytes at %#zx",
                         peer->rank, size, start);
        return false;
    }
    /* Offsets are addresses here: the window is dynamic, or starts at MPI_BOTTOM. */
    *target = (newrma_target_t){0, &window->control->gate, newrma_window_visitor(window, thread)};
    return true;
}
