/* Invariant: a shape's extent covers all its elements, so that copies of it never overlap. */
#include "shape.h"

#include "support.h"

#include <stdio.h>
#include <string.h>

enum { DEEPEST = 3, WIDEST_GAP = 2, WIDEST_BYTE_GAP = 9 };

typedef shape_t constructor_t(dice_t *dice, const shape_t *child, int copies);

static shape_t begin(const char *name, const shape_t *child, int length)
{
    shape_t shape = {child->element, child->element_size, .count = 1};
    shape.offsets = calloc(length + 1, sizeof *shape.offsets);
    REQUIRE(NULL != shape.offsets);
    snprintf(shape.text, SHAPE_TEXT, "%.16s(%.76s)", name, child->text);
    return shape;
}

/* Appends consecutive copies of a child to the list of elements. */
static void place(shape_t *shape, const shape_t *child, MPI_Aint start, int copies)
{
    MPI_Aint low = start + child->low;
    MPI_Aint high = start + (copies - 1) * child->extent + child->high;
    if (copies > 0) {
        shape->low = 0 == shape->length || low < shape->low ? low : shape->low;
        shape->high = 0 == shape->length || high > shape->high ? high : shape->high;
    }
    for (int copy = 0; copy < copies; copy++) {
        for (int i = 0; i < child->length; i++) {
            shape->offsets[shape->length++] = start + copy * child->extent + child->offsets[i];
        }
    }
}

static void resize(shape_t *shape, MPI_Aint lower_bound, MPI_Aint extent)
{
    MPI_Datatype resized;
    MPI_Type_create_resized(shape->type, lower_bound, extent, &resized);
    MPI_Type_free(&shape->type);
    shape->type = resized;
    shape->extent = extent;
}

static shape_t finish(shape_t shape)
{
    MPI_Aint lower_bound;
    MPI_Type_get_extent(shape.type, &lower_bound, &shape.extent);
    if (shape.extent < shape.high - shape.low) {
        resize(&shape, shape.low, shape.high - shape.low);
    }
    return shape;
}

/* Small and large ones are equally likely. */
static int choose_divisor(dice_t *dice, int number)
{
    int divisor = 1;
    for (int trial = 2, seen = 1; trial <= number / trial; trial++) {
        if (0 == number % trial && one_in(dice, ++seen)) {
            divisor = trial;
        }
    }
    return one_in(dice, 2) ? divisor : number / divisor;
}

static shape_t contiguous(dice_t *dice, const shape_t *child, int copies)
{
    shape_t shape = begin("contiguous", child, copies * child->length);
    place(&shape, child, 0, copies);
    MPI_Type_contiguous(copies, child->type, &shape.type);
    if (one_in(dice, 2)) {
        MPI_Aint margin = roll(dice, WIDEST_BYTE_GAP);
        resize(&shape, shape.low - margin, shape.high - shape.low + roll(dice, WIDEST_BYTE_GAP));
    }
    return shape;
}

static shape_t vector(dice_t *dice, const shape_t *child, int copies)
{
    bool in_bytes = one_in(dice, 2);
    int block = choose_divisor(dice, copies);
    int blocks = copies / block;
    MPI_Aint unit = in_bytes ? 1 : child->extent;
    MPI_Aint stride = block * child->extent / unit;
    stride += roll_between(dice, 0, in_bytes ? WIDEST_BYTE_GAP : WIDEST_GAP);
    stride = one_in(dice, 4) ? -stride : stride;
    /* Open MPI takes a stride of -1 byte to mean the child's extent. */
    stride -= -1 == stride * unit;

    shape_t shape = begin(in_bytes ? "hvector" : "vector", child, copies * child->length);
    for (int i = 0; i < blocks; i++) {
        place(&shape, child, i * stride * unit, block);
    }
    if (in_bytes) {
        MPI_Type_create_hvector(blocks, block, stride, child->type, &shape.type);
    } else {
        MPI_Type_vector(blocks, block, (int) stride, child->type, &shape.type);
    }
    return shape;
}

typedef struct {
    int length;
    MPI_Aint start;
} block_t;

/* With no common length, they differ and some are empty. Returns how many there are. */
static int scatter_blocks(dice_t *dice, block_t *blocks, int copies, int common_length,
                          MPI_Aint copy_size, MPI_Aint widest_gap)
{
    int longest = 1 + (int) roll(dice, one_in(dice, 2) ? 4 : copies);
    bool shuffles = one_in(dice, 2);
    int count = 0;
    for (MPI_Aint at = -roll(dice, 2) * copy_size; copies > 0; count++) {
        bool may_be_empty = 1 == count % 2;
        int length =
            common_length > 0 ? common_length : (int) roll_between(dice, !may_be_empty, longest);
        length = length < copies ? length : copies;
        at += roll_between(dice, 0, widest_gap);
        long slot = shuffles ? roll(dice, count + 1) : count;
        blocks[count] = blocks[slot];
        blocks[slot] = (block_t){length, at};
        at += length * copy_size;
        copies -= length;
    }
    return count;
}

static shape_t indexed(dice_t *dice, const shape_t *child, int copies)
{
    static const char *const names[2][2] = {{"indexed", "indexed_block"},
                                            {"hindexed", "hindexed_block"}};
    bool in_bytes = one_in(dice, 2);
    int common = one_in(dice, 2) ? choose_divisor(dice, copies) : 0;
    MPI_Aint unit = in_bytes ? 1 : child->extent;
    block_t *blocks = guarded_alloc(2 * copies * sizeof *blocks);
    int count = scatter_blocks(dice, blocks, copies, common, child->extent / unit,
                               in_bytes ? WIDEST_BYTE_GAP : WIDEST_GAP);

    shape_t shape = begin(names[in_bytes][common > 0], child, copies * child->length);
    int *lengths = guarded_alloc(count * sizeof *lengths);
    int *starts = guarded_alloc(count * sizeof *starts);
    MPI_Aint *bytes = guarded_alloc(count * sizeof *bytes);
    for (int i = 0; i < count; i++) {
        lengths[i] = blocks[i].length;
        starts[i] = (int) blocks[i].start;
        bytes[i] = blocks[i].start * unit;
        place(&shape, child, bytes[i], lengths[i]);
    }
    if (in_bytes && common > 0) {
        MPI_Type_create_hindexed_block(count, common, bytes, child->type, &shape.type);
    } else if (in_bytes) {
        MPI_Type_create_hindexed(count, lengths, bytes, child->type, &shape.type);
    } else if (common > 0) {
        MPI_Type_create_indexed_block(count, common, starts, child->type, &shape.type);
    } else {
        MPI_Type_indexed(count, lengths, starts, child->type, &shape.type);
    }
    guarded_free(bytes);
    guarded_free(starts);
    guarded_free(lengths);
    guarded_free(blocks);
    return shape;
}

static shape_t subarray(dice_t *dice, const shape_t *child, int copies)
{
    int taken[3];
    taken[0] = choose_divisor(dice, copies);
    taken[1] = choose_divisor(dice, copies / taken[0]);
    taken[2] = copies / taken[0] / taken[1];
    int sizes[3];
    int starts[3];
    for (int axis = 0; axis < 3; axis++) {
        starts[axis] = one_in(dice, 3);
        sizes[axis] = starts[axis] + taken[axis] + one_in(dice, 3);
    }
    bool is_fortran = one_in(dice, 2);
    int slow = is_fortran ? 2 : 0;
    int fast = 2 - slow;

    shape_t shape = begin("subarray", child, copies * child->length);
    for (int plane = starts[slow]; plane < starts[slow] + taken[slow]; plane++) {
        for (int row = starts[1]; row < starts[1] + taken[1]; row++) {
            MPI_Aint first = ((MPI_Aint) plane * sizes[1] + row) * sizes[fast] + starts[fast];
            place(&shape, child, first * child->extent, taken[fast]);
        }
    }
    MPI_Type_create_subarray(3, sizes, taken, starts, is_fortran ? MPI_ORDER_FORTRAN : MPI_ORDER_C,
                             child->type, &shape.type);
    return shape;
}

/* Columns whose extent is less than their span, so that they interleave. */
static shape_t transpose(dice_t *dice, const shape_t *child, int copies)
{
    int rows = choose_divisor(dice, copies);
    int columns = copies / rows;
    shape_t shape = begin("transpose", child, copies * child->length);
    for (int i = 0; i < copies; i++) {
        place(&shape, child, (i % rows * columns + i / rows) * child->extent, 1);
    }
    shape_t column = {0};
    MPI_Type_vector(rows, 1, columns, child->type, &column.type);
    resize(&column, 0, child->extent);
    MPI_Type_contiguous(columns, column.type, &shape.type);
    MPI_Type_free(&column.type);
    return shape;
}

static shape_t structure(dice_t *dice, const shape_t members[2])
{
    int lower = (int) roll(dice, 2);
    MPI_Aint starts[2] = {0};
    starts[!lower] = members[lower].high - members[!lower].low + roll(dice, WIDEST_BYTE_GAP);
    shape_t shape = begin("struct", &members[0], members[0].length + members[1].length);
    place(&shape, &members[0], starts[0], 1);
    place(&shape, &members[1], starts[1], 1);
    MPI_Type_create_struct(2, (int[]){1, 1}, starts,
                           (MPI_Datatype[]){members[0].type, members[1].type}, &shape.type);
    return shape;
}

static shape_t single(const element_t *element)
{
    MPI_Aint size = (MPI_Aint) element_extent(element);
    shape_t shape = {element, size, element->type, .count = 1, .extent = size, .length = 1};
    shape.offsets = calloc(1, sizeof *shape.offsets);
    REQUIRE(NULL != shape.offsets);
    shape.high = size;
    MPI_Type_get_name(element->type, shape.text, &(int){0});
    return shape;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static shape_t nest(dice_t *dice, const element_t *element, int length, int depth)
{
    static constructor_t *const constructors[] = {contiguous, vector,   vector,   indexed,
                                                  indexed,    subarray, transpose};
    if (1 == length && (depth <= 0 || one_in(dice, 2))) {
        return single(element);
    }
    if (depth > 1 && length > 1 && one_in(dice, 5)) {
        int split = (int) roll_between(dice, 1, length - 1);
        shape_t members[2];
        members[0] = nest(dice, element, split, depth - 1);
        members[1] = nest(dice, element, length - split, depth - 1);
        shape_t shape = finish(structure(dice, members));
        shape_free(&members[0]);
        shape_free(&members[1]);
        return shape;
    }
    int copies = depth <= 1 ? length : choose_divisor(dice, length);
    shape_t child = nest(dice, element, length / copies, depth - 1);
    constructor_t *construct = PICK(dice, constructors);
    shape_t shape = finish(construct(dice, &child, copies));
    shape_free(&child);
    return shape;
}

/* Takes the datatype over. */
static shape_t repeat(shape_t one, int count)
{
    shape_t shape = begin("", &one, count * one.length);
    snprintf(shape.text, SHAPE_TEXT, "%d x %.80s", count, one.text);
    place(&shape, &one, 0, count);
    shape.type = one.type;
    shape.count = count;
    free(one.offsets);
    return shape;
}

shape_t shape_plain(const element_t *element, int length)
{
    return repeat(single(element), length);
}

shape_t shape_choose(dice_t *dice, const element_t *element, int length)
{
    if (0 == length || one_in(dice, 2)) {
        return shape_plain(element, length);
    }
    int count = one_in(dice, 2) ? 1 : choose_divisor(dice, length);
    shape_t one = nest(dice, element, length / count, (int) roll_between(dice, 1, DEEPEST));
    MPI_Type_commit(&one.type);
    return repeat(one, count);
}

void shape_free_type(shape_t *shape)
{
    if (shape->type != shape->element->type && MPI_DATATYPE_NULL != shape->type) {
        MPI_Type_free(&shape->type);
    }
}

void shape_free(shape_t *shape)
{
    shape_free_type(shape);
    free(shape->offsets);
}
