/* Layouts, cursors and the executor, against a list of the offset of every byte. */
#include "unit.h"

#include "exec/execute.h"

#include <stdlib.h>
#include <string.h>

enum { TRIALS = 1500, MOST_BYTES = 1 << 16, MEMORY_BYTES = 1 << 20 };

/* A buffer of several instances of a random type, whose blocks do not overlap. */
typedef struct {
    newrma_layout_t layout;
    size_t bytes;
    size_t offsets[MOST_BYTES];
} buffer_t;

static buffer_t buffers[3];

static void repeat_offsets(buffer_t *buffer, size_t times, size_t stride)
{
    size_t once = buffer->bytes;
    REQUIRE(once * times <= MOST_BYTES);
    for (; buffer->bytes < once * times; buffer->bytes++) {
        buffer->offsets[buffer->bytes] = buffer->offsets[buffer->bytes - once] + stride;
    }
}

/* Returns the extent. Spans often touch or continue each other, so that they merge. */
static size_t append_spans(buffer_t *buffer, newrma_layout_t *layout, size_t unit)
{
    size_t end = 0;
    size_t longest = 1 + unit_below(unit_below(2) ? 3 : 72 / unit);
    for (size_t spans = 1 + unit_below(unit_below(2) ? 2 : 24); spans > 0; spans--) {
        size_t length = unit * (1 + unit_below(longest));
        size_t count = 1 + unit_below(unit_below(2) ? 1 : 7);
        size_t step = length + unit_below(3);
        size_t first = end + unit_below(3);
        bool descends = 0 == unit_below(4);
        for (size_t i = 0; i < count * length; i++) {
            size_t block = descends ? count - 1 - i / length : i / length;
            buffer->offsets[buffer->bytes++] = first + block * step + i % length;
        }
        newrma_layout_append(layout, descends ? first + (count - 1) * step : first, length, count,
                             (ptrdiff_t) (descends ? -step : step));
        end = first + count * step;
    }
    return end;
}

/* Builds it in each of the ways that flattening a datatype does. */
static void draw(buffer_t *buffer, size_t unit)
{
    newrma_layout_t *layout = &buffer->layout;
    newrma_layout_t body;
    newrma_layout_init(&body, 0);
    newrma_layout_init(layout, 0);
    buffer->bytes = 0;
    size_t stride = append_spans(buffer, &body, unit) + unit_below(2);
    size_t times = 1 + unit_below(3);
    if (newrma_layout_fold(&body, times, (ptrdiff_t) stride)) {
        newrma_layout_append_repeated(layout, &body, 1, 0);
    } else if (unit_below(2)) {
        newrma_layout_append_repeated(layout, &body, times, (ptrdiff_t) stride);
    } else {
        newrma_layout_append_repeated(layout, &body, 1, 0);
        layout->repeats = times;
        layout->repeat_stride = (ptrdiff_t) stride;
    }
    newrma_layout_release(&body);
    repeat_offsets(buffer, times, stride);
    if (unit_below(2)) {
        newrma_layout_index(layout);
    }
    layout->extent = (ptrdiff_t) (times * stride + unit_below(9));
    repeat_offsets(buffer, 1 + unit_below(3), (size_t) layout->extent);
}

static void check_span(const newrma_span_t *span, const size_t *offsets)
{
    size_t lowest = SIZE_MAX;
    size_t highest = 0;
    size_t wrong = 0;
    for (size_t i = 0; i < newrma_span_bytes(span); i++) {
        wrong += offsets[i] != newrma_span_block(span, i / span->length) + i % span->length;
        lowest = newrma_min(lowest, offsets[i]);
        highest = newrma_max(highest, offsets[i]);
    }
    CHECK_EQUAL(0, wrong);
    uintptr_t start = 0;
    size_t size = 0;
    CHECK(newrma_span_hull(span, &start, &size) && lowest == start && highest + 1 == start + size,
          "the hull of offsets %zu to %zu is %zu bytes at %zu", lowest, highest, size, start);
}

static void test_walk(void)
{
    buffer_t *buffer = &buffers[0];
    size_t indexed = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        check_context("trial %d", trial);
        draw(buffer, 1 + unit_below(4));
        indexed += NULL != buffer->layout.spans[0].index;
        newrma_cursor_t cursor;
        newrma_cursor_init(&cursor, 0, &buffer->layout);
        for (size_t done = 0, bytes; done < buffer->bytes; done += bytes) {
            size_t limit = newrma_min(1 + unit_below(200), buffer->bytes - done);
            if (0 == unit_below(4)) {
                newrma_cursor_skip(&cursor, bytes = limit);
                continue;
            }
            size_t run = newrma_cursor_run(&cursor, limit);
            newrma_span_t span =
                unit_below(2) ? newrma_cursor_take(&cursor, limit)
                              : newrma_span_dense(newrma_cursor_take_run(&cursor, run), run, 1);
            bytes = newrma_span_bytes(&span);
            REQUIRE(bytes > 0 && bytes <= limit);
            check_span(&span, buffer->offsets + done);
        }
        newrma_layout_release(&buffer->layout);
    }
    CHECK(indexed > 0, "no layout got an index");
}

enum { TARGET, OPERAND, RESULT, SIDES };

/* Adds 32-bit integers, or else replaces bytes, and fetches the old target. */
static void model(unsigned char *memory[SIDES], size_t bytes, bool adds)
{
    unsigned carry = 0;
    for (size_t i = 0; i < bytes; i++) {
        unsigned char *target = memory[TARGET] + buffers[TARGET].offsets[i];
        unsigned operand = memory[OPERAND][buffers[OPERAND].offsets[i]];
        memory[RESULT][buffers[RESULT].offsets[i]] = *target;
        carry = *target + operand + (0 == i % sizeof(uint32_t) ? 0 : carry >> 8);
        *target = (unsigned char) (adds ? carry : operand);
    }
}

static void test_execute(void)
{
    static newrma_gate_t gate;
    static unsigned char actual[SIDES][MEMORY_BYTES];
    static unsigned char expected[SIDES][MEMORY_BYTES];
    for (int trial = 0; trial < TRIALS; trial++) {
        check_context("trial %d", trial);
        bool adds = unit_below(2);
        newrma_action_t action = newrma_action(adds ? NEWRMA_SUM : NEWRMA_REPLACE,
                                               adds ? NEWRMA_UINT32 : NEWRMA_OPAQUE1, true);
        /* The target starts just short of a stripe's end. */
        size_t offset = NEWRMA_STRIPE_BYTES - unit_below(300);
        size_t bytes = SIZE_MAX;
        size_t used[SIDES];
        newrma_cursor_t cursors[SIDES];
        for (int side = 0; side < SIDES; side++) {
            draw(&buffers[side], newrma_element_size(action));
            bytes = newrma_min(bytes, buffers[side].bytes);
            used[side] = 4 * (size_t) buffers[side].layout.extent;
            pattern_fill(actual[side], used[side], (unsigned) unit_random());
            memcpy(expected[side], actual[side], used[side]);
            newrma_cursor_init(&cursors[side], TARGET == side ? offset : (uintptr_t) actual[side],
                               &buffers[side].layout);
        }
        newrma_target_t target = {(uintptr_t) actual[TARGET] - offset, &gate, 1};
        newrma_execute(&target, action, &cursors[TARGET], bytes, &cursors[OPERAND],
                       &cursors[RESULT]);
        model((unsigned char *[]){expected[TARGET], expected[OPERAND], expected[RESULT]}, bytes,
              adds);
        for (int side = 0; side < SIDES; side++) {
            CHECK_BYTES(expected[side], actual[side], used[side]);
            newrma_layout_release(&buffers[side].layout);
        }
    }
}

static void test_overflow(void)
{
    uintptr_t start;
    size_t size;
    CHECK(!newrma_span_hull(&(newrma_span_t){0, 1, 3, PTRDIFF_MAX, NULL}, &start, &size),
          "upwards");
    CHECK(!newrma_span_hull(&(newrma_span_t){0, 1, 3, PTRDIFF_MIN, NULL}, &start, &size),
          "downwards");
    CHECK(!newrma_span_hull(&(newrma_span_t){0, SIZE_MAX, 2, 1, NULL}, &start, &size), "by length");
    CHECK(newrma_fits(9, 1, 10) && newrma_fits(0, SIZE_MAX, SIZE_MAX), "at the very end");
    CHECK(!newrma_fits(10, 1, 10) && !newrma_fits(0, 0, 10), "past the end, or empty");
    CHECK(!newrma_fits(SIZE_MAX, 2, 10) && !newrma_fits(2, SIZE_MAX, 10), "round the end");
}

const unit_test_t layout_tests[] = {
    {"layouts: a cursor yields each byte in type-map order", test_walk},
    {"layouts: the executor pairs three random types", test_execute},
    {"layouts: ranges that overflow are refused", test_overflow},
    {0}};
