/*
 * Connecting the ranks of a new window.
 *
 * Invariant: every decision follows from the gathered cards or from a reduction, so all ranks take
 * the same collectives, and fail together. Each listens before it enters the last of them.
 */
#include "window/founding.h"

#include "base/system.h"
#include "compat/report.h"
#include "window/process.h"

#include <errno.h>
#include <string.h>

/* What any one rank may have to say, combined by MPI_MAX. */
enum { FAILED, ISOLATED, LACKS_ADDRESS, LACKS_HARDWARE, ADDRESS_LENGTH, VERDICT_COUNT };

int newrma_exchange_cards(newrma_founding_t *founding)
{
    int error =
        newrma_allgather(&founding->mine, founding->cards, sizeof founding->mine, founding->comm);
    for (int rank = 0; MPI_SUCCESS == error && rank < founding->window->size; rank++) {
        error = founding->cards[rank].error;
        if (MPI_SUCCESS != error && MPI_SUCCESS == founding->mine.error) {
            newrma_say("no window was created, as rank %d failed (its size is %zu bytes)", rank,
                       founding->cards[rank].shape.size);
        }
    }
    return error;
}

static void note_shapes(newrma_founding_t *founding)
{
    newrma_window_t *window = founding->window;
    window->common_shape = founding->mine.shape;
    for (int rank = 0; rank < window->size && NULL == window->shapes; rank++) {
        if (0
            != memcmp(&founding->cards[rank].shape, &window->common_shape,
                      sizeof(newrma_shape_t))) {
            window->shapes =
                newrma_window_allocate(window, (size_t) window->size * sizeof *window->shapes);
        }
    }
    for (int rank = 0; rank < window->size && NULL != window->shapes; rank++) {
        window->shapes[rank] = founding->cards[rank].shape;
    }
}

static int compare_by_node(const void *left, const void *right, void *cards)
{
    int a = *(const int *) left;
    int b = *(const int *) right;
    uint64_t node_a = ((newrma_card_t *) cards)[a].node;
    uint64_t node_b = ((newrma_card_t *) cards)[b].node;
    return node_a != node_b ? (node_a > node_b) - (node_a < node_b) : a - b;
}

/* A dissemination barrier among the first ranks of the nodes. */
static void plan_barrier(newrma_founding_t *founding)
{
    newrma_window_t *window = founding->window;
    int *leaders = newrma_allocated(calloc((size_t) window->size, sizeof *leaders));
    for (int rank = 0; rank < window->size; rank++) {
        leaders[rank] = rank;
    }
    qsort_r(leaders, (size_t) window->size, sizeof *leaders, compare_by_node, founding->cards);
    int nodes = 0;
    int own = 0;
    for (int i = 0; i < window->size; i++) {
        uint64_t node = founding->cards[leaders[i]].node;
        if (0 == nodes || node != founding->cards[leaders[nodes - 1]].node) {
            own = node == founding->mine.node ? nodes : own;
            leaders[nodes++] = leaders[i];
        }
    }
    newrma_barrier_t *barrier = &window->barrier;
    barrier->rounds = 0;
    for (int distance = 1; distance < nodes; distance *= 2, barrier->rounds++) {
        barrier->to[barrier->rounds] = leaders[(own + distance) % nodes];
        barrier->from[barrier->rounds] = leaders[(own + nodes - distance) % nodes];
    }
    free(leaders);
}

static void find_neighbours(newrma_founding_t *founding)
{
    newrma_window_t *window = founding->window;
    bool all_shared = MPI_WIN_FLAVOR_DYNAMIC != window->flavor;
    window->neighbour_count = 0;
    for (int rank = 0; rank < window->size; rank++) {
        const newrma_card_t *card = &founding->cards[rank];
        window->neighbour_count += card->node == founding->mine.node;
        all_shared = all_shared && (0 == card->shape.size || newrma_place_is_shared(card->memory));
    }
    window->streams =
        newrma_window_spans_nodes(window)
        || (window->size > 1 && !all_shared && MPI_WIN_FLAVOR_SHARED != window->flavor);
    window->visitor_mask = UINT32_MAX;
    free(window->neighbours);
    window->neighbours =
        newrma_window_allocate(window, window->neighbour_count * sizeof *window->neighbours);
    for (int rank = 0, found = 0; rank < window->size; rank++) {
        if (founding->cards[rank].node == founding->mine.node) {
            window->neighbour_number =
                rank == window->rank ? (unsigned) found : window->neighbour_number;
            window->neighbours[found++].rank = rank;
            window->visitor_mask &=
                founding->cards[rank].allows_seat_owners ? UINT32_MAX : ~NEWRMA_MAY_OWN_SEAT;
        }
    }
    if (newrma_window_spans_nodes(window)) {
        plan_barrier(founding);
    }
}

/* Returns false and sets errno. */
static bool reach(newrma_founding_t *founding, newrma_neighbour_t *neighbour, size_t preceding)
{
    newrma_window_t *window = founding->window;
    const newrma_card_t *card = &founding->cards[neighbour->rank];
    newrma_place_t memory = newrma_memory_place(founding, neighbour->rank, preceding);
    if (card->shape.size > 0 && newrma_place_is_shared(memory)) {
        neighbour->memory = newrma_arena_map(memory);
        if (NULL == neighbour->memory) {
            return false;
        }
    }
    if (neighbour->rank == window->rank) {
        window->memory = NULL == window->memory ? neighbour->memory : window->memory;
        *neighbour = (newrma_neighbour_t){window->control, window->memory, window->rank};
        return true;
    }
    neighbour->control = newrma_arena_map(card->control);
    if (NULL == neighbour->control || !window->streams) {
        return NULL != neighbour->control;
    }
    newrma_process_t *process = newrma_process(window->win->w_group, neighbour->rank);
    if (NULL == process->ring) {
        newrma_place_t inbox = card->control;
        inbox.offset = card->inbox;
        process->ring = newrma_endpoint_by_ring(inbox);
    }
    return NULL != process->ring;
}

/* A rank that cannot reach its whole node becomes a node of its own. */
static void reach_neighbours(newrma_founding_t *founding, int *verdict)
{
    newrma_window_t *window = founding->window;
    size_t preceding = 0;
    for (unsigned i = 0; i < window->neighbour_count; i++) {
        int rank = window->neighbours[i].rank;
        errno = EUSERS;
        if (i >= NEWRMA_MAX_NEIGHBOURS || !reach(founding, &window->neighbours[i], preceding)) {
            /* UCX would need far more descriptors, and aborts for want of them. */
            bool fatal = MPI_WIN_FLAVOR_SHARED == window->flavor || 1 == window->neighbour_count
                         || newrma_lacks_descriptors();
            if (fatal || newrma_is_verbose()) {
                newrma_say("rank %d cannot share memory with rank %d: %s", window->rank, rank,
                           strerror(errno));
            }
            verdict[fatal ? FAILED : ISOLATED] = MPI_ERR_RMA_SHARED;
            founding->mine.node = newrma_unique();
            return;
        }
        preceding += founding->cards[rank].shape.size;
    }
}

static void prepare_links(newrma_founding_t *founding, int *verdict)
{
    newrma_window_t *window = founding->window;
    if (newrma_window_spans_nodes(window)) {
        if (!newrma_process_open_ucx()) {
            verdict[FAILED] = MPI_ERR_OTHER;
            return;
        }
        verdict[LACKS_HARDWARE] = !newrma_engine.worker.has_hardware_rma;
        verdict[ADDRESS_LENGTH] = (int) newrma_engine.worker.address_length;
        for (int rank = 0; rank < window->size && !verdict[LACKS_ADDRESS]; rank++) {
            verdict[LACKS_ADDRESS] = NULL == newrma_process(window->win->w_group, rank)->ucx;
        }
    }
    if (!newrma_process_start_serving()) {
        verdict[FAILED] = MPI_ERR_OTHER;
    }
}

static int exchange_addresses(newrma_founding_t *founding, size_t length)
{
    newrma_window_t *window = founding->window;
    char *addresses = newrma_allocated(calloc((size_t) window->size + 1, length));
    char *mine = addresses + (size_t) window->size * length;
    memcpy(mine, newrma_engine.worker.address, newrma_engine.worker.address_length);
    int error = newrma_allgather(mine, addresses, length, founding->comm);
    newrma_engine_lock();
    for (int rank = 0; MPI_SUCCESS == error && rank < window->size; rank++) {
        newrma_process_t *process = newrma_process(window->win->w_group, rank);
        if (NULL == process->ucx) {
            process->ucx = newrma_endpoint_by_ucx(addresses + (size_t) rank * length, length);
        }
    }
    newrma_engine_unlock();
    free(addresses);
    /* Nobody may send to a rank that could not answer yet. */
    return MPI_SUCCESS == error ? newrma_allreduce(&(int){0}, 1, MPI_MAX, founding->comm) : error;
}

static int try_to_connect(newrma_founding_t *founding, int *verdict)
{
    newrma_window_t *window = founding->window;
    window->key = founding->cards[0].key;
    note_shapes(founding);
    find_neighbours(founding);
    newrma_engine_lock();
    reach_neighbours(founding, verdict);
    if (window->streams) {
        prepare_links(founding, verdict);
        newrma_window_listen(window);
    }
    newrma_engine_unlock();

    int error = newrma_allreduce(verdict, VERDICT_COUNT, MPI_MAX, founding->comm);
    error = MPI_SUCCESS == error ? verdict[FAILED] : error;
    if (MPI_SUCCESS == error && !verdict[ISOLATED] && verdict[LACKS_ADDRESS]) {
        error = exchange_addresses(founding, (size_t) verdict[ADDRESS_LENGTH]);
    }
    if (window->streams && (MPI_SUCCESS != error || verdict[ISOLATED])) {
        newrma_engine_lock();
        newrma_window_stop_listening(window);
        newrma_engine_unlock();
    }
    return error;
}

int newrma_connect_ranks(newrma_founding_t *founding)
{
    /* Each further attempt has isolated at least one more rank. */
    for (;;) {
        int verdict[VERDICT_COUNT] = {0};
        int error = newrma_exchange_cards(founding);
        error = MPI_SUCCESS == error ? try_to_connect(founding, verdict) : error;
        if (MPI_SUCCESS != error || !verdict[ISOLATED]) {
            founding->all_have_hardware_rma = !verdict[LACKS_HARDWARE];
            return error;
        }
    }
}
