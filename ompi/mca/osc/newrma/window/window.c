#include "window/window.h"

#include "base/system.h"
#include "memory/heap.h"
#include "window/process.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct newrma_windows newrma_streaming_windows;

static void *keys; /* a tsearch tree of the keys in the streaming windows */
static newrma_window_t *last_found;
static const _Atomic uint64_t never_a_version = 1;

static int compare_keys(const void *left, const void *right)
{
    const uint64_t *a = left;
    const uint64_t *b = right;
    return (*a > *b) - (*a < *b);
}

void newrma_window_listen(newrma_window_t *window)
{
    newrma_allocated(tsearch(&window->key, &keys, compare_keys));
    LIST_INSERT_HEAD(&newrma_streaming_windows, window, among_streaming);
    newrma_engine.users++;
}

void newrma_window_stop_listening(newrma_window_t *window)
{
    tdelete(&window->key, &keys, compare_keys);
    LIST_REMOVE(window, among_streaming);
    last_found = NULL;
    newrma_engine.users--;
}

newrma_window_t *newrma_window_find(uint64_t key)
{
    if (NULL == last_found || key != last_found->key) {
        uint64_t **entry = tfind(&key, &keys, compare_keys);
        last_found = NULL == entry ? NULL : NEWRMA_CONTAINER_OF(*entry, newrma_window_t, key);
    }
    return last_found;
}

static int compare_ranks(const void *rank, const void *neighbour)
{
    return *(const int *) rank - ((const newrma_neighbour_t *) neighbour)->rank;
}

const newrma_neighbour_t *newrma_window_neighbour(const newrma_window_t *window, int rank)
{
    return bsearch(&rank, window->neighbours, window->neighbour_count, sizeof *window->neighbours,
                   compare_ranks);
}

void *newrma_window_allocate(newrma_window_t *window, size_t size)
{
    size = newrma_round_up(size, NEWRMA_CACHE_LINE);
    window->counters.state_bytes += size;
    return memset(newrma_allocated(aligned_alloc(NEWRMA_CACHE_LINE, size)), 0, size);
}

newrma_peer_t *newrma_peer_locked(newrma_window_t *window, int rank)
{
    newrma_peer_t *peer = newrma_peer_if_known(window, rank);
    if (NULL != peer) {
        return peer;
    }
    peer = newrma_window_allocate(window, sizeof *peer);
    peer->window = window;
    peer->rank = rank;
    peer->size = newrma_window_shape(window, rank).size;
    peer->disp_unit = newrma_window_shape(window, rank).disp_unit;
    peer->posts = &peer->remote_posts;
    peer->region_version = &never_a_version;
    const newrma_neighbour_t *neighbour = newrma_window_neighbour(window, rank);
    if (NULL != neighbour) {
        peer->control = neighbour->control;
        peer->region_version = &peer->control->directory.version;
        peer->base = (uintptr_t) neighbour->memory;
        peer->mapped_size = NULL == neighbour->memory ? 0 : peer->size;
        peer->posts = &window->control->posts[neighbour - window->neighbours];
    }
    if (window->streams) {
        const newrma_process_t *process = newrma_process(window->win->w_group, rank);
        peer->endpoint = NULL != neighbour && rank != window->rank ? process->ring : process->ucx;
    }
    peer->older = NEWRMA_PEEK(&window->newest_peer);
    /* Orders the peer's fields before the pointers that other threads follow with no lock. */
    atomic_store_explicit(&window->newest_peer, peer, memory_order_release);
    atomic_store_explicit(&window->peers[rank], peer, memory_order_release);
    return peer;
}

newrma_peer_t *newrma_peer_make(newrma_window_t *window, int rank)
{
    newrma_engine_lock();
    newrma_peer_t *peer = newrma_peer_locked(window, rank);
    newrma_engine_unlock();
    return peer;
}

void newrma_party_dismiss(newrma_party_t *party)
{
    if (NULL != party->group) {
        OBJ_RELEASE(party->group);
    }
    free(party->peers);
    *party = (newrma_party_t){0};
}

void newrma_window_destroy(newrma_window_t *window)
{
    for (newrma_peer_t *peer = window->newest_peer, *older; NULL != peer; peer = older) {
        older = peer->older;
        free(peer);
    }
    newrma_party_dismiss(&window->accessed);
    newrma_party_dismiss(&window->exposed);
    newrma_regions_destroy(&window->regions);
    newrma_heap_free(window->allocation);
    newrma_heap_free(window->control);
    free(window->neighbours);
    free(window->shapes);
    free((void *) window->peers);
    window->win->w_osc_module = NULL;
    free(window);
}
