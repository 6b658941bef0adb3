#include "layout.h"

#include <stdlib.h>

/* The subarray is a stack of planes, each ROWS x ROW words inside a frame one word wide. */
enum { ROW = 8, ROWS = 8, PLANE = ROW * ROWS, MAX_IRREGULAR = 4 };

struct shape {
    const char *word;
    int granule; /* in words */
    /* Gives block i's length and start; end is where the one before it stopped. */
    int (*place)(int i, int end, int *start);
    void (*build)(const layout_t *layout, MPI_Datatype element, MPI_Datatype *type);
};

static int place_vector(int i, int end, int *start)
{
    (void) end;
    *start = 2 * i;
    return 1;
}

static void build_vector(const layout_t *layout, MPI_Datatype element, MPI_Datatype *type)
{
    MPI_Type_vector(layout->words, 1, 2, element, type);
}

static int place_subarray(int i, int end, int *start)
{
    (void) end;
    *start = (i / ROWS * (ROWS + 2) + i % ROWS + 1) * (ROW + 2) + 1;
    return ROW;
}

static void build_subarray(const layout_t *layout, MPI_Datatype element, MPI_Datatype *type)
{
    int planes = layout->words / PLANE;
    MPI_Type_create_subarray(3, (int[]){planes, ROWS + 2, ROW + 2}, (int[]){planes, ROWS, ROW},
                             (int[]){0, 1, 1}, MPI_ORDER_C, element, type);
}

static int place_indexed(int i, int end, int *start)
{
    *start = end + 1 + (int) (scramble(0, (uint64_t) i) % MAX_IRREGULAR);
    return 1 + (int) (scramble(1, (uint64_t) i) % MAX_IRREGULAR);
}

static void build_indexed(const layout_t *layout, MPI_Datatype element, MPI_Datatype *type)
{
    MPI_Type_indexed(layout->block_count, layout->lengths, layout->starts, element, type);
}

static const shape_t shapes[] = {
    {"vector", 1, place_vector, build_vector},
    {"subarray", PLANE, place_subarray, build_subarray},
    {"indexed", 1, place_indexed, build_indexed},
};

void layout_open(layout_t *layout, case_t *spec)
{
    const shape_t *shape = CASE_CHOOSE(spec, shapes);
    int words = (int) ((spec->size + sizeof(uint64_t) - 1) / sizeof(uint64_t));
    size_t granule = NULL == shape ? 1 : (size_t) shape->granule * sizeof(uint64_t);
    if (0 != spec->size % granule) {
        job_fail("%s: the size must be a multiple of %zu", spec->name, granule);
    }
    size_t capacity = NULL == shape ? 1 : (size_t) words;
    *layout = (layout_t){.shape = shape,
                         .words = words,
                         .starts = job_allocate(capacity * sizeof(int)),
                         .lengths = job_allocate(capacity * sizeof(int))};
    for (int left = words; 0 < left; layout->block_count++) {
        int i = layout->block_count;
        int length = NULL == shape ? left : shape->place(i, layout->span, &layout->starts[i]);
        layout->lengths[i] = length < left ? length : left;
        layout->span = layout->starts[i] + layout->lengths[i];
        left -= layout->lengths[i];
    }
    if (NULL != shape) {
        /* Some libraries check a range by the type's extent, which takes in the last frame. */
        layout->span += 2 * (ROW + 2);
    }
}

void layout_close(layout_t *layout)
{
    free(layout->starts);
    free(layout->lengths);
}

MPI_Datatype layout_build_type(const layout_t *layout, MPI_Datatype element)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    layout->shape->build(layout, element, &type);
    MPI_Type_commit(&type);
    return type;
}
