/* One cell of the test matrix. The values are bits, so that a case can name a set of them. */
#ifndef TEST_VARIANT_H
#define TEST_VARIANT_H

#include <mpi.h>

typedef enum {
    FLAVOR_CREATE_MALLOC = 1 << 0,
    FLAVOR_CREATE_ALLOC_MEM = 1 << 1,
    FLAVOR_ALLOCATE = 1 << 2,
    FLAVOR_SHARED = 1 << 3,
    FLAVOR_DYNAMIC_MALLOC = 1 << 4,
    FLAVOR_DYNAMIC_ALLOC_MEM = 1 << 5,
} flavor_t;

enum {
    FLAVORS_CREATE = FLAVOR_CREATE_MALLOC | FLAVOR_CREATE_ALLOC_MEM,
    FLAVORS_DYNAMIC = FLAVOR_DYNAMIC_MALLOC | FLAVOR_DYNAMIC_ALLOC_MEM,
    FLAVORS_MALLOC = FLAVOR_CREATE_MALLOC | FLAVOR_DYNAMIC_MALLOC,
    FLAVORS_ALLOC_MEM = FLAVOR_CREATE_ALLOC_MEM | FLAVOR_DYNAMIC_ALLOC_MEM,
    FLAVORS_STATIC = FLAVORS_CREATE | FLAVOR_ALLOCATE | FLAVOR_SHARED,
    FLAVORS_ALL = FLAVORS_STATIC | FLAVORS_DYNAMIC,
    /* Enough to reach every route. */
    FLAVORS_BY_ROUTE = FLAVOR_CREATE_MALLOC | FLAVOR_ALLOCATE,
};

typedef enum {
    SYNC_OWN = 1 << 0, /* the body makes its own synchronization calls */
    SYNC_FENCE = 1 << 1,
    SYNC_PSCW = 1 << 2,
    SYNC_EXCLUSIVE = 1 << 3,
    SYNC_SHARED = 1 << 4,
    SYNC_LOCK_ALL = 1 << 5, /* one lock_all for the window's life, and flushes */
} sync_t;

enum {
    SYNCS_ACTIVE = SYNC_FENCE | SYNC_PSCW,
    SYNCS_PASSIVE = SYNC_EXCLUSIVE | SYNC_SHARED | SYNC_LOCK_ALL,
    SYNCS_ALL = SYNCS_ACTIVE | SYNCS_PASSIVE,
};

typedef struct {
    flavor_t flavor;
    sync_t sync;
    MPI_Comm comm; /* the whole job, or one host of it for the shared flavor */
} variant_t;

/* The same variant on a part of its ranks. The caller frees the new communicator. */
static inline variant_t variant_split(const variant_t *variant, int color, int key)
{
    variant_t part = *variant;
    MPI_Comm_split(variant->comm, color, key, &part.comm);
    return part;
}

static inline int variant_rank(const variant_t *variant)
{
    int rank;
    MPI_Comm_rank(variant->comm, &rank);
    return rank;
}

static inline int variant_size(const variant_t *variant)
{
    int size;
    MPI_Comm_size(variant->comm, &size);
    return size;
}

#endif
