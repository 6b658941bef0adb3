/* A layout is a flattened datatype: spans in type-map order, which may repeat at a stride. */
#ifndef NEWRMA_EXEC_LAYOUT_H
#define NEWRMA_EXEC_LAYOUT_H

#include "exec/span.h"

/* Layouts of so few spans are built on the stack, faster than they could be looked up. */
#define NEWRMA_INLINE_SPANS 8

typedef struct {
    newrma_span_t *spans; /* their starts are offsets from the start of a repeat */
    size_t span_count;
    size_t capacity;
    size_t repeats;
    ptrdiff_t repeat_stride;
    ptrdiff_t extent;          /* from one instance of the datatype to the next */
    _Atomic size_t references; /* 0 on the stack */
    bool out_of_memory;
    newrma_span_t inline_spans[NEWRMA_INLINE_SPANS];
} newrma_layout_t;

NEWRMA_INLINE void newrma_layout_init(newrma_layout_t *layout, ptrdiff_t extent)
{
    layout->spans = layout->inline_spans;
    layout->span_count = 0;
    layout->capacity = NEWRMA_INLINE_SPANS;
    layout->repeats = 1;
    layout->repeat_stride = 0;
    layout->extent = extent;
    atomic_init(&layout->references, 0);
    layout->out_of_memory = false;
}

/* Adds a strided span, merged with the one before where they continue each other. */
void newrma_layout_append(newrma_layout_t *layout, uintptr_t start, size_t length, size_t count,
                          ptrdiff_t stride);

/* Makes a layout of one span stand for so many of itself, if one span can. */
bool newrma_layout_fold(newrma_layout_t *layout, size_t times, ptrdiff_t stride);

/* Adds the whole of `body` so many times, at a stride. */
void newrma_layout_append_repeated(newrma_layout_t *layout, const newrma_layout_t *body,
                                   size_t times, ptrdiff_t stride);

/* Gives a layout of many spans an index instead, if that pays. */
void newrma_layout_index(newrma_layout_t *layout);

/* A counted reference. A layout on the stack is copied, and must have only inline spans. */
newrma_layout_t *newrma_layout_retain(newrma_layout_t *layout);

/* Moves a layout from the stack to the heap, with one reference. */
newrma_layout_t *newrma_layout_adopt(const newrma_layout_t *layout);

/* Drops a reference, or what a layout on the stack has allocated. */
void newrma_layout_release(newrma_layout_t *layout);

#endif
