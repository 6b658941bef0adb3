/*
 * The cost of Open MPI's binding layer. MPI_Win_allocate is made to return a shared window whose
 * module checks nothing, and does only the unavoidable copy of bytes, atomic on one word, or fence.
 * It serves one window at a time, and only the calls that floors are taken of.
 */
#include "ompi_config.h"

#include "ompi/mca/osc/osc.h"
#include "ompi/request/request.h"
#include "ompi/win/win.h"

#include "job.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Ignoring most arguments is the point. NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#if OMPI_MAJOR_VERSION >= 6
typedef size_t count_t;
#else
typedef int count_t;
#endif

enum { LINE = 128 };

/* Precedes each rank's memory. */
typedef struct {
    _Alignas(LINE) atomic_int lock;
    _Alignas(LINE) atomic_long arrivals;
} header_t;

static ompi_osc_base_module_t bare;
static ompi_osc_base_module_t *replaced;
static header_t **headers;
static bool store_pending;
static long fences_passed;

static _Atomic int64_t *word(int target, ptrdiff_t displacement)
{
    return (_Atomic int64_t *) ((char *) (headers[target] + 1) + displacement);
}

static void copy(void *to, const void *from, count_t bytes)
{
    if (sizeof(int64_t) == bytes) {
        memcpy(to, from, sizeof(int64_t));
    } else {
        memcpy(to, from, (size_t) bytes);
    }
}

static int put(const void *origin, count_t count, MPI_Datatype type, int target,
               ptrdiff_t displacement, count_t target_count, MPI_Datatype target_type, MPI_Win win)
{
    copy(word(target, displacement), origin, count);
    store_pending = true;
    return MPI_SUCCESS;
}

static int get(void *result, count_t count, MPI_Datatype type, int target, ptrdiff_t displacement,
               count_t target_count, MPI_Datatype target_type, MPI_Win win)
{
    copy(result, word(target, displacement), count);
    return MPI_SUCCESS;
}

static int fetch_and_op(const void *origin, void *result, MPI_Datatype type, int target,
                        ptrdiff_t displacement, MPI_Op op, MPI_Win win)
{
    _Atomic int64_t *at = word(target, displacement);
    if (MPI_SUM == op) {
        *(int64_t *) result = atomic_fetch_add(at, *(const int64_t *) origin);
    } else if (MPI_REPLACE == op) {
        *(int64_t *) result = atomic_exchange(at, *(const int64_t *) origin);
    } else {
        *(int64_t *) result = atomic_load(at);
    }
    return MPI_SUCCESS;
}

static int accumulate(const void *origin, count_t count, MPI_Datatype type, int target,
                      ptrdiff_t displacement, count_t target_count, MPI_Datatype target_type,
                      MPI_Op op, MPI_Win win)
{
    int64_t unwanted = 0;
    return fetch_and_op(origin, &unwanted, type, target, displacement, op, win);
}

static int get_accumulate(const void *origin, count_t count, MPI_Datatype type, void *result,
                          count_t result_count, MPI_Datatype result_type, int target,
                          ptrdiff_t displacement, count_t target_count, MPI_Datatype target_type,
                          MPI_Op op, MPI_Win win)
{
    return fetch_and_op(origin, result, type, target, displacement, op, win);
}

static int compare_and_swap(const void *origin, const void *compare, void *result,
                            MPI_Datatype type, int target, ptrdiff_t displacement, MPI_Win win)
{
    int64_t seen = *(const int64_t *) compare;
    atomic_compare_exchange_strong(word(target, displacement), &seen, *(const int64_t *) origin);
    *(int64_t *) result = seen;
    return MPI_SUCCESS;
}

static int rput(const void *origin, count_t count, MPI_Datatype type, int target,
                ptrdiff_t displacement, count_t target_count, MPI_Datatype target_type, MPI_Win win,
                MPI_Request *request)
{
    *request = &ompi_request_empty;
    return put(origin, count, type, target, displacement, target_count, target_type, win);
}

static int rget(void *result, count_t count, MPI_Datatype type, int target, ptrdiff_t displacement,
                count_t target_count, MPI_Datatype target_type, MPI_Win win, MPI_Request *request)
{
    *request = &ompi_request_empty;
    return get(result, count, type, target, displacement, target_count, target_type, win);
}

static int synchronize(MPI_Win win)
{
    atomic_thread_fence(memory_order_seq_cst);
    return MPI_SUCCESS;
}

/* Only a plain store can still be on its way. */
static int flush_all(MPI_Win win)
{
    if (!store_pending) {
        return MPI_SUCCESS;
    }
    store_pending = false;
    return synchronize(win);
}

static int flush(int target, MPI_Win win)
{
    return flush_all(win);
}

static int flush_local(int target, MPI_Win win)
{
    return MPI_SUCCESS;
}

static int lock(int type, int target, int assertions, MPI_Win win)
{
    while (0 != atomic_exchange(&headers[target]->lock, 1)) {
    }
    return MPI_SUCCESS;
}

/* An unlock completes the epoch's stores, as a flush does. */
static int unlock(int target, MPI_Win win)
{
    atomic_store_explicit(&headers[target]->lock, 0, memory_order_release);
    return flush_all(win);
}

/* One counter for all: the last rank to arrive has the cache line already, and leaves at once. */
static int fence(int assertions, MPI_Win win)
{
    long everyone = ++fences_passed * job_size;
    long arrived = 1 + atomic_fetch_add(&headers[0]->arrivals, 1);
    while (arrived < everyone) {
        arrived = atomic_load_explicit(&headers[0]->arrivals, memory_order_acquire);
    }
    return MPI_SUCCESS;
}

static int lock_all(int assertions, MPI_Win win)
{
    return MPI_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */

static int free_window(MPI_Win win)
{
    free(headers);
    win->w_osc_module = replaced;
    return replaced->osc_free(win);
}

int MPI_Win_allocate(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                     MPI_Win *win)
{
    /* Each part is mapped at a page boundary plus the same offset in every process. */
    char *start = NULL;
    MPI_Aint padded = size + (MPI_Aint) sizeof(header_t) + LINE;
    int status = PMPI_Win_allocate_shared(padded, unit, info, comm, &start, win);
    if (MPI_SUCCESS != status) {
        return status;
    }
    headers = job_allocate((size_t) job_size * sizeof(header_t *));
    for (int rank = 0; rank < job_size; rank++) {
        PMPI_Win_shared_query(*win, rank, &padded, &unit, &start);
        headers[rank] = (header_t *) (start + -(uintptr_t) start % LINE);
    }
    memset(headers[job_rank], 0, sizeof(header_t));
    *(void **) base = headers[job_rank] + 1;
    fences_passed = 0;
    replaced = (*win)->w_osc_module;
    bare = (ompi_osc_base_module_t){
        .osc_free = free_window,
        .osc_put = put,
        .osc_get = get,
        .osc_accumulate = accumulate,
        .osc_compare_and_swap = compare_and_swap,
        .osc_fetch_and_op = fetch_and_op,
        .osc_get_accumulate = get_accumulate,
        .osc_rput = rput,
        .osc_rget = rget,
        .osc_fence = fence,
        .osc_lock = lock,
        .osc_unlock = unlock,
        .osc_lock_all = lock_all,
        .osc_unlock_all = flush_all,
        .osc_sync = synchronize,
        .osc_flush = flush,
        .osc_flush_all = flush_all,
        .osc_flush_local = flush_local,
    };
    (*win)->w_osc_module = &bare;
    return PMPI_Barrier(comm);
}
