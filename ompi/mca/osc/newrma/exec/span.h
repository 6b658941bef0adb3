/* A span is a series of equal blocks: the unit that kernels, the gate and records work on. */
#ifndef NEWRMA_EXEC_SPAN_H
#define NEWRMA_EXEC_SPAN_H

#include "base/compiler.h"

/* Indexes are read where they lie in a received message, so they may be misaligned. */
typedef int32_t newrma_index_t __attribute__((aligned(1)));

typedef struct {
    uintptr_t start; /* an address or an offset; sums wrap, since displacements can be negative */
    size_t length;   /* of each block */
    size_t count;
    ptrdiff_t stride;            /* block i lies at start + i * stride, */
    const newrma_index_t *index; /* or, with an index, at start + index[i] */
} newrma_span_t;

/* Copies a span by its fields. A wider copy would stall on the stores that have just made it. */
#define NEWRMA_SPAN_FIELDS(span)                                                                   \
    ((newrma_span_t){(span).start, (span).length, (span).count, (span).stride, (span).index})
/* For a call. The original's address does not escape, so it can stay in registers. */
#define NEWRMA_SPAN_ARGUMENT(span) (&NEWRMA_SPAN_FIELDS(span))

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

/* Runs a statement for each block of two spans, with `to` and `from` at the blocks' starts. */
#define NEWRMA_FOR_BLOCKS(to_span, from_span, ...)                                                 \
    do {                                                                                           \
        newrma_span_t to_ = {(to_span)->start, 0, (to_span)->count, (to_span)->stride,             \
                             (to_span)->index};                                                    \
        newrma_span_t from_ = {(from_span)->start, 0, 0, (from_span)->stride, (from_span)->index}; \
        /* The loops are alike on purpose: in each, the compiler knows who has an index. */        \
        if (NULL == to_.index && NULL == from_.index) { /* NOLINT(bugprone-branch-clone) */        \
            NEWRMA_BLOCK_LOOP(__VA_ARGS__)                                                         \
        } else if (NULL == to_.index) {                                                            \
            NEWRMA_BLOCK_LOOP(__VA_ARGS__)                                                         \
        } else if (NULL == from_.index) {                                                          \
            NEWRMA_BLOCK_LOOP(__VA_ARGS__)                                                         \
        } else {                                                                                   \
            NEWRMA_BLOCK_LOOP(__VA_ARGS__)                                                         \
        }                                                                                          \
    } while (0)

#define NEWRMA_BLOCK_LOOP(...)                                                                     \
    _Pragma("GCC unroll 2") for (size_t block_ = 0; block_ < to_.count; block_++)                  \
    {                                                                                              \
        void *to = (void *) newrma_span_block(&to_, block_);                                       \
        const void *from = (const void *) newrma_span_block(&from_, block_);                       \
        __VA_ARGS__;                                                                               \
    }

#endif
