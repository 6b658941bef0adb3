/*
 * Preloaded into a component's jobs, this plants the fault that PLANT names. "wrong": puts lose
 * their last element. "slow": each put and get is made twice.
 */
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool is_wrong;
static bool is_slow;

__attribute__((constructor)) static void choose_fault(void)
{
    const char *fault = getenv("PLANT");
    is_wrong = NULL != fault && 0 == strcmp("wrong", fault);
    is_slow = NULL != fault && 0 == strcmp("slow", fault);
}

int MPI_Put(const void *origin, int count, MPI_Datatype type, int target, MPI_Aint displacement,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    if (is_wrong && count > 1 && count == target_count) {
        target_count = --count;
    }
    if (is_slow) {
        PMPI_Put(origin, count, type, target, displacement, target_count, target_type, win);
    }
    return PMPI_Put(origin, count, type, target, displacement, target_count, target_type, win);
}

int MPI_Get(void *result, int count, MPI_Datatype type, int target, MPI_Aint displacement,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    if (is_slow) {
        PMPI_Get(result, count, type, target, displacement, target_count, target_type, win);
    }
    return PMPI_Get(result, count, type, target, displacement, target_count, target_type, win);
}
