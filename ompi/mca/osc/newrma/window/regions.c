/*
 * The tree is a B+ tree, so that a search among millions of regions touches few cache lines.
 * An inner node has the lowest start under each child. A node is freed when empty, and never
 * merged.
 */
#include "window/regions.h"

#include "base/spin.h"
#include "base/system.h"
#include "memory/heap.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define FAN 16
#define ROOT 0
#define FIRST_CAPACITY 4
/* Far beyond any real depth. It stops a reader that a change has sent round in circles. */
#define DEEPEST 64

typedef union {
    uint32_t child; /* in a free node, the next free one */
    struct {
        size_t size;
        newrma_place_t place;
    };
} item_t;

typedef struct newrma_region_node {
    uint32_t count;  /* below FAN between changes */
    uint32_t height; /* 0: the items are regions */
    uintptr_t starts[FAN];
    item_t items[FAN];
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

/* How many of a node's items start at or before the address. */
NEWRMA_INLINE unsigned count_up_to(const volatile node_t *node, uintptr_t address)
{
    unsigned count = 0;
    for (size_t i = 0, end = newrma_min(node->count, FAN); i < end; i++) {
        count += node->starts[i] <= address;
    }
    return count;
}

/* The last region that overlaps [start, last]. Safe on nodes that are changing. */
NEWRMA_INLINE bool search(const volatile node_t *nodes, uint32_t capacity, uintptr_t start,
                          uintptr_t last, newrma_region_t *found)
{
    for (uint32_t at = ROOT, depth = 0; at < capacity && depth < DEEPEST; depth++) {
        const volatile node_t *node = &nodes[at];
        unsigned count = count_up_to(node, last);
        if (0 == count) {
            return false;
        }
        const volatile item_t *item = &node->items[count - 1];
        if (0 == node->height) {
            *found = (newrma_region_t){node->starts[count - 1], item->size, item->place};
            return start < found->start + found->size;
        }
        at = item->child;
    }
    return false;
}

NEWRMA_INLINE bool find_overlap(const newrma_regions_t *regions, uintptr_t start, uintptr_t last,
                                newrma_region_t *found)
{
    return search(regions->nodes, regions->directory->capacity, start, last, found);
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
        bool found = NULL != nodes && search(nodes, capacity, address, address, region);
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

static NEWRMA_COLD bool grow(newrma_regions_t *regions)
{
    newrma_directory_t *directory = regions->directory;
    size_t capacity = newrma_max(2 * (size_t) directory->capacity, FIRST_CAPACITY);
    node_t *nodes =
        capacity > UINT32_MAX ? NULL : newrma_heap_allocate_anywhere(capacity * sizeof *nodes, 0);
    if (NULL == nodes) {
        return false;
    }
    if (NULL == regions->nodes) {
        nodes[ROOT].count = nodes[ROOT].height = 0;
    } else {
        memcpy(nodes, regions->nodes, regions->used * sizeof *nodes);
    }
    newrma_heap_free(regions->nodes);
    regions->nodes = nodes;
    directory->nodes = newrma_arena_place(nodes, capacity * sizeof *nodes);
    directory->capacity = (uint32_t) capacity;
    return true;
}

/* An insertion may split a node on each level, and add a level. */
static bool make_room(newrma_regions_t *regions)
{
    return (NULL != regions->nodes
            && regions->directory->capacity - regions->used >= regions->nodes[ROOT].height + 2)
           || grow(regions);
}

/* Copies a node's items from `first` on into a new node. */
static uint32_t copy_from(newrma_regions_t *regions, const node_t *node, unsigned first)
{
    uint32_t at = ROOT == regions->free_list ? regions->used++ : regions->free_list;
    node_t *copy = &regions->nodes[at];
    regions->free_list = at == regions->free_list ? copy->items[0].child : ROOT;
    copy->count = node->count - first;
    copy->height = node->height;
    memcpy(copy->starts, &node->starts[first], copy->count * sizeof *node->starts);
    memcpy(copy->items, &node->items[first], copy->count * sizeof *node->items);
    return at;
}

/* Returns the item, for the caller to fill. */
NEWRMA_INLINE item_t *add_item(node_t *node, unsigned position, uintptr_t start)
{
    for (unsigned i = node->count++; i > position; i--) {
        node->starts[i] = node->starts[i - 1];
        node->items[i] = node->items[i - 1];
    }
    node->starts[position] = start;
    return &node->items[position];
}

NEWRMA_INLINE void drop_item(node_t *node, unsigned position)
{
    node->count--;
    for (unsigned i = position; i < node->count; i++) {
        node->starts[i] = node->starts[i + 1];
        node->items[i] = node->items[i + 1];
    }
}

NEWRMA_INLINE void count_shareable(newrma_regions_t *regions, const item_t *item, int change)
{
    _Atomic size_t *count = &regions->directory->shareable;
    if (newrma_place_is_shared(item->place)) {
        NEWRMA_POKE(count, NEWRMA_PEEK(count) + (size_t) change);
    }
}

static void split_child(newrma_regions_t *regions, node_t *parent, unsigned position)
{
    node_t *full = &regions->nodes[parent->items[position].child];
    uint32_t upper = copy_from(regions, full, FAN / 2);
    full->count = FAN / 2;
    add_item(parent, position + 1, regions->nodes[upper].starts[0])->child = upper;
}

static void insert_under(newrma_regions_t *regions, node_t *node, uintptr_t start, size_t size)
{
    unsigned count = count_up_to(node, start);
    if (0 == node->height) {
        item_t *item = add_item(node, count, start);
        item->size = size;
        item->place = newrma_arena_place((void *) start, size);
        count_shareable(regions, item, 1);
        return;
    }
    unsigned position = 0 == count ? 0 : count - 1;
    node_t *child = &regions->nodes[node->items[position].child];
    insert_under(regions, child, start, size);
    node->starts[position] = child->starts[0];
    if (FAN == child->count) {
        split_child(regions, node, position);
    }
}

static void insert(newrma_regions_t *regions, uintptr_t start, size_t size)
{
    node_t *root = &regions->nodes[ROOT];
    insert_under(regions, root, start, size);
    if (FAN == root->count) {
        root->items[0].child = copy_from(regions, root, 0);
        root->count = 1;
        root->height++;
        split_child(regions, root, 0);
    }
}

/* Returns the size of the region that it removed, or 0 if none starts there. */
static size_t remove_under(newrma_regions_t *regions, node_t *node, uintptr_t start)
{
    unsigned count = count_up_to(node, start);
    if (0 == count || (0 == node->height && start != node->starts[count - 1])) {
        return 0;
    }
    const item_t *item = &node->items[count - 1];
    size_t size = 0;
    if (0 == node->height) {
        size = item->size;
        count_shareable(regions, item, -1);
    } else {
        node_t *child = &regions->nodes[item->child];
        size = remove_under(regions, child, start);
        if (child->count > 0) {
            node->starts[count - 1] = child->starts[0];
            return size;
        }
        child->items[0].child = regions->free_list;
        regions->free_list = item->child;
    }
    drop_item(node, count - 1);
    node->height = 0 == node->count ? 0 : node->height;
    return size;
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
    step_version(regions);
    bool has_room = make_room(regions);
    if (has_room) {
        insert(regions, start, size);
    }
    step_version(regions);
    return has_room ? 0 : ENOMEM;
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
    step_version(regions);
    *size = NULL == regions->nodes ? 0 : remove_under(regions, &regions->nodes[ROOT], start);
    step_version(regions);
    return 0 != *size;
}
