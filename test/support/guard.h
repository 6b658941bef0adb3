/* Test memory: canary bytes round it, and patterns to fill it with. */
#ifndef TEST_GUARD_H
#define TEST_GUARD_H

#include <stddef.h>

typedef enum { MEMORY_MALLOC, MEMORY_ALLOC_MEM } memory_t;

/* Zeroed memory, aligned at least to 8 bytes. guarded_free checks the canaries. */
void *guarded_alloc_from(memory_t source, size_t size);
void *guarded_alloc(size_t size);
void guarded_free(void *memory);

/* Bytes that depend on seed and position, so that shifted, stale or foreign data never passes. */
void pattern_fill(void *memory, size_t size, unsigned seed);
void *pattern_alloc(size_t size, unsigned seed);

#endif
