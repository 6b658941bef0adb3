/*
 * Arenas: the memory that the processes of a node share.
 *
 * Each process owns one arena, a sparse memfd that its neighbours open through /proc. It has no
 * name in any file system, so it is private to its user and gone with its last process.
 *
 * Invariant: an offset in an arena, once mapped by a process, stays at that address. The file is
 * mapped in extents that double in size, and none is unmapped while MPI runs.
 */
#ifndef NEWRMA_MEMORY_ARENA_H
#define NEWRMA_MEMORY_ARENA_H

#include "base/compiler.h"

/* Extent k holds the offsets from 2^k up to 2^(k+1). */
#define NEWRMA_FIRST_EXTENT 23
#define NEWRMA_EXTENT_END 46

/* Where some bytes are, in terms that hold for every process of the node. */
typedef struct {
    uint64_t arena;  /* the arena's unique name */
    uint64_t offset; /* 0 for private memory */
    int32_t pid;
    int32_t fd;
} newrma_place_t;

NEWRMA_INLINE bool newrma_place_is_shared(newrma_place_t place)
{
    return 0 != place.offset;
}

/* Maps an extent of the own arena, which it creates if need be. Returns NULL and sets errno. */
char *newrma_arena_grow(unsigned extent);

/* The place of a range that lies in one mapped extent of any arena; otherwise a private one. */
newrma_place_t newrma_arena_place(const void *start, size_t size);

/* The address of a shared place in this process. Returns NULL and sets errno. */
void *newrma_arena_map(newrma_place_t place);

/* Opens a descriptor of another process of this node, to read and write. */
int newrma_open_descriptor_of(int pid, int fd);

/* Unmaps the arenas of other processes. The own one stays: MPI_Alloc_mem memory outlives MPI. */
void newrma_arena_unmap_others(void);

#endif
