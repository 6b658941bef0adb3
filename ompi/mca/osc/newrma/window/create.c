#include "window/create.h"

#include "base/system.h"
#include "compat/report.h"
#include "memory/heap.h"
#include "window/founding.h"
#include "window/process.h"
#include "window/settings.h"

#include <errno.h>
#include <string.h>

/* A window this small on every rank holds counters or locks, not arrays. */
#define FEW_WORDS 64

static newrma_window_t *new_window(ompi_win_t *win, const ompi_osc_base_module_t *module,
                                   ompi_communicator_t *comm)
{
    newrma_window_t *window = newrma_allocated(aligned_alloc(NEWRMA_CACHE_LINE, sizeof *window));
    memset(window, 0, sizeof *window);
    window->module = *module;
    window->win = win;
    window->flavor = (uint8_t) win->w_flavor;
    window->rank = ompi_comm_rank(comm);
    window->size = ompi_comm_size(comm);
    window->checks_devices = newrma_ompi_has_devices();
    window->fortran_handle = -1;
    /* In a large job these pages stay untouched, but for those of the ranks that are addressed. */
    window->peers = newrma_allocated(calloc((size_t) window->size, sizeof *window->peers));
    window->counters.state_bytes = sizeof *window + (size_t) window->size * sizeof *window->peers;
    win->w_osc_module = &window->module;
    return window;
}

static uint64_t node_for(const newrma_window_t *window)
{
    unsigned ranks = (unsigned) newrma_settings.ranks_per_node;
    bool pretends = 0 != ranks && MPI_WIN_FLAVOR_SHARED != window->flavor;
    return newrma_process_node()
           + (pretends ? (unsigned) opal_process_info.my_local_rank / ranks : 0);
}

static int provide_control(newrma_founding_t *founding)
{
    newrma_window_t *window = founding->window;
    size_t size =
        sizeof *window->control + newrma_min((size_t) window->size, NEWRMA_MAX_NEIGHBOURS);
    window->control = newrma_heap_allocate_anywhere(size, NEWRMA_HEAP_ZEROED);
    if (NULL == window->control) {
        return NEWRMA_ERROR(MPI_ERR_NO_MEM, "cannot allocate a window: %s", strerror(errno));
    }
    window->counters.state_bytes += size;
    newrma_regions_init(&window->regions, &window->control->directory);
    founding->mine.control = newrma_arena_place(window->control, size);

    newrma_place_t inbox = {0};
    newrma_engine_lock();
    bool opened = newrma_process_open_inbox(&inbox);
    newrma_engine_unlock();
    founding->mine.inbox = inbox.offset;
    if (!opened || window->size < 2
        || (newrma_place_is_shared(inbox) && newrma_place_is_shared(founding->mine.control))) {
        return opened ? MPI_SUCCESS : MPI_ERR_OTHER;
    }
    /* It becomes a node of its own. */
    founding->mine.node = newrma_unique();
    errno = newrma_heap_shortage();
    bool fatal = MPI_WIN_FLAVOR_SHARED == window->flavor || newrma_lacks_descriptors();
    if (fatal || newrma_is_verbose()) {
        newrma_say("rank %d cannot create shared memory: %s", window->rank, strerror(errno));
    }
    return fatal ? MPI_ERR_RMA_SHARED : MPI_SUCCESS;
}

static int check_arguments(const newrma_window_t *window, ptrdiff_t disp_unit)
{
    if (disp_unit <= 0) {
        return NEWRMA_ERROR(MPI_ERR_DISP, "the displacement unit %td is not positive", disp_unit);
    }
    if ((uint64_t) window->size > NEWRMA_LOCK_FIELD) {
        return NEWRMA_ERROR(MPI_ERR_COMM, "a window takes at most %d ranks",
                            (int) NEWRMA_LOCK_FIELD);
    }
    return MPI_SUCCESS;
}

/* The first rank's parameters hold for all, and a hint only if all give it. */
static void choose_routes(const newrma_founding_t *founding)
{
    newrma_window_t *window = founding->window;
    if (!newrma_window_spans_nodes(window)) {
        return;
    }
    bool all_hinted = true;
    bool all_small = MPI_WIN_FLAVOR_DYNAMIC != window->flavor;
    for (int rank = 0; rank < window->size; rank++) {
        all_hinted = all_hinted && founding->cards[rank].single_intrinsic;
        all_small = all_small && founding->cards[rank].shape.size <= FEW_WORDS;
    }
    const newrma_card_t *first = &founding->cards[0];
    bool hardware = founding->all_have_hardware_rma;
    window->native_always = NEWRMA_BY_NETWORK == first->transfers;
    window->native_transfers =
        window->native_always || (NEWRMA_BY_BEST == first->transfers && hardware);
    window->native_atomics =
        NEWRMA_BY_NETWORK == first->atomics
        || (NEWRMA_BY_BEST == first->atomics && hardware && (all_hinted || all_small));
}

int newrma_window_create(ompi_win_t *win, const ompi_osc_base_module_t *module, void *user_memory,
                         size_t size, ptrdiff_t disp_unit, ompi_communicator_t *comm,
                         opal_info_t *info)
{
    newrma_founding_t founding;
    memset(&founding, 0, sizeof founding); /* padding travels too */
    newrma_window_t *window = founding.window = new_window(win, module, comm);
    founding.comm = comm;
    founding.cards = newrma_allocated(malloc((size_t) window->size * sizeof *founding.cards));
    newrma_hints_read(&founding.hints, info);

    newrma_card_t *mine = &founding.mine;
    mine->node = node_for(window);
    mine->key = newrma_unique();
    mine->shape = (newrma_shape_t){size, (size_t) disp_unit};
    mine->alignment = (uint32_t) founding.hints.alignment;
    mine->transfers = (uint8_t) newrma_settings.transfers;
    mine->atomics = (uint8_t) newrma_settings.atomics;
    mine->noncontiguous = founding.hints.switches[NEWRMA_NONCONTIGUOUS];
    mine->single_intrinsic = founding.hints.switches[NEWRMA_SINGLE_INTRINSIC];
    mine->allows_seat_owners = newrma_gate_allow_owners();
    int own_error = check_arguments(window, disp_unit);
    mine->error = (int16_t) (MPI_SUCCESS == own_error ? provide_control(&founding) : own_error);

    int error = newrma_provide_memory(&founding, user_memory);
    error = MPI_SUCCESS == error ? newrma_connect_ranks(&founding) : error;
    if (MPI_SUCCESS == error) {
        choose_routes(&founding);
        window->checks_atomics = window->checks_devices || window->native_atomics;
        newrma_hints_report(&founding.hints, win);
    } else {
        newrma_window_destroy(window);
    }
    free(founding.cards);
    return error;
}
