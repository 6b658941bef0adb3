#include "shapes.h"

#include <sys/param.h>

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lower_bound;
    MPI_Aint extent;
    MPI_Type_get_extent(type, &lower_bound, &extent);
    return extent;
}

static layout_t plain(MPI_Datatype element, int count)
{
    return (layout_t){count, element};
}

static layout_t wrapped(MPI_Datatype element, int count)
{
    layout_t layout = {.count = count};
    MPI_Type_contiguous(1, element, &layout.type);
    return layout;
}

/* Contiguous, but not from its zero address. */
static layout_t displaced(MPI_Datatype element, int count)
{
    layout_t layout = {.count = 1};
    MPI_Type_indexed(1, &count, (int[]){5}, element, &layout.type);
    return layout;
}

static layout_t vector(MPI_Datatype element, int count)
{
    layout_t layout = {.count = 3};
    MPI_Type_vector(count / 6, 2, 5, element, &layout.type);
    return layout;
}

static layout_t backward(MPI_Datatype element, int count)
{
    layout_t layout = {.count = 1};
    MPI_Type_vector(count / 3, 3, -4, element, &layout.type);
    return layout;
}

static layout_t misaligned(MPI_Datatype element, int count)
{
    layout_t layout = {.count = 1};
    MPI_Type_create_hvector(count, 1, extent_of(element) + 3, element, &layout.type);
    return layout;
}

/* Dense, yet out of order: size and extent alone would take it for contiguous. */
static layout_t shuffled(MPI_Datatype element, int count)
{
    layout_t layout = {.count = count / 6};
    MPI_Type_create_indexed_block(3, 2, (int[]){4, 0, 2}, element, &layout.type);
    return layout;
}

/* Blocks of 0, 1 and 2 elements, with uneven gaps, on both sides of the zero address. */
static layout_t irregular(MPI_Datatype element, int count)
{
    int *lengths = guarded_alloc(count * sizeof *lengths);
    int *starts = guarded_alloc(count * sizeof *starts);
    for (int i = 0; i < count; i++) {
        lengths[i] = i % 3;
        starts[i] = (i % 2 ? -2 : 2) * (i + 1) + (i % 7 < 3);
    }
    layout_t layout = {.count = 1};
    MPI_Type_indexed(count, lengths, starts, element, &layout.type);
    guarded_free(starts);
    guarded_free(lengths);
    return layout;
}

static MPI_Datatype resize(MPI_Datatype inner, MPI_Aint lower_bound, MPI_Aint extent)
{
    MPI_Datatype type;
    MPI_Type_create_resized(inner, lower_bound, extent, &type);
    MPI_Type_free(&inner);
    return type;
}

/* Each item is contiguous, the whole is not, and the lower bound is not where the data starts. */
static layout_t resized(MPI_Datatype element, int count)
{
    MPI_Aint step = extent_of(element);
    return (layout_t){count / 2, resize(displaced(element, 2).type, -step, 3 * step)};
}

/* Open MPI unrolls the blocks of two, and then describes each member of a pair type by itself. */
static layout_t unrolled(MPI_Datatype element, int count)
{
    static const int lengths[] = {1, 1, 2, 1, 1, 2, 1, 1, 2};
    static const int starts[] = {0, 2, 5, 8, 12, 14, 17, 20, 25};
    MPI_Datatype corner;
    MPI_Datatype spaced;
    MPI_Type_create_subarray(3, (int[]){2, 2, 1}, (int[]){1, 1, 1}, (int[]){1, 1, 0}, MPI_ORDER_C,
                             element, &corner);
    MPI_Type_create_hindexed_block(1, 1, (MPI_Aint[]){extent_of(element)}, corner, &spaced);
    MPI_Type_free(&corner);
    layout_t layout = {.count = count / SHAPE_GRANULE};
    MPI_Type_indexed(COUNT_OF(lengths), lengths, starts, spaced, &layout.type);
    MPI_Type_free(&spaced);
    return layout;
}

/* Items that interleave: the columns of a matrix. */
static layout_t transposed(MPI_Datatype element, int count)
{
    MPI_Datatype column;
    MPI_Type_vector(count / 3, 1, 3, element, &column);
    return (layout_t){3, resize(column, 0, extent_of(element))};
}

static layout_t subarray(MPI_Datatype element, int count)
{
    layout_t layout = {.count = 1};
    MPI_Type_create_subarray(3, (int[]){3, 5, count / 6 + 2}, (int[]){2, 3, count / 6},
                             (int[]){1, 2, 1}, MPI_ORDER_C, element, &layout.type);
    return layout;
}

static layout_t cyclic(MPI_Datatype element, int count)
{
    layout_t layout = {.count = 1};
    MPI_Type_create_darray(2, 1, 1, (int[]){2 * count}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){3},
                           (int[]){2}, MPI_ORDER_C, element, &layout.type);
    return layout;
}

static layout_t nested(MPI_Datatype element, int count)
{
    MPI_Datatype parts[3];
    MPI_Type_vector(2, 1, 2, element, &parts[0]);
    MPI_Type_dup(element, &parts[1]);
    MPI_Type_vector(2, 1, 3, parts[0], &parts[2]);
    MPI_Aint step = extent_of(element);
    layout_t layout = {.count = count / 12};
    MPI_Type_create_struct(3, (int[]){3, 2, 1}, (MPI_Aint[]){20 * step, 0, 4 * step}, parts,
                           &layout.type);
    for (int i = 0; i < COUNT_OF(parts); i++) {
        MPI_Type_free(&parts[i]);
    }
    return layout;
}

static const struct {
    const char *name;
    layout_t (*build)(MPI_Datatype element, int count);
} shapes[SHAPE_COUNT] = {
    [SHAPE_PLAIN] = {"plain", plain},
    [SHAPE_WRAPPED] = {"wrapped", wrapped},
    [SHAPE_DISPLACED] = {"displaced", displaced},
    [SHAPE_VECTOR] = {"vector", vector},
    [SHAPE_BACKWARD] = {"backward", backward},
    [SHAPE_MISALIGNED] = {"misaligned", misaligned},
    [SHAPE_SHUFFLED] = {"shuffled", shuffled},
    [SHAPE_IRREGULAR] = {"irregular", irregular},
    [SHAPE_UNROLLED] = {"unrolled", unrolled},
    [SHAPE_RESIZED] = {"resized", resized},
    [SHAPE_TRANSPOSED] = {"transposed", transposed},
    [SHAPE_SUBARRAY] = {"subarray", subarray},
    [SHAPE_CYCLIC] = {"cyclic", cyclic},
    [SHAPE_NESTED] = {"nested", nested},
};

const char *shape_name(shape_t shape)
{
    return shapes[shape].name;
}

layout_t shape_build(shape_t shape, MPI_Datatype element, int count)
{
    REQUIRE(shape <= SHAPE_DISPLACED || 0 == count % SHAPE_GRANULE);
    layout_t layout = shapes[shape].build(element, count);
    if (element != layout.type) {
        MPI_Type_commit(&layout.type);
    }
    return layout;
}

void layout_free(layout_t layout, MPI_Datatype element)
{
    if (element != layout.type) {
        MPI_Type_free(&layout.type);
    }
}

span_t layout_span(layout_t layout)
{
    MPI_Aint first;
    MPI_Aint length;
    MPI_Type_get_true_extent(layout.type, &first, &length);
    MPI_Aint end = first + length + (layout.count - 1) * extent_of(layout.type);
    MPI_Aint start = MIN(first, 0);
    return (span_t){.zero = -start, .bytes = end - start};
}
