/*
 * The memory attached to a dynamic window: a search tree in the owner's arena, which local
 * origins read without the owner's help.
 *
 * Invariant: the directory's version is odd while the tree changes, and is never used twice. What
 * a reader found holds if the version was the same even number before and after.
 */
#ifndef NEWRMA_WINDOW_REGIONS_H
#define NEWRMA_WINDOW_REGIONS_H

#include "exec/span.h"
#include "memory/arena.h"

typedef struct {
    uintptr_t start;
    size_t size;
    newrma_place_t place;
} newrma_region_t;

/* The published part. */
typedef struct {
    _Atomic uint64_t version;
    _Atomic size_t shareable; /* regions that another process could map */
    newrma_place_t nodes;
    uint32_t capacity;
} newrma_directory_t;

/* The owner's part. Its functions need the engine lock. */
typedef struct {
    newrma_directory_t *directory;
    struct newrma_region_node *nodes; /* the first is the root; NULL until there is a region */
    uint32_t used;
    uint32_t free_list;
    void *empty; /* a tsearch tree of the regions of size 0, which may lie anywhere */
} newrma_regions_t;

void newrma_regions_init(newrma_regions_t *regions, newrma_directory_t *directory);
void newrma_regions_destroy(newrma_regions_t *regions);

/* Returns 0, EEXIST if it overlaps another, or ENOMEM. */
int newrma_regions_add(newrma_regions_t *regions, uintptr_t start, size_t size);

/* False if no region starts there. */
bool newrma_regions_remove(newrma_regions_t *regions, uintptr_t start, size_t *size);

bool newrma_regions_find(const newrma_regions_t *regions, uintptr_t address,
                         newrma_region_t *region);

/* Whether each byte of the span lies in some region. */
bool newrma_regions_cover(const newrma_regions_t *regions, const newrma_span_t *span);

/* For another process, with no lock. False if there is none, or the tree is out of reach. */
bool newrma_directory_find(const newrma_directory_t *directory, uintptr_t address,
                           newrma_region_t *region, uint64_t *version);

#endif
