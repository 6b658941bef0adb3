/* Turns many small, irregular blocks into one indexed span, which copies without branches. */
#ifndef NEWRMA_EXEC_INDEX_H
#define NEWRMA_EXEC_INDEX_H

#include "exec/layout.h"

#include <stdlib.h>

/* An index pays while an average span has no more units than this. */
#define NEWRMA_UNITS_PER_SPAN 24

/* Gives one of a list of strided spans. In line, so the list can be read in whatever form it has.
 */
typedef newrma_span_t newrma_span_reader_t(const void *list, size_t number);

NEWRMA_INLINE size_t newrma_common_divisor(size_t a, size_t b)
{
    /* Spares the divisions where a power of two divides. */
    if (0 == (b & (b - 1)) && 0 != b && 0 == (a & (b - 1))) {
        return b;
    }
    while (0 != b) {
        size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Writes each unit's distance from the first. False if one is too far for an index. */
NEWRMA_INLINE bool newrma_fill_index(newrma_span_reader_t *read, const void *list, size_t count,
                                     size_t unit, newrma_index_t *index)
{
    uintptr_t first = read(list, 0).start;
    uint64_t reach = 0;
    for (size_t i = 0; i < count; i++) {
        newrma_span_t span = read(list, i);
        for (size_t block = 0; block < span.count; block++) {
            uint64_t at = span.start - first + block * (size_t) span.stride;
            reach |= (at - (uint64_t) INT32_MIN) | (at + span.length - (uint64_t) INT32_MIN);
            for (uint64_t end = at + span.length; at != end; at += unit) {
                *index++ = (int32_t) at;
            }
        }
    }
    return reach <= UINT32_MAX;
}

/* Makes the spans a layout's only one, if that pays. The layout's own are freed. */
NEWRMA_INLINE bool newrma_layout_index_spans(newrma_layout_t *layout, newrma_span_reader_t *read,
                                             const void *list, size_t count)
{
    size_t unit = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        newrma_span_t span = read(list, i);
        unit = newrma_common_divisor(span.length, unit);
        bytes += newrma_span_bytes(&span);
    }
    size_t units = 0 == unit ? 0 : bytes / unit;
    if (0 == units || units > NEWRMA_UNITS_PER_SPAN * count) {
        return false;
    }
    /* One allocation holds the span and its index, so that it is freed like any other. */
    newrma_span_t *indexed = malloc(sizeof *indexed + units * sizeof(newrma_index_t));
    if (NULL == indexed
        || !newrma_fill_index(read, list, count, unit, (newrma_index_t *) (indexed + 1))) {
        free(indexed);
        return false;
    }
    *indexed =
        (newrma_span_t){read(list, 0).start, unit, units, 0, (newrma_index_t *) (indexed + 1)};
    if (layout->spans != layout->inline_spans) {
        free(layout->spans);
    }
    layout->spans = indexed;
    layout->span_count = layout->capacity = 1;
    return true;
}

#endif
