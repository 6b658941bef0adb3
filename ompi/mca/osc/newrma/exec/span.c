#include "exec/span.h"

#include "exec/copy.h"

/* Reducing blocks this small in place would cost more in calls than gathering them does. */
#define GATHERED_LENGTH 32
#define GATHER_BYTES 2048

bool newrma_span_hull(const newrma_span_t *span, uintptr_t *start, size_t *size)
{
    ptrdiff_t low = 0;
    ptrdiff_t high = 0;
    if (NULL != span->index) {
        int32_t least = INT32_MAX;
        int32_t most = INT32_MIN;
        for (size_t block = 0; block < span->count; block++) {
            int32_t at = span->index[block];
            least = at < least ? at : least;
            most = at > most ? at : most;
        }
        low = least;
        high = most;
    } else if (__builtin_mul_overflow(span->count - 1, span->stride,
                                      span->stride < 0 ? &low : &high)) {
        return false;
    }
    *start = span->start + (size_t) low;
    return !__builtin_add_overflow((size_t) high - (size_t) low, span->length, size);
}

/* With a constant width, each of these loops is a few instructions. Width 0 takes any length. */
NEWRMA_INLINE void copy_block(uintptr_t to, uintptr_t from, size_t length, size_t width)
{
    if (0 == width) {
        memmove((void *) to, (const void *) from, length);
    } else if (length == width) {
        char block[NEWRMA_SMALL_COPY];
        memcpy(block, (const void *) from, width);
        memcpy((void *) to, block, width);
    } else {
        newrma_copy_ends((char *) to, (const char *) from, length, width);
    }
}

NEWRMA_INLINE void copy_series(newrma_span_t to, newrma_span_t from, size_t length, size_t width)
{
#pragma GCC unroll 4
    for (size_t block = 0; block < to.count; block++) {
        copy_block(newrma_span_block(&to, block), newrma_span_block(&from, block), length, width);
    }
}

/* The branches are alike on purpose: in each, the compiler knows which side has an index. */
NEWRMA_INLINE void copy_shaped(newrma_span_t to, newrma_span_t from, size_t length, size_t width)
{
    /* NOLINTBEGIN(bugprone-branch-clone) */
    if (NULL == to.index && NULL == from.index) {
        copy_series(to, from, length, width);
    } else if (NULL == to.index) {
        copy_series(to, from, length, width);
    } else if (NULL == from.index) {
        copy_series(to, from, length, width);
    } else {
        copy_series(to, from, length, width);
    }
    /* NOLINTEND(bugprone-branch-clone) */
}

static void copy_blocks(const newrma_span_t *to, const newrma_span_t *from)
{
    size_t length = to->length;
    if (8 == length) {
        copy_shaped(*to, *from, 8, 8);
    } else if (4 == length) {
        copy_shaped(*to, *from, 4, 4);
    } else if (16 == length) {
        copy_shaped(*to, *from, 16, 16);
    } else if (length > 64) {
        copy_shaped(*to, *from, length, 0);
    } else if (length > 32) {
        copy_shaped(*to, *from, length, 32);
    } else if (length > 16) {
        copy_shaped(*to, *from, length, 16);
    } else if (length > 8) {
        copy_shaped(*to, *from, length, 8);
    } else if (length > 4) {
        copy_shaped(*to, *from, length, 4);
    } else if (length > 1) {
        copy_shaped(*to, *from, length, 2);
    } else {
        copy_shaped(*to, *from, 1, 1);
    }
}

/* The blocks as dense memory: where they are, or else gathered in the buffer. */
static newrma_span_t densely(const newrma_span_t *span, char *buffer)
{
    if (NULL == span->index && span->length == (size_t) span->stride) {
        return *span;
    }
    newrma_span_t dense = newrma_span_dense((uintptr_t) buffer, span->length, span->count);
    copy_blocks(&dense, span);
    return dense;
}

static void reduce_gathered(newrma_kernel_t *kernel, newrma_span_t to, newrma_span_t from)
{
    _Alignas(NEWRMA_CACHE_LINE) char buffers[2][GATHER_BYTES];
    while (to.count > 0) {
        size_t blocks = newrma_min(to.count, GATHER_BYTES / to.length);
        newrma_span_t targets = newrma_span_split(&to, blocks);
        newrma_span_t operands = newrma_span_split(&from, blocks);
        newrma_span_t sums = densely(&targets, buffers[0]);
        kernel((void *) sums.start, (const void *) densely(&operands, buffers[1]).start,
               newrma_span_bytes(&sums));
        if ((uintptr_t) buffers[0] == sums.start) {
            copy_blocks(&targets, &sums);
        }
    }
}

static bool spares_a_hole(newrma_kernel_t *kernel)
{
    newrma_kernel_t *const *kernels = newrma_elements[NEWRMA_SHORT_INT].kernels;
    return kernel == kernels[NEWRMA_REPLACE] || kernel == kernels[NEWRMA_MAXLOC]
           || kernel == kernels[NEWRMA_MINLOC];
}

void newrma_span_apply(newrma_kernel_t *kernel, const newrma_span_t *to, const newrma_span_t *from)
{
    if (to->count > 1 && newrma_copy_kernel == kernel) {
        copy_blocks(to, from);
    } else if (to->count > 4 && to->length <= GATHERED_LENGTH && !spares_a_hole(kernel)) {
        reduce_gathered(kernel, *to, *from);
    } else {
        for (size_t block = 0; block < to->count; block++) {
            kernel((void *) newrma_span_block(to, block),
                   (const void *) newrma_span_block(from, block), to->length);
        }
    }
}
