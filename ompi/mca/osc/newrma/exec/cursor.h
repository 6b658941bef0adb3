/* A cursor walks a buffer in type-map order. Its user counts the bytes: it has no end. */
#ifndef NEWRMA_EXEC_CURSOR_H
#define NEWRMA_EXEC_CURSOR_H

#include "exec/layout.h"

typedef struct {
    uintptr_t at;            /* the next byte if dense; else the start of the current repeat */
    newrma_layout_t *layout; /* NULL if dense, and then the rest is unused */
    size_t repeat, span, block, within;
} newrma_cursor_t;

NEWRMA_INLINE void newrma_cursor_init_dense(newrma_cursor_t *cursor, uintptr_t start)
{
    cursor->at = start;
    cursor->layout = NULL;
}

NEWRMA_INLINE void newrma_cursor_init(newrma_cursor_t *cursor, uintptr_t start,
                                      newrma_layout_t *layout)
{
    *cursor = (newrma_cursor_t){.at = start, .layout = layout};
}

NEWRMA_INLINE bool newrma_cursor_is_dense(const newrma_cursor_t *cursor)
{
    return NULL == cursor->layout;
}

newrma_span_t newrma_cursor_take_sparse(newrma_cursor_t *cursor, size_t limit);

/* Takes the next span, of 1 to `limit` bytes. */
NEWRMA_INLINE newrma_span_t newrma_cursor_take(newrma_cursor_t *cursor, size_t limit)
{
    if (!newrma_cursor_is_dense(cursor)) {
        return newrma_cursor_take_sparse(cursor, limit);
    }
    cursor->at += limit;
    return newrma_span_dense(cursor->at - limit, limit, 1);
}

/* The span that the cursor is in, for its shape; NULL if dense. */
NEWRMA_INLINE const newrma_span_t *newrma_cursor_shape(const newrma_cursor_t *cursor)
{
    return newrma_cursor_is_dense(cursor) ? NULL : &cursor->layout->spans[cursor->span];
}

/* How many of the next `limit` bytes are contiguous. */
NEWRMA_INLINE size_t newrma_cursor_run(const newrma_cursor_t *cursor, size_t limit)
{
    const newrma_span_t *shape = newrma_cursor_shape(cursor);
    return NULL == shape ? limit : newrma_min(limit, shape->length - cursor->within);
}

/* Takes contiguous bytes, no more than newrma_cursor_run allows, and returns where they are. */
NEWRMA_INLINE uintptr_t newrma_cursor_take_run(newrma_cursor_t *cursor, size_t bytes)
{
    newrma_span_t run = newrma_cursor_take(cursor, bytes);
    return newrma_span_block(&run, 0);
}

void newrma_cursor_skip(newrma_cursor_t *cursor, size_t bytes);

typedef enum { NEWRMA_FROM_CURSOR, NEWRMA_TO_CURSOR } newrma_direction_t;

void newrma_cursor_pair_sparse(newrma_cursor_t *cursor, newrma_direction_t direction,
                               const newrma_span_t *span, newrma_kernel_t *kernel);

/* Runs a kernel between a span and the cursor's next bytes. */
NEWRMA_INLINE void newrma_cursor_pair(newrma_cursor_t *cursor, newrma_direction_t direction,
                                      const newrma_span_t *span, newrma_kernel_t *kernel)
{
    if (!newrma_cursor_is_dense(cursor) || 1 != span->count) {
        newrma_cursor_pair_sparse(cursor, direction, span, kernel);
        return;
    }
    void *mine = (void *) cursor->at;
    void *theirs = (void *) newrma_span_block(span, 0);
    cursor->at += span->length;
    if (NEWRMA_TO_CURSOR == direction) {
        kernel(mine, theirs, span->length);
    } else {
        kernel(theirs, mine, span->length);
    }
}

/* Copies the cursor's next bytes to dense memory. */
NEWRMA_INLINE void newrma_cursor_read(newrma_cursor_t *cursor, void *to, size_t bytes)
{
    newrma_span_t span = newrma_span_dense((uintptr_t) to, bytes, 1);
    newrma_cursor_pair(cursor, NEWRMA_FROM_CURSOR, &span, newrma_copy_kernel);
}

/* Copies fetched elements from dense memory to the cursor's next bytes. */
NEWRMA_INLINE void newrma_cursor_write(newrma_cursor_t *cursor, const void *from, size_t bytes,
                                       newrma_kernel_t *copier)
{
    newrma_span_t span = newrma_span_dense((uintptr_t) from, bytes, 1);
    newrma_cursor_pair(cursor, NEWRMA_TO_CURSOR, &span, copier);
}

#endif
