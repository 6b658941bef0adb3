#include "exec/cursor.h"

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
    const newrma_span_t *span = newrma_cursor_current(cursor);
    if (0 == cursor->within && span->length == length) {
        return newrma_cursor_take_blocks(cursor, newrma_min(count, span->count - cursor->block));
    }
    size_t rest = span->length - cursor->within;
    return rest < length ? (newrma_span_t){0}
                         : newrma_cursor_take_pieces(cursor, length,
                                                     newrma_blocks_within(rest, length, count));
}

void newrma_cursor_pair_sparse(newrma_cursor_t *cursor, newrma_direction_t direction,
                               const newrma_span_t *span, const newrma_kernel_t *kernel)
{
    newrma_span_t rest = NEWRMA_SPAN_FIELDS(*span);
    while (rest.count > 0) {
        newrma_span_t mine = take_like(cursor, rest.length, rest.count);
        if (mine.count > 0) {
            newrma_span_t theirs = newrma_span_split(&rest, mine.count);
            newrma_apply(kernel, direction, mine, theirs);
            continue;
        }
        /* The cursor has the finer blocks, so cut one block of the span to match. */
        uintptr_t at = newrma_span_block(&rest, 0);
        for (uintptr_t end = at + rest.length; at != end; at += newrma_span_bytes(&mine)) {
            mine = newrma_cursor_take(cursor, end - at);
            newrma_span_t theirs = newrma_span_dense(at, mine.length, mine.count);
            newrma_apply(kernel, direction, mine, theirs);
        }
        newrma_span_split(&rest, 1);
    }
}
