/* A span is a series of equal blocks: the unit that kernels, the gate and records work on. */
#ifndef NEWRMA_EXEC_SPAN_H
#define NEWRMA_EXEC_SPAN_H

#include "exec/action.h"

/* Indexes are read where they lie in a received message, so they may be misaligned. */
typedef int32_t newrma_index_t __attribute__((aligned(1)));

typedef struct {
    uintptr_t start; /* an address or an offset; sums wrap, since displacements can be negative */
    size_t length;   /* of each block */
    size_t count;
    ptrdiff_t stride;            /* block i lies at start + i * stride, */
    const newrma_index_t *index; /* or, with an index, at start + index[i] */
} newrma_span_t;

/* Blocks that follow each other with no gap. */
NEWRMA_INLINE newrma_span_t newrma_span_dense(uintptr_t start, size_t length, size_t count)
{
    return (newrma_span_t){start, length, count, (ptrdiff_t) length, NULL};
}

NEWRMA_INLINE size_t newrma_span_bytes(const newrma_span_t *span)
{
    return span->length * span->count;
}

NEWRMA_INLINE uintptr_t newrma_span_block(const newrma_span_t *span, size_t block)
{
    return span->start
           + (NULL == span->index ? block * (size_t) span->stride
                                  : (size_t) (ptrdiff_t) span->index[block]);
}

/* Takes the first blocks off a span. */
NEWRMA_INLINE newrma_span_t newrma_span_split(newrma_span_t *span, size_t blocks)
{
    newrma_span_t front = *span;
    front.count = blocks;
    span->count -= blocks;
    if (NULL == span->index) {
        span->start += blocks * (size_t) span->stride;
    } else {
        span->index += blocks;
    }
    return front;
}

/* The smallest range that holds every block. False if its size does not fit a word. */
bool newrma_span_hull(const newrma_span_t *span, uintptr_t *start, size_t *size);

/* Runs a kernel from each block of `from` onto the same block of `to`, which sets the shape. */
void newrma_span_apply(newrma_kernel_t *kernel, const newrma_span_t *to, const newrma_span_t *from);

#endif
