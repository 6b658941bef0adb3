/* Allocates blocks in this process's arena. Safe from any thread. */
#ifndef NEWRMA_MEMORY_HEAP_H
#define NEWRMA_MEMORY_HEAP_H

#include "base/compiler.h"

typedef enum {
    NEWRMA_HEAP_ZEROED = 1,
    NEWRMA_HEAP_USER_DATA = 2, /* counts against the limit, unlike our own bookkeeping */
} newrma_heap_flag_t;

/* Caps the user's data in the arena. 0 leaves it to what the machine has. */
void newrma_heap_limit(size_t bytes);

/*
 * A block aligned to its size rounded up to a power of two: at least a cache line, at most a
 * page. Touching it never raises SIGBUS. Returns NULL and sets errno.
 */
void *newrma_heap_allocate(size_t size, unsigned flags);

/* The same, but private memory serves when none can be shared. */
void *newrma_heap_allocate_anywhere(size_t size, unsigned flags);

/* The error number of the last time that the system refused shared memory. */
int newrma_heap_shortage(void);

/* Frees a block of either function, or NULL. Large blocks go back to the system. */
void newrma_heap_free(void *block);

#endif
