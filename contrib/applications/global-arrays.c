/* Multiplies two matrices with Global Arrays the way that chemistry codes do: ranks draw tasks
 * from a shared counter, fetch a tile of each factor, and accumulate the tiles' product. Then
 * they scatter and gather single elements. All values are small integers, so checks are exact. */
#include <ga.h>
#include <macdecls.h>
#include <mpi.h>
#include <stdio.h>

enum { TILE = 16, TILES = 16, ORDER = TILE * TILES, SCRATCH_DOUBLES = 1000000 };

typedef double element_t(int row, int column);

/* Global Arrays names a patch by its first and last row and column. */
typedef struct {
    int first[2];
    int last[2];
    int stride;
} patch_t;

static double left_element(int row, int column)
{
    return (3 * row + column) % 7 - 3;
}

static double right_element(int row, int column)
{
    return (row + 5 * column) % 11 - 5;
}

static double product_element(int row, int column)
{
    double sum = 0;
    for (int i = 0; i < ORDER; i++) {
        sum += left_element(row, i) * right_element(i, column);
    }
    return sum;
}

static patch_t tile_at(int row, int column)
{
    return (patch_t){.first = {row * TILE, column * TILE},
                     .last = {(row + 1) * TILE - 1, (column + 1) * TILE - 1},
                     .stride = TILE};
}

static patch_t row_at(int row)
{
    return (patch_t){.first = {row, 0}, .last = {row, ORDER - 1}, .stride = ORDER};
}

static int create_zeroed(int type, int order, char *name)
{
    int array = NGA_Create(type, 2, (int[]){order, order}, name, NULL);
    if (0 == array) {
        GA_Error("cannot create an array", order);
    }
    GA_Zero(array);
    return array;
}

static int create_factor(element_t *element, char *name)
{
    int array = create_zeroed(C_DBL, ORDER, name);
    for (int row = GA_Nodeid(); row < ORDER; row += GA_Nnodes()) {
        double values[ORDER];
        for (int column = 0; column < ORDER; column++) {
            values[column] = element(row, column);
        }
        patch_t patch = row_at(row);
        NGA_Put(array, patch.first, patch.last, values, &patch.stride);
    }
    GA_Sync();
    return array;
}

static void multiply_tiles(int left, int right, int product, int task)
{
    int row = task / TILES % TILES;
    int column = task % TILES;
    int inner = task / TILES / TILES;
    double left_tile[TILE][TILE];
    double right_tile[TILE][TILE];
    patch_t patch = tile_at(row, inner);
    NGA_Get(left, patch.first, patch.last, left_tile, &patch.stride);
    patch = tile_at(inner, column);
    NGA_Get(right, patch.first, patch.last, right_tile, &patch.stride);

    double sum[TILE][TILE] = {0};
    for (int i = 0; i < TILE; i++) {
        for (int k = 0; k < TILE; k++) {
            for (int j = 0; j < TILE; j++) {
                sum[i][j] += left_tile[i][k] * right_tile[k][j];
            }
        }
    }
    patch = tile_at(row, column);
    NGA_Acc(product, patch.first, patch.last, sum, &patch.stride, &(double){1});
}

static void multiply(int left, int right, int product)
{
    int counter = create_zeroed(C_INT, 1, "counter");
    int origin[2] = {0, 0};
    long task = 0;
    while ((task = NGA_Read_inc(counter, origin, 1)) < (long) TILES * TILES * TILES) {
        multiply_tiles(left, right, product, (int) task);
    }
    GA_Destroy(counter);
}

/* Every rank adds a row's number to that row's element on the diagonal. */
static void scatter_to_diagonal(int product)
{
    int subscripts[ORDER][2];
    double values[ORDER];
    for (int i = 0; i < ORDER; i++) {
        subscripts[i][0] = subscripts[i][1] = i;
        values[i] = i;
    }
    NGA_Scatter_acc_flat(product, values, subscripts[0], ORDER, &(double){1});
    GA_Sync();
}

/* Gathers columns, which are spread over the ranks and contiguous on none. */
static void check(int product)
{
    for (int column = GA_Nodeid(); column < ORDER; column += GA_Nnodes()) {
        int subscripts[ORDER][2];
        double values[ORDER];
        for (int row = 0; row < ORDER; row++) {
            subscripts[row][0] = row;
            subscripts[row][1] = column;
        }
        NGA_Gather_flat(product, values, subscripts[0], ORDER);
        for (int row = 0; row < ORDER; row++) {
            int scattered = row == column ? row * GA_Nnodes() : 0;
            if (product_element(row, column) + scattered != values[row]) {
                GA_Error("wrong result in column", column);
            }
        }
    }
    GA_Sync();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    GA_Initialize();
    if (!MA_init(C_DBL, SCRATCH_DOUBLES, SCRATCH_DOUBLES)) {
        GA_Error("cannot reserve scratch memory", SCRATCH_DOUBLES);
    }

    double start = MPI_Wtime();
    int left = create_factor(left_element, "left");
    int right = create_factor(right_element, "right");
    int product = create_zeroed(C_DBL, ORDER, "product");
    multiply(left, right, product);
    scatter_to_diagonal(product);
    check(product);
    if (0 == GA_Nodeid()) {
        printf("All results are right after %.4f s\n", MPI_Wtime() - start);
    }

    GA_Destroy(product);
    GA_Destroy(right);
    GA_Destroy(left);
    GA_Terminate();
    MPI_Finalize();
    return 0;
}
