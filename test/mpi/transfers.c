/* Contiguous put and get. */
#include "support.h"

static void put_reaches_every_rank(const variant_t *variant)
{
    window_t *window = window_open(variant, sizeof(int));
    for (int step = 0; step < window->size; step++) {
        int target = (window->rank + step) % window->size;
        epoch_begin(window, target);
        window_expect(window, target, TRAFFIC_DENSE);
        MPI_Put(&window->rank, 1, MPI_INT, target, window_at(window, target, 0), 1, MPI_INT,
                window->win);
        epoch_end(window);
        CHECK_EQUAL((window->rank + window->size - step) % window->size, *(int *) window->base);
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"put-reaches-every-rank", put_reaches_every_rank, .flavors = FLAVORS_ALL, .syncs = SYNCS_ALL},
};

const test_suite_t transfers_suite = TEST_SUITE("transfers", cases);
