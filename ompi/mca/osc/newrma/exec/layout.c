#include "exec/layout.h"

#include "base/system.h"
#include "exec/index.h"

#include <stdlib.h>
#include <string.h>

#define GROWTH 4

static bool has_inline_spans(const newrma_layout_t *layout)
{
    return layout->spans == layout->inline_spans;
}

static bool grow(newrma_layout_t *layout)
{
    bool was_inline = has_inline_spans(layout);
    newrma_span_t *spans =
        reallocarray(was_inline ? NULL : layout->spans, GROWTH * layout->capacity, sizeof *spans);
    if (NULL == spans) {
        layout->out_of_memory = true;
        return false;
    }
    if (was_inline) {
        memcpy(spans, layout->inline_spans, sizeof layout->inline_spans);
    }
    layout->spans = spans;
    layout->capacity *= GROWTH;
    return true;
}

NEWRMA_INLINE bool merge(newrma_span_t *last, const newrma_span_t *next)
{
    if (1 == last->count && 1 == next->count && last->start + last->length == next->start) {
        last->length += next->length;
        return true;
    }
    ptrdiff_t stride = 1 == last->count ? (ptrdiff_t) (next->start - last->start) : last->stride;
    if (last->length != next->length || (next->count > 1 && next->stride != stride)
        || last->start + last->count * (size_t) stride != next->start) {
        return false;
    }
    last->stride = stride;
    last->count += next->count;
    return true;
}

void newrma_layout_append(newrma_layout_t *layout, uintptr_t start, size_t length, size_t count,
                          ptrdiff_t stride)
{
    newrma_span_t span = {start, length, count, stride, NULL};
    if (0 == span.length || 0 == span.count) {
        return;
    }
    if (span.length == (size_t) span.stride) {
        span = newrma_span_dense(span.start, newrma_span_bytes(&span), 1);
    }
    if (layout->span_count > 0 && merge(&layout->spans[layout->span_count - 1], &span)) {
        return;
    }
    if (layout->span_count < layout->capacity || grow(layout)) {
        layout->spans[layout->span_count++] = NEWRMA_SPAN_FIELDS(span);
    }
}

bool newrma_layout_fold(newrma_layout_t *layout, size_t times, ptrdiff_t stride)
{
    if (1 != layout->span_count || 1 != layout->repeats) {
        return false;
    }
    newrma_span_t span = NEWRMA_SPAN_FIELDS(layout->spans[0]);
    if (1 != span.count && span.count * (size_t) span.stride != (size_t) stride) {
        return false;
    }
    span.stride = 1 == span.count ? stride : span.stride;
    span.count *= times;
    layout->span_count = 0;
    newrma_layout_append(layout, span.start, span.length, span.count, span.stride);
    return true;
}

void newrma_layout_append_repeated(newrma_layout_t *layout, const newrma_layout_t *body,
                                   size_t times, ptrdiff_t stride)
{
    layout->out_of_memory |= body->out_of_memory;
    for (size_t time = 0; time < times && !layout->out_of_memory; time++) {
        for (size_t repeat = 0; repeat < body->repeats; repeat++) {
            for (size_t i = 0; i < body->span_count; i++) {
                newrma_span_t span = NEWRMA_SPAN_FIELDS(body->spans[i]);
                span.start += time * (size_t) stride + repeat * (size_t) body->repeat_stride;
                newrma_layout_append(layout, span.start, span.length, span.count, span.stride);
            }
        }
    }
}

NEWRMA_INLINE newrma_span_t read_span(const void *spans, size_t number)
{
    return ((const newrma_span_t *) spans)[number];
}

void newrma_layout_index(newrma_layout_t *layout)
{
    if (layout->span_count > NEWRMA_INLINE_SPANS) {
        newrma_layout_index_spans(layout, read_span, layout->spans, layout->span_count);
    }
}

newrma_layout_t *newrma_layout_adopt(const newrma_layout_t *layout)
{
    newrma_layout_t *moved = newrma_allocated(malloc(sizeof *moved));
    memcpy(moved, layout, sizeof *moved);
    if (has_inline_spans(layout)) {
        moved->spans = moved->inline_spans;
    }
    atomic_init(&moved->references, 1);
    return moved;
}

newrma_layout_t *newrma_layout_retain(newrma_layout_t *layout)
{
    if (0 == NEWRMA_PEEK(&layout->references)) {
        return newrma_layout_adopt(layout);
    }
    layout->references++;
    return layout;
}

void newrma_layout_release(newrma_layout_t *layout)
{
    bool on_heap = 0 != NEWRMA_PEEK(&layout->references);
    if (on_heap && 0 != --layout->references) {
        return;
    }
    if (!has_inline_spans(layout)) {
        free(layout->spans);
    }
    if (on_heap) {
        free(layout);
    }
}
