#include "window.h"

#include "check.h"
#include "guard.h"
#include "job.h"

#include <string.h>

void *flavor_alloc(flavor_t flavor, size_t bytes)
{
    return guarded_alloc_from(flavor & FLAVORS_MALLOC ? MEMORY_MALLOC : MEMORY_ALLOC_MEM, bytes);
}

static void create(window_t *window, int unit, MPI_Info info)
{
    MPI_Aint bytes = (MPI_Aint) window->bytes;
    if (window->flavor & (FLAVOR_ALLOCATE | FLAVOR_SHARED)) {
        if (FLAVOR_ALLOCATE == window->flavor) {
            MPI_Win_allocate(bytes, unit, info, window->comm, &window->base, &window->win);
        } else {
            MPI_Win_allocate_shared(bytes, unit, info, window->comm, &window->base, &window->win);
        }
        if (0 != bytes) {
            memset(window->base, 0, window->bytes);
        }
        return;
    }
    window->owns_memory = 0 != bytes && NULL == window->base;
    if (window->owns_memory) {
        window->base = flavor_alloc(window->flavor, window->bytes);
    }
    if (window->flavor & FLAVORS_CREATE) {
        MPI_Win_create(window->base, bytes, unit, info, window->comm, &window->win);
        return;
    }
    MPI_Win_create_dynamic(info, window->comm, &window->win);
    if (0 != bytes) {
        MPI_Win_attach(window->win, window->base, bytes);
    }
}

/* ThreadSanitizer cannot see that other processes order the accesses to a window's memory. It is
 * told so for good, so the memory must not be used again. */
static void excuse_from_race_checks(window_t *window)
{
#if defined(__SANITIZE_THREAD__)
    void AnnotateBenignRaceSized(const char *, int, const volatile void *, size_t, const char *);
    if (1 < window->size) {
        AnnotateBenignRaceSized(__FILE__, __LINE__, window->base, window->bytes, "window memory");
        window->owns_memory = false;
    }
#else
    (void) window;
#endif
}

window_t *window_open_with(const variant_t *variant, window_spec_t spec)
{
    window_t *window = guarded_alloc(sizeof *window);
    window->comm = variant->comm;
    window->flavor = variant->flavor;
    window->sync = variant->sync;
    window->base = spec.memory;
    window->bytes = spec.bytes;
    MPI_Comm_rank(window->comm, &window->rank);
    MPI_Comm_size(window->comm, &window->size);
    window->next = (window->rank + 1) % window->size;
    window->previous = (window->rank + window->size - 1) % window->size;

    bool dynamic = window->flavor & FLAVORS_DYNAMIC;
    window->peers = guarded_alloc(window->size * sizeof *window->peers);
    window_peer_t *own = &window->peers[window->rank];
    own->unit = dynamic || 0 == spec.unit ? 1 : spec.unit;
    own->node = FLAVOR_SHARED == window->flavor ? 0 : job.node;
    own->private_memory = window->flavor & FLAVORS_MALLOC;
    create(window, own->unit, NULL == spec.info ? MPI_INFO_NULL : spec.info);
    excuse_from_race_checks(window);
    window->counters = counters_open(window->win);
    if (dynamic) {
        MPI_Get_address(window->base, &own->address);
    }
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, window->peers, sizeof *own, MPI_BYTE, window->comm);
    return window;
}

window_t *window_open(const variant_t *variant, size_t bytes)
{
    return window_open_with(variant, (window_spec_t){.bytes = bytes});
}

void window_close(window_t *window)
{
    if (window->holds_lock_all) {
        MPI_Win_unlock_all(window->win);
    }
    route_claim_check(&window->claim, window->counters);
    counters_close(window->counters);
    MPI_Win_free(&window->win);
    if (window->owns_memory) {
        guarded_free(window->base);
    }
    guarded_free(window->peers);
    guarded_free(window);
}

void window_lock_all(window_t *window)
{
    MPI_Win_lock_all(0, window->win);
    window->holds_lock_all = true;
}

void window_settle(const window_t *window)
{
    if (window->holds_lock_all) {
        MPI_Win_flush_all(window->win);
        MPI_Win_sync(window->win);
    }
    MPI_Barrier(window->comm);
    if (window->holds_lock_all) {
        MPI_Win_sync(window->win);
    }
}

MPI_Aint window_at(const window_t *window, int target, size_t offset)
{
    const window_peer_t *peer = &window->peers[target];
    REQUIRE(0 == offset % peer->unit);
    return peer->address + (MPI_Aint) (offset / peer->unit);
}

reach_t window_reach(const window_t *window, int target)
{
    int own_node = window->peers[window->rank].node;
    reach_t reach = {.plain = ROUTE_MAPPED};
    if (own_node != window->peers[target].node) {
        reach.plain = ROUTE_AM;
    } else if (target != window->rank && window->peers[target].private_memory) {
        reach.plain = ROUTE_RING;
    }
    for (int rank = 0; rank < window->size; rank++) {
        reach.spans_nodes |= own_node != window->peers[rank].node;
    }
    return reach;
}

void window_expect(window_t *window, int target, unsigned traffic)
{
    reach_t reach = window_reach(window, target);
    route_claim_add(&window->claim, reach, traffic);
    if (window->flavor & FLAVORS_DYNAMIC && reach.spans_nodes && OFFLOAD_NEVER != job.atomics) {
        /* A key is asked for through the ring, and what follows may not overtake the request. */
        window->claim.allowed |= 1U << ROUTE_RING;
    }
}
