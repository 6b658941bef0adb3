/* The state of a window's creation, shared by the files that carry it out. */
#ifndef NEWRMA_WINDOW_FOUNDING_H
#define NEWRMA_WINDOW_FOUNDING_H

#include "window/hints.h"
#include "window/window.h"

#include <errno.h>

/* What each rank tells all others. */
typedef struct {
    uint64_t node;
    uint64_t key;
    newrma_shape_t shape;
    newrma_place_t memory;
    newrma_place_t control;
    uint64_t inbox; /* an offset in the arena of the control block */
    uint32_t alignment;
    int16_t error; /* an MPI error class */
    uint8_t transfers, atomics;
    bool noncontiguous, single_intrinsic, allows_seat_owners;
} newrma_card_t;

typedef struct {
    newrma_window_t *window;
    ompi_communicator_t *comm;
    newrma_hints_t hints;
    newrma_card_t mine;
    newrma_card_t *cards; /* by rank */
    bool all_have_hardware_rma;
} newrma_founding_t;

NEWRMA_INLINE bool newrma_lacks_descriptors(void)
{
    return EMFILE == errno || ENFILE == errno;
}

/* Gathers the cards. Returns the error of the first rank that has one. */
int newrma_exchange_cards(newrma_founding_t *founding);

/* Allocates or locates this rank's memory, and fills in its card. Collective for a shared window.
 */
int newrma_provide_memory(newrma_founding_t *founding, void *user_memory);

/* Where a rank's memory lies, after the exchange. `preceding` sums the sizes of lower ranks. */
newrma_place_t newrma_memory_place(const newrma_founding_t *founding, int rank, size_t preceding);

/* Connects the ranks. Afterwards the window can be used, or has failed on all of them. */
int newrma_connect_ranks(newrma_founding_t *founding);

#endif
