/* The memory of a new window. */
#include "window/founding.h"

#include "compat/report.h"
#include "memory/heap.h"

#include <errno.h>
#include <string.h>

static const char *shortage(void)
{
    return EDQUOT == errno ? "osc_newrma_shared_memory_limit is reached" : strerror(errno);
}

static void allocate(newrma_founding_t *founding, size_t size, size_t alignment)
{
    newrma_window_t *window = founding->window;
    if (0 == size) {
        return;
    }
    bool must_share = MPI_WIN_FLAVOR_SHARED == window->flavor && window->size > 1;
    size_t padding = alignment > NEWRMA_CACHE_LINE ? alignment : 0;
    size_t padded = size > SIZE_MAX - padding ? SIZE_MAX : size + padding;
    /* MPI promises no zeros, but the other components give them and programs rely on it. */
    unsigned flags = NEWRMA_HEAP_USER_DATA | NEWRMA_HEAP_ZEROED;
    window->allocation = must_share ? newrma_heap_allocate(padded, flags)
                                    : newrma_heap_allocate_anywhere(padded, flags);
    if (NULL == window->allocation) {
        founding->mine.error =
            NEWRMA_ERROR(MPI_ERR_NO_MEM, "cannot allocate %zu bytes of %smemory for a window: %s",
                         size, must_share ? "shared " : "", shortage());
        return;
    }
    window->memory =
        (char *) newrma_round_up((uintptr_t) window->allocation, newrma_max(alignment, 1));
    founding->mine.memory = newrma_arena_place(window->memory, size);
}

static int first_with_memory(const newrma_founding_t *founding)
{
    int rank = 0;
    while (rank + 1 < founding->window->size && 0 == founding->cards[rank].shape.size) {
        rank++;
    }
    return rank;
}

/* Unless all ranks allow gaps, the first one that has memory allocates everybody's. */
static int provide_shared(newrma_founding_t *founding)
{
    int error = newrma_exchange_cards(founding);
    if (MPI_SUCCESS != error) {
        return error;
    }
    size_t total = 0;
    size_t alignment = 0;
    bool *noncontiguous = &founding->hints.switches[NEWRMA_NONCONTIGUOUS];
    for (int rank = 0; rank < founding->window->size; rank++) {
        const newrma_card_t *card = &founding->cards[rank];
        if (card->node != founding->mine.node) {
            return NEWRMA_ERROR(MPI_ERR_RMA_SHARED,
                                "MPI_Win_allocate_shared: rank %d shares no memory with rank %d",
                                founding->window->rank, rank);
        }
        total = card->shape.size > SIZE_MAX - total ? SIZE_MAX : total + card->shape.size;
        alignment = newrma_max(alignment, card->alignment);
        *noncontiguous = *noncontiguous && card->noncontiguous;
    }
    if (*noncontiguous) {
        allocate(founding, founding->mine.shape.size, founding->hints.alignment);
    } else if (first_with_memory(founding) == founding->window->rank) {
        allocate(founding, total, alignment);
    }
    return MPI_SUCCESS;
}

int newrma_provide_memory(newrma_founding_t *founding, void *user_memory)
{
    newrma_window_t *window = founding->window;
    size_t size = founding->mine.shape.size;
    if (MPI_WIN_FLAVOR_SHARED == window->flavor) {
        return provide_shared(founding);
    }
    if (MPI_WIN_FLAVOR_ALLOCATE == window->flavor) {
        allocate(founding, size, founding->hints.alignment);
    } else if (size > 0 && window->checks_devices && newrma_ompi_is_device_memory(user_memory)) {
        founding->mine.error =
            NEWRMA_ERROR(MPI_ERR_BASE, "windows on device memory are not supported");
    } else {
        window->memory = user_memory;
        founding->mine.memory = newrma_arena_place(user_memory, size);
    }
    return MPI_SUCCESS;
}

newrma_place_t newrma_memory_place(const newrma_founding_t *founding, int rank, size_t preceding)
{
    if (MPI_WIN_FLAVOR_SHARED != founding->window->flavor
        || founding->hints.switches[NEWRMA_NONCONTIGUOUS]) {
        return founding->cards[rank].memory;
    }
    newrma_place_t place = founding->cards[first_with_memory(founding)].memory;
    place.offset += preceding;
    return place;
}
