/* A window of any flavor behind one interface. Opening and closing are collective. */
#ifndef TEST_WINDOW_H
#define TEST_WINDOW_H

#include "routes.h"
#include "variant.h"

#include <stddef.h>

typedef struct {
    MPI_Aint address; /* of its memory on a dynamic window, else 0 */
    int unit;
    int node;
    bool private_memory;
} window_peer_t;

typedef struct {
    MPI_Win win;
    MPI_Comm comm;
    flavor_t flavor;
    sync_t sync;
    int rank;
    int size;
    int next; /* the neighbours in a ring of all ranks */
    int previous;
    void *base;
    size_t bytes;
    window_peer_t *peers;
    counters_t *counters; /* NULL if another component serves it */
    route_claim_t claim;
    int epoch_target;
    bool holds_lock_all;
    bool owns_memory;
} window_t;

/* Any member may differ between ranks, or be left out. */
typedef struct {
    size_t bytes;
    int unit; /* 1 if left out, and on dynamic windows */
    MPI_Info info;
    void *memory; /* for the create and dynamic flavors: the caller's own, left as it is */
} window_spec_t;

/* Guarded memory of the kind that a create or dynamic flavor names. */
void *flavor_alloc(flavor_t flavor, size_t bytes);

/* Every rank's memory is zeroed on return. On create and dynamic windows it has canaries. */
window_t *window_open(const variant_t *variant, size_t bytes);
window_t *window_open_with(const variant_t *variant, window_spec_t spec);

/* Checks the routes that served this rank, frees the window, and checks the canaries. */
void window_close(window_t *window);

/* Takes a lock_all that window_close releases. */
void window_lock_all(window_t *window);

/* Collective: a barrier that, under window_lock_all, also completes all operations and orders them
 * against each rank's own loads and stores. */
void window_settle(const window_t *window);

/* The displacement of a byte of a target's memory. */
MPI_Aint window_at(const window_t *window, int target, size_t offset);

reach_t window_reach(const window_t *window, int target);

/* Declares traffic (TRAFFIC_* bits) from this rank, as operation_issue does by itself.
 * window_close fails the case if the declared routes did not serve, or if others did. */
void window_expect(window_t *window, int target, unsigned traffic);

#endif
