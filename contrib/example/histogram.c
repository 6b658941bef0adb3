/*
 * A distributed histogram with dynamic load balancing, in plain MPI.
 *
 * The bins are dealt out over all ranks. Each rank draws chunks of work from a shared counter
 * (MPI_Fetch_and_op) and adds every sample to its bin, wherever that lives (MPI_Accumulate).
 * At the end each rank checks its bins against a serial count, and rank 0 prints the time.
 *
 * usage: mpirun histogram [allocate | create]
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 1 << 18, CHUNK = 64, BINS_PER_RANK = 4096 };

/* A rank's part of the window is its bins, then one word that on rank 0 is the work counter. */
enum { COUNTER = BINS_PER_RANK, WORDS = BINS_PER_RANK + 1 };

typedef struct {
    int rank;
    MPI_Aint index;
} bin_t;

/* Stands for a measurement: scatters the samples over all bins by multiplicative hashing. */
static bin_t bin_of(int64_t sample, int ranks)
{
    uint64_t hash = ((uint64_t) sample * UINT64_C(0x9e3779b97f4a7c15)) >> 32;

    return (bin_t){.rank = (int) (hash / BINS_PER_RANK % ranks), .index = hash % BINS_PER_RANK};
}

static int64_t draw_chunk(MPI_Win win)
{
    const int64_t size = CHUNK;
    int64_t first;

    MPI_Fetch_and_op(&size, &first, MPI_INT64_T, 0, COUNTER, MPI_SUM, win);
    MPI_Win_flush(0, win);
    return first;
}

static void count_samples(MPI_Win win, int ranks)
{
    const int64_t one = 1;

    MPI_Win_lock_all(0, win);
    for (int64_t first = draw_chunk(win); first < SAMPLES; first = draw_chunk(win)) {
        for (int64_t sample = first; sample < first + CHUNK; sample++) {
            bin_t bin = bin_of(sample, ranks);
            MPI_Accumulate(&one, 1, MPI_INT64_T, bin.rank, bin.index, 1, MPI_INT64_T, MPI_SUM, win);
        }
    }
    MPI_Win_unlock_all(win);
}

static int count_wrong_bins(const int64_t *bins, int rank, int ranks)
{
    int64_t expected[BINS_PER_RANK] = {0};
    int wrong = 0;

    for (int64_t sample = 0; sample < SAMPLES; sample++) {
        bin_t bin = bin_of(sample, ranks);
        expected[bin.index] += rank == bin.rank;
    }
    for (int index = 0; index < BINS_PER_RANK; index++) {
        wrong += expected[index] != bins[index];
    }
    return wrong;
}

int main(int argc, char **argv)
{
    static int64_t own_memory[WORDS];
    const char *flavor = 1 < argc ? argv[1] : "allocate";
    int64_t *words = own_memory;
    int rank, ranks;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    if (0 == strcmp("allocate", flavor)) {
        MPI_Win_allocate(sizeof own_memory, sizeof *words, MPI_INFO_NULL, MPI_COMM_WORLD, &words,
                         &win);
    } else if (0 == strcmp("create", flavor)) {
        MPI_Win_create(words, sizeof own_memory, sizeof *words, MPI_INFO_NULL, MPI_COMM_WORLD,
                       &win);
    } else {
        if (0 == rank) {
            fprintf(stderr, "histogram: \"%s\" is neither allocate nor create\n", flavor);
        }
        MPI_Finalize();
        return 2;
    }

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    memset(words, 0, sizeof own_memory);
    MPI_Win_unlock(rank, win);
    MPI_Barrier(MPI_COMM_WORLD);

    double start = MPI_Wtime();
    count_samples(win, ranks);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    int wrong = count_wrong_bins(words, rank, ranks);
    MPI_Win_unlock(rank, win);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);

    if (0 == rank && 0 == wrong) {
        printf("%d samples counted correctly in %.1f ms\n", SAMPLES, seconds * 1e3);
    } else if (0 == rank) {
        printf("%d bins are wrong\n", wrong);
    }
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0 == wrong ? EXIT_SUCCESS : EXIT_FAILURE;
}
