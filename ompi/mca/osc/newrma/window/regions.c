/* The tree is a treap whose priorities are hashes of the addresses, so its shape needs no state. */
#include "window/regions.h"

#include "base/spin.h"
#include "base/system.h"
#include "memory/heap.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 16
/* Far beyond any real depth. It stops a reader that a change has sent round in circles. */
#define DEEPEST 256

typedef struct newrma_region_node {
    newrma_region_t region;
    uint32_t children[2];
} node_t;

typedef struct {
    uintptr_t start;
    size_t times;
} empty_region_t;

void newrma_regions_init(newrma_regions_t *regions, newrma_directory_t *directory)
{
    *regions = (newrma_regions_t){.directory = directory, .used = 1};
    directory->version = newrma_unique() << 1;
}

void newrma_regions_destroy(newrma_regions_t *regions)
{
    newrma_heap_free(regions->nodes);
    tdestroy(regions->empty, free);
}

/* Any region that overlaps [start, last]. Safe on nodes that are changing. */
static bool search(const volatile node_t *nodes, uint32_t capacity, uint32_t at, uintptr_t start,
                   uintptr_t last, newrma_region_t *found)
{
    for (unsigned depth = 0; 0 != at && at < capacity && depth < DEEPEST; depth++) {
        uintptr_t its_start = nodes[at].region.start;
        if (last >= its_start && start < its_start + nodes[at].region.size) {
            *found = nodes[at].region;
            return true;
        }
        at = nodes[at].children[start > its_start];
    }
    return false;
}

static bool find_overlap(const newrma_regions_t *regions, uintptr_t start, uintptr_t last,
                         newrma_region_t *found)
{
    return search(regions->nodes, regions->used, regions->directory->root, start, last, found);
}

bool newrma_regions_find(const newrma_regions_t *regions, uintptr_t address,
                         newrma_region_t *region)
{
    return find_overlap(regions, address, address, region);
}

static bool cover_range(const newrma_regions_t *regions, uintptr_t start, size_t size)
{
    newrma_region_t region;
    while (newrma_regions_find(regions, start, &region)) {
        size_t covered = region.start + region.size - start;
        if (covered >= size) {
            return true;
        }
        start += covered;
        size -= covered;
    }
    return false;
}

bool newrma_regions_cover(const newrma_regions_t *regions, const newrma_span_t *span)
{
    uintptr_t start;
    size_t size;
    if (span->count > 1 && newrma_span_hull(span, &start, &size)
        && cover_range(regions, start, size)) {
        return true;
    }
    for (size_t block = 0; block < span->count; block++) {
        if (!cover_range(regions, newrma_span_block(span, block), span->length)) {
            return false;
        }
    }
    return true;
}

bool newrma_directory_find(const newrma_directory_t *directory, uintptr_t address,
                           newrma_region_t *region, uint64_t *version)
{
    const volatile newrma_directory_t *changing = directory;
    for (unsigned turns = 0;; newrma_spin(&turns)) {
        *version = atomic_load_explicit(&directory->version, memory_order_acquire);
        newrma_place_t place = changing->nodes;
        uint32_t capacity = changing->capacity;
        /* Orders the reads above, and below those of the nodes, before the check of the version. */
        atomic_thread_fence(memory_order_acquire);
        if (0 != (*version & 1) || *version != NEWRMA_PEEK(&directory->version)) {
            continue;
        }
        const node_t *nodes = newrma_place_is_shared(place) ? newrma_arena_map(place) : NULL;
        bool found =
            NULL != nodes && search(nodes, capacity, changing->root, address, address, region);
        atomic_thread_fence(memory_order_acquire);
        if (*version == NEWRMA_PEEK(&directory->version)) {
            return found;
        }
    }
}

NEWRMA_INLINE void step_version(newrma_regions_t *regions)
{
    /* The two releases keep the change between the two steps of the version. */
    _Atomic uint64_t *version = &regions->directory->version;
    atomic_store_explicit(version, NEWRMA_PEEK(version) + 1, memory_order_release);
    atomic_thread_fence(memory_order_release);
}

static bool grow(newrma_regions_t *regions)
{
    newrma_directory_t *directory = regions->directory;
    size_t capacity = newrma_max(2 * (size_t) directory->capacity, FIRST_CAPACITY);
    node_t *nodes =
        capacity > UINT32_MAX ? NULL : newrma_heap_allocate_anywhere(capacity * sizeof *nodes, 0);
    if (NULL == nodes) {
        return false;
    }
    if (NULL != regions->nodes) {
        memcpy(nodes, regions->nodes, regions->used * sizeof *nodes);
    }
    newrma_heap_free(regions->nodes);
    regions->nodes = nodes;
    directory->nodes = newrma_arena_place(nodes, capacity * sizeof *nodes);
    directory->capacity = (uint32_t) capacity;
    return true;
}

static uint32_t take_node(newrma_regions_t *regions)
{
    uint32_t node = regions->free_list;
    if (0 != node) {
        regions->free_list = regions->nodes[node].children[0];
        return node;
    }
    return regions->used < regions->directory->capacity || grow(regions) ? regions->used++ : 0;
}

static uint64_t priority(const node_t *node)
{
    return newrma_scramble(node->region.start);
}

static void insert(node_t *nodes, uint32_t *link, uint32_t node)
{
    uintptr_t start = nodes[node].region.start;
    while (0 != *link && priority(&nodes[*link]) > priority(&nodes[node])) {
        link = &nodes[*link].children[start > nodes[*link].region.start];
    }
    /* The subtree that it displaces is split into its two children. */
    uint32_t *ends[2] = {&nodes[node].children[0], &nodes[node].children[1]};
    for (uint32_t at = *link; 0 != at;) {
        bool above = nodes[at].region.start > start;
        *ends[above] = at;
        ends[above] = &nodes[at].children[!above];
        at = *ends[above];
    }
    *ends[0] = *ends[1] = 0;
    *link = node;
}

/* Puts the merger of a node's children in its place. */
static void unlink_node(node_t *nodes, uint32_t *link)
{
    uint32_t sides[2] = {nodes[*link].children[0], nodes[*link].children[1]};
    while (0 != sides[0] && 0 != sides[1]) {
        bool above = priority(&nodes[sides[1]]) > priority(&nodes[sides[0]]);
        *link = sides[above];
        link = &nodes[sides[above]].children[!above];
        sides[above] = *link;
    }
    *link = sides[0] | sides[1];
}

static int compare_empty(const void *left, const void *right)
{
    const empty_region_t *a = left;
    const empty_region_t *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static empty_region_t *find_empty(const newrma_regions_t *regions, uintptr_t start)
{
    empty_region_t **entry =
        NULL == regions->empty ? NULL
                               : tfind(&(empty_region_t){start, 0}, &regions->empty, compare_empty);
    return NULL == entry ? NULL : *entry;
}

static void add_empty(newrma_regions_t *regions, uintptr_t start)
{
    empty_region_t *empty = find_empty(regions, start);
    if (NULL == empty) {
        empty = newrma_allocated(calloc(1, sizeof *empty));
        empty->start = start;
        newrma_allocated(tsearch(empty, &regions->empty, compare_empty));
    }
    empty->times++;
}

int newrma_regions_add(newrma_regions_t *regions, uintptr_t start, size_t size)
{
    newrma_region_t region;
    if (0 == size) {
        add_empty(regions, start);
        return 0;
    }
    if (find_overlap(regions, start, start + size - 1, &region)) {
        return EEXIST;
    }
    region = (newrma_region_t){start, size, newrma_arena_place((void *) start, size)};
    step_version(regions);
    uint32_t node = take_node(regions);
    if (0 != node) {
        regions->nodes[node].region = region;
        insert(regions->nodes, &regions->directory->root, node);
        NEWRMA_POKE(&regions->directory->shareable, NEWRMA_PEEK(&regions->directory->shareable)
                                                        + newrma_place_is_shared(region.place));
    }
    step_version(regions);
    return 0 == node ? ENOMEM : 0;
}

bool newrma_regions_remove(newrma_regions_t *regions, uintptr_t start, size_t *size)
{
    /* Of two with one start, the empty one goes first: that takes no memory away by mistake. */
    empty_region_t *empty = find_empty(regions, start);
    if (NULL != empty) {
        if (0 == --empty->times) {
            tdelete(empty, &regions->empty, compare_empty);
            free(empty);
        }
        *size = 0;
        return true;
    }
    node_t *nodes = regions->nodes;
    uint32_t *link = &regions->directory->root;
    while (0 != *link && start != nodes[*link].region.start) {
        link = &nodes[*link].children[start > nodes[*link].region.start];
    }
    uint32_t node = *link;
    if (0 == node) {
        return false;
    }
    *size = nodes[node].region.size;
    step_version(regions);
    unlink_node(nodes, link);
    nodes[node].children[0] = regions->free_list;
    regions->free_list = node;
    NEWRMA_POKE(&regions->directory->shareable,
                NEWRMA_PEEK(&regions->directory->shareable)
                    - newrma_place_is_shared(nodes[node].region.place));
    step_version(regions);
    return true;
}
