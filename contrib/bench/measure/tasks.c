/*
 * Work sharing as in Global Arrays: a rank draws a task from a counter on rank 0, gets a tile of
 * one matrix, and accumulates it into a tile of another. SIZE: doubles along an edge of a tile.
 */
#include "window.h"
#include "workload.h"

#include <stdlib.h>

/* A rank holds the counter's cache line, then TILES tiles side by side of each matrix. */
enum { TILES = 8, HEADER = 16, MAX_EDGE = 1024 };
typedef enum { INPUT, OUTPUT } matrix_t;

static window_t window;
static MPI_Datatype tile_type;
static double *tile;
static int edge;
static int64_t tasks_done;

static size_t element(matrix_t matrix, int64_t local_tile, int i)
{
    int64_t row = (int64_t) matrix * edge + i / edge;
    return (size_t) (HEADER + (row * TILES + local_tile) * edge + i % edge);
}

static double input_value(int64_t global_tile, int i)
{
    return (double) (scramble((uint64_t) global_tile, (uint64_t) i) >> 52);
}

/* Tiles are dealt to the ranks in turn. */
static MPI_Aint locate(matrix_t matrix, int64_t task, int *owner)
{
    *owner = (int) (task % job_size);
    size_t first = element(matrix, task / job_size % TILES, 0);
    return window_displacement(&window, *owner, first * sizeof(double));
}

static int tasks_open(case_t *spec)
{
    if (spec->size > MAX_EDGE) {
        job_fail("%s: the size is the tile's edge, %d at most", spec->name, MAX_EDGE);
    }
    edge = (int) spec->size;
    tasks_done = 0;
    size_t doubles = element(OUTPUT, 0, edge * edge);
    if (!window_open_zeroed(&window, spec->flavor, doubles * sizeof(double))) {
        return 0;
    }
    window_begin_local(&window);
    for (int64_t k = 0; k < TILES; k++) {
        for (int i = 0; i < edge * edge; i++) {
            ((double *) window.base)[element(INPUT, k, i)] =
                input_value(k * job_size + job_rank, i);
        }
    }
    window_end_local(&window);
    tile = job_allocate(spec->size * spec->size * sizeof(double));
    MPI_Type_vector(edge, edge, TILES * edge, MPI_DOUBLE, &tile_type);
    MPI_Type_commit(&tile_type);
    MPI_Win_lock_all(0, window.win);
    return 1;
}

/* Task t adds input tile t to output tile t + 1, which is on another rank. */
static void tasks_run(long iterations)
{
    static const int64_t one = 1;
    for (long i = 0; i < iterations; i++) {
        int64_t task = 0;
        int owner = 0;
        MPI_Fetch_and_op(&one, &task, MPI_INT64_T, 0, window_displacement(&window, 0, 0), MPI_SUM,
                         window.win);
        MPI_Win_flush_local(0, window.win);
        MPI_Aint at = locate(INPUT, task, &owner);
        MPI_Get(tile, edge * edge, MPI_DOUBLE, owner, at, 1, tile_type, window.win);
        MPI_Win_flush_local(owner, window.win);
        at = locate(OUTPUT, task + 1, &owner);
        MPI_Accumulate(tile, edge * edge, MPI_DOUBLE, owner, at, 1, tile_type, MPI_SUM, window.win);
        MPI_Win_flush_local(owner, window.win);
    }
    MPI_Win_flush_all(window.win);
    tasks_done += (int64_t) iterations * job_size;
}

static bool tasks_close(void)
{
    int64_t tiles = (int64_t) TILES * job_size;
    bool right = true;
    MPI_Win_unlock_all(window.win);
    window_begin_local(&window);
    for (int64_t k = 0; k < TILES; k++) {
        int64_t source = (k * job_size + job_rank + tiles - 1) % tiles;
        int64_t times = (tasks_done - source + tiles - 1) / tiles;
        for (int i = 0; i < edge * edge; i++) {
            double sum = ((const double *) window.base)[element(OUTPUT, k, i)];
            right &= sum == (double) times * input_value(source, i);
        }
    }
    window_end_local(&window);
    MPI_Type_free(&tile_type);
    free(tile);
    window_close(&window);
    return right;
}

const workload_t tasks_workload = {tasks_open, tasks_run, tasks_close};
