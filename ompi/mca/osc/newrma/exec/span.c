#include "exec/span.h"

NEWRMA_VECTORIZED bool newrma_span_hull(const newrma_span_t *span, uintptr_t *start, size_t *size)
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
