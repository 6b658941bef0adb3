/* A cursor walks a buffer in type-map order. Its user counts the bytes: it has no end. */
#ifndef NEWRMA_EXEC_CURSOR_H
#define NEWRMA_EXEC_CURSOR_H

#include "exec/action.h"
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

NEWRMA_INLINE const newrma_span_t *newrma_cursor_current(const newrma_cursor_t *cursor)
{
    return &cursor->layout->spans[cursor->span];
}

NEWRMA_INLINE void newrma_cursor_pass(newrma_cursor_t *cursor, size_t blocks)
{
    const newrma_layout_t *layout = cursor->layout;
    cursor->block += blocks;
    if (cursor->block < newrma_cursor_current(cursor)->count) {
        return;
    }
    cursor->block = 0;
    if (++cursor->span < layout->span_count) {
        return;
    }
    cursor->span = 0;
    cursor->at += (size_t) layout->repeat_stride;
    if (++cursor->repeat < layout->repeats) {
        return;
    }
    cursor->repeat = 0;
    cursor->at += (size_t) layout->extent - layout->repeats * (size_t) layout->repeat_stride;
}

/* Takes whole blocks of the current span. */
NEWRMA_INLINE newrma_span_t newrma_cursor_take_blocks(newrma_cursor_t *cursor, size_t blocks)
{
    newrma_span_t rest = NEWRMA_SPAN_FIELDS(*newrma_cursor_current(cursor));
    rest.start += cursor->at;
    newrma_span_split(&rest, cursor->block);
    rest.count = blocks;
    newrma_cursor_pass(cursor, blocks);
    return rest;
}

/* Takes adjacent pieces of the current block. */
NEWRMA_INLINE newrma_span_t newrma_cursor_take_pieces(newrma_cursor_t *cursor, size_t length,
                                                      size_t count)
{
    const newrma_span_t *span = newrma_cursor_current(cursor);
    uintptr_t start = cursor->at + newrma_span_block(span, cursor->block) + cursor->within;
    cursor->within += length * count;
    if (cursor->within == span->length) {
        cursor->within = 0;
        newrma_cursor_pass(cursor, 1);
    }
    return newrma_span_dense(start, length, count);
}

/* How many of `count` blocks fit in so many bytes. It divides only if not all do. */
NEWRMA_INLINE size_t newrma_blocks_within(size_t bytes, size_t length, size_t count)
{
    return length * count <= bytes ? count : bytes / length;
}

/* Takes the next span, of 1 to `limit` bytes. */
NEWRMA_INLINE newrma_span_t newrma_cursor_take(newrma_cursor_t *cursor, size_t limit)
{
    if (newrma_cursor_is_dense(cursor)) {
        cursor->at += limit;
        return newrma_span_dense(cursor->at - limit, limit, 1);
    }
    const newrma_span_t *span = newrma_cursor_current(cursor);
    if (0 != cursor->within || span->length > limit) {
        return newrma_cursor_take_pieces(cursor, newrma_min(span->length - cursor->within, limit),
                                         1);
    }
    return newrma_cursor_take_blocks(
        cursor, newrma_blocks_within(limit, span->length, span->count - cursor->block));
}

/* Passes over the repeats of a layout's only span that fit the limit, but for the last of those.
 * Returns how many. The next span that is taken then has their shape, and follows them. */
NEWRMA_INLINE size_t newrma_cursor_pass_repeats(newrma_cursor_t *cursor, size_t limit)
{
    const newrma_layout_t *layout = cursor->layout;
    if (NULL == layout || 1 == layout->repeats || 1 != layout->span_count || 0 != cursor->block
        || 0 != cursor->within) {
        return 0;
    }
    size_t whole = newrma_blocks_within(limit, newrma_span_bytes(layout->spans),
                                        layout->repeats - cursor->repeat);
    size_t passed = 0 == whole ? 0 : whole - 1;
    cursor->repeat += passed;
    cursor->at += passed * (size_t) layout->repeat_stride;
    return passed;
}

/* The span that the cursor is in, for its shape; NULL if dense. */
NEWRMA_INLINE const newrma_span_t *newrma_cursor_shape(const newrma_cursor_t *cursor)
{
    return newrma_cursor_is_dense(cursor) ? NULL : newrma_cursor_current(cursor);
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
                               const newrma_span_t *span, const newrma_kernel_t *kernel);

NEWRMA_INLINE void newrma_apply(const newrma_kernel_t *kernel, newrma_direction_t direction,
                                newrma_span_t mine, newrma_span_t theirs)
{
    newrma_span_t to = NEWRMA_TO_CURSOR == direction ? mine : theirs;
    newrma_span_t from = NEWRMA_TO_CURSOR == direction ? theirs : mine;
    if (1 == to.count) {
        kernel->dense((void *) newrma_span_block(&to, 0),
                      (const void *) newrma_span_block(&from, 0), to.length);
    } else {
        kernel->blocks(NEWRMA_SPAN_ARGUMENT(to), NEWRMA_SPAN_ARGUMENT(from));
    }
}

/* Runs a kernel between a span and the cursor's next bytes. */
NEWRMA_INLINE void newrma_cursor_pair(newrma_cursor_t *cursor, newrma_direction_t direction,
                                      const newrma_span_t *span, const newrma_kernel_t *kernel)
{
    if (!newrma_cursor_is_dense(cursor)) {
        newrma_cursor_pair_sparse(cursor, direction, NEWRMA_SPAN_ARGUMENT(*span), kernel);
        return;
    }
    newrma_span_t mine = newrma_span_dense(cursor->at, span->length, span->count);
    cursor->at += newrma_span_bytes(span);
    newrma_apply(kernel, direction, mine, *span);
}

/* Copies the cursor's next bytes to dense memory. */
NEWRMA_INLINE void newrma_cursor_read(newrma_cursor_t *cursor, void *to, size_t bytes)
{
    newrma_span_t span = newrma_span_dense((uintptr_t) to, bytes, 1);
    newrma_cursor_pair(cursor, NEWRMA_FROM_CURSOR, &span, &newrma_copy_kernel);
}

/* Copies fetched elements from dense memory to the cursor's next bytes. */
NEWRMA_INLINE void newrma_cursor_write(newrma_cursor_t *cursor, const void *from, size_t bytes,
                                       const newrma_kernel_t *copier)
{
    newrma_span_t span = newrma_span_dense((uintptr_t) from, bytes, 1);
    newrma_cursor_pair(cursor, NEWRMA_TO_CURSOR, &span, copier);
}

#endif
