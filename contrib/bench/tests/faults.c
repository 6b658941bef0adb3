/*
 * Linked into a copy of the measuring program, this makes MPI lose data without a word: every
 * second sum, and all puts, gets and replacements. Each case's check has to notice.
 */
#include <mpi.h>

static int sometimes(int target, MPI_Op op)
{
    static unsigned sums;
    return MPI_SUM == op && 0 == sums++ % 2 ? target : MPI_PROC_NULL;
}

int MPI_Put(const void *origin, int count, MPI_Datatype type, int target, MPI_Aint displacement,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    return PMPI_Put(origin, count, type, sometimes(target, MPI_REPLACE), displacement, target_count,
                    target_type, win);
}

int MPI_Get(void *result, int count, MPI_Datatype type, int target, MPI_Aint displacement,
            int target_count, MPI_Datatype target_type, MPI_Win win)
{
    return PMPI_Get(result, count, type, sometimes(target, MPI_NO_OP), displacement, target_count,
                    target_type, win);
}

int MPI_Accumulate(const void *origin, int count, MPI_Datatype type, int target,
                   MPI_Aint displacement, int target_count, MPI_Datatype target_type, MPI_Op op,
                   MPI_Win win)
{
    return PMPI_Accumulate(origin, count, type, sometimes(target, op), displacement, target_count,
                           target_type, op, win);
}

int MPI_Fetch_and_op(const void *origin, void *result, MPI_Datatype type, int target,
                     MPI_Aint displacement, MPI_Op op, MPI_Win win)
{
    return PMPI_Fetch_and_op(origin, result, type, sometimes(target, op), displacement, op, win);
}
