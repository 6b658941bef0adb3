#include "exec/cursor.h"

NEWRMA_INLINE const newrma_span_t *current(const newrma_cursor_t *cursor)
{
    return &cursor->layout->spans[cursor->span];
}

NEWRMA_INLINE void pass_blocks(newrma_cursor_t *cursor, size_t blocks)
{
    const newrma_layout_t *layout = cursor->layout;
    cursor->block += blocks;
    if (cursor->block < current(cursor)->count) {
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
NEWRMA_INLINE newrma_span_t take_blocks(newrma_cursor_t *cursor, size_t blocks)
{
    newrma_span_t rest = *current(cursor);
    rest.start += cursor->at;
    newrma_span_split(&rest, cursor->block);
    rest.count = blocks;
    pass_blocks(cursor, blocks);
    return rest;
}

/* Takes adjacent pieces of the current block. */
NEWRMA_INLINE newrma_span_t take_pieces(newrma_cursor_t *cursor, size_t length, size_t count)
{
    const newrma_span_t *span = current(cursor);
    uintptr_t start = cursor->at + newrma_span_block(span, cursor->block) + cursor->within;
    cursor->within += length * count;
    if (cursor->within == span->length) {
        cursor->within = 0;
        pass_blocks(cursor, 1);
    }
    return newrma_span_dense(start, length, count);
}

/* How many of `count` blocks fit in so many bytes. It divides only if not all do. */
NEWRMA_INLINE size_t blocks_within(size_t bytes, size_t length, size_t count)
{
    return length * count <= bytes ? count : bytes / length;
}

newrma_span_t newrma_cursor_take_sparse(newrma_cursor_t *cursor, size_t limit)
{
    const newrma_span_t *span = current(cursor);
    if (0 != cursor->within || span->length > limit) {
        return take_pieces(cursor, newrma_min(span->length - cursor->within, limit), 1);
    }
    return take_blocks(cursor, blocks_within(limit, span->length, span->count - cursor->block));
}

void newrma_cursor_skip(newrma_cursor_t *cursor, size_t bytes)
{
    while (bytes > 0) {
        newrma_span_t span = newrma_cursor_take(cursor, bytes);
        bytes -= newrma_span_bytes(&span);
    }
}

/* Takes up to `count` blocks of exactly this length; none, if the cursor's block is shorter. */
NEWRMA_INLINE newrma_span_t take_like(newrma_cursor_t *cursor, size_t length, size_t count)
{
    if (newrma_cursor_is_dense(cursor)) {
        return newrma_span_dense(newrma_cursor_take(cursor, length * count).start, length, count);
    }
    const newrma_span_t *span = current(cursor);
    if (0 == cursor->within && span->length == length) {
        return take_blocks(cursor, newrma_min(count, span->count - cursor->block));
    }
    size_t rest = span->length - cursor->within;
    return rest < length ? (newrma_span_t){0}
                         : take_pieces(cursor, length, blocks_within(rest, length, count));
}

NEWRMA_INLINE void apply(newrma_kernel_t *kernel, newrma_direction_t direction,
                         const newrma_span_t *mine, const newrma_span_t *theirs)
{
    bool to_cursor = NEWRMA_TO_CURSOR == direction;
    newrma_span_apply(kernel, to_cursor ? mine : theirs, to_cursor ? theirs : mine);
}

void newrma_cursor_pair_sparse(newrma_cursor_t *cursor, newrma_direction_t direction,
                               const newrma_span_t *span, newrma_kernel_t *kernel)
{
    newrma_span_t rest = *span;
    while (rest.count > 0) {
        newrma_span_t mine = take_like(cursor, rest.length, rest.count);
        if (mine.count > 0) {
            newrma_span_t theirs = newrma_span_split(&rest, mine.count);
            apply(kernel, direction, &mine, &theirs);
            continue;
        }
        /* The cursor has the finer blocks, so cut one block of the span to match. */
        uintptr_t at = newrma_span_block(&rest, 0);
        for (uintptr_t end = at + rest.length; at != end; at += newrma_span_bytes(&mine)) {
            mine = newrma_cursor_take_sparse(cursor, end - at);
            newrma_span_t theirs = newrma_span_dense(at, mine.length, mine.count);
            apply(kernel, direction, &mine, &theirs);
        }
        newrma_span_split(&rest, 1);
    }
}
