/* A copy that spares small sizes the call into the C library. */
#ifndef NEWRMA_EXEC_COPY_H
#define NEWRMA_EXEC_COPY_H

#include "base/compiler.h"

#include <string.h>

#define NEWRMA_SMALL_COPY 32
#define NEWRMA_LARGE_COPY ((size_t) 256 << 10)

/* Copies from `width` to twice as many bytes, as a first and a last piece that may overlap. */
NEWRMA_INLINE void newrma_copy_ends(char *to, const char *from, size_t bytes, size_t width)
{
    char first[NEWRMA_SMALL_COPY / 2];
    char last[NEWRMA_SMALL_COPY / 2];
    memcpy(first, from, width);
    memcpy(last, from + bytes - width, width);
    memcpy(to, first, width);
    memcpy(to + bytes - width, last, width);
}

/* Copies 1 to NEWRMA_SMALL_COPY bytes. */
NEWRMA_INLINE void newrma_copy_small(void *to, const void *from, size_t bytes)
{
    if (NEWRMA_LIKELY(8 == bytes)) {
        memmove(to, from, 8);
    } else if (bytes >= 16) {
        newrma_copy_ends(to, from, bytes, 16);
    } else if (bytes > 8) {
        newrma_copy_ends(to, from, bytes, 8);
    } else if (bytes >= 4) {
        newrma_copy_ends(to, from, bytes, 4);
    } else if (bytes >= 2) {
        newrma_copy_ends(to, from, bytes, 2);
    } else {
        memmove(to, from, 1);
    }
}

void newrma_copy_large(char *to, const char *from, size_t bytes);

/* The two may overlap: programs do put a window's memory onto itself. */
NEWRMA_INLINE void newrma_copy(void *to, const void *from, size_t bytes)
{
    NEWRMA_ASSUME(NULL != to && NULL != from);
    if (NEWRMA_LIKELY(bytes - 1 < NEWRMA_SMALL_COPY)) {
        newrma_copy_small(to, from, bytes);
    } else if (NEWRMA_LIKELY(bytes < NEWRMA_LARGE_COPY)) {
        memmove(to, from, bytes);
    } else {
        newrma_copy_large(to, from, bytes);
    }
}

#endif
