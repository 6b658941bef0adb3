/*
 * A periodic 3-D grid: each step, every rank puts its six faces into its neighbours' ghost cells,
 * as subarrays, between two fences. SIZE: cells along an edge of a rank's cube.
 */
#include "window.h"
#include "workload.h"

enum { AXES = 3, FACES = 2 * AXES, MAX_EDGE = 512 };

static window_t window;
static int edge;
static long steps;
static struct {
    int neighbour;
    MPI_Datatype inner; /* this rank's cells next to the face */
    MPI_Datatype ghost; /* where they go, on the neighbour's opposite side */
} faces[FACES];

static size_t cell(const int at[AXES])
{
    size_t side = (size_t) edge + 2;
    return ((size_t) at[0] * side + (size_t) at[1]) * side + (size_t) at[2];
}

/* Two opposite corners, which between them touch every face, change with each step. */
static double value(int rank, const int at[AXES], long step)
{
    bool corner = at[0] == at[1] && at[1] == at[2] && (1 == at[0] || edge == at[0]);
    return (double) (scramble((uint64_t) rank, cell(at)) >> 32) + (corner ? (double) step : 0);
}

static MPI_Datatype plane_type(int axis, int position)
{
    int sizes[AXES] = {edge + 2, edge + 2, edge + 2};
    int lengths[AXES] = {edge, edge, edge};
    int starts[AXES] = {1, 1, 1};
    MPI_Datatype type = MPI_DATATYPE_NULL;
    lengths[axis] = 1;
    starts[axis] = position;
    MPI_Type_create_subarray(AXES, sizes, lengths, starts, MPI_ORDER_C, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
}

static void describe_faces(void)
{
    int ranks[AXES] = {0};
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Dims_create(job_size, AXES, ranks);
    MPI_Cart_create(MPI_COMM_WORLD, AXES, ranks, (int[]){1, 1, 1}, 0, &grid);
    for (int face = 0; face < FACES; face++) {
        bool upper = 1 == face % 2;
        int source = 0;
        MPI_Cart_shift(grid, face / 2, upper ? 1 : -1, &source, &faces[face].neighbour);
        faces[face].inner = plane_type(face / 2, upper ? edge : 1);
        faces[face].ghost = plane_type(face / 2, upper ? 0 : edge + 1);
    }
    MPI_Comm_free(&grid);
}

static int halo_open(case_t *spec)
{
    if (spec->size > MAX_EDGE) {
        job_fail("%s: the size is the cube's edge, %d at most", spec->name, MAX_EDGE);
    }
    edge = (int) spec->size;
    steps = 0;
    size_t cells = cell((int[]){edge + 2, 0, 0});
    if (!window_open_zeroed(&window, spec->flavor, cells * sizeof(double))) {
        return 0;
    }
    describe_faces();
    window_begin_local(&window);
    for (int i = 0; i < edge * edge * edge; i++) {
        int at[AXES] = {1 + i / edge / edge, 1 + i / edge % edge, 1 + i % edge};
        ((double *) window.base)[cell(at)] = value(job_rank, at, 0);
    }
    window_end_local(&window);
    return 1;
}

static void halo_run(long iterations)
{
    double *cells = window.base;
    const int corners[][AXES] = {{1, 1, 1}, {edge, edge, edge}};
    for (long i = 0; i < iterations; i++) {
        steps++;
        for (size_t k = 0; k < LENGTH(corners); k++) {
            cells[cell(corners[k])] = value(job_rank, corners[k], steps);
        }
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window.win);
        for (int face = 0; face < FACES; face++) {
            int target = faces[face].neighbour;
            MPI_Put(cells, 1, faces[face].inner, target, window_displacement(&window, target, 0), 1,
                    faces[face].ghost, window.win);
        }
        MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOSUCCEED, window.win);
    }
}

static bool ghosts_are_right(int face)
{
    int axis = face / 2;
    bool upper = 1 == face % 2;
    bool right = true;
    for (int i = 0; i < edge * edge; i++) {
        int at[AXES];
        at[(axis + 1) % AXES] = 1 + i / edge;
        at[(axis + 2) % AXES] = 1 + i % edge;
        at[axis] = upper ? 1 : edge;
        double expected = value(faces[face].neighbour, at, steps);
        at[axis] = upper ? edge + 1 : 0;
        right &= expected == ((const double *) window.base)[cell(at)];
    }
    return right;
}

static bool halo_close(void)
{
    bool right = true;
    for (int face = 0; face < FACES; face++) {
        right &= ghosts_are_right(face);
        MPI_Type_free(&faces[face].inner);
        MPI_Type_free(&faces[face].ghost);
    }
    window_close(&window);
    return right;
}

const workload_t halo_workload = {halo_open, halo_run, halo_close};
