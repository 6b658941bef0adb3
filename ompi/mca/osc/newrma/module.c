#include "module.h"

#include "compat/report.h"
#include "rma/calls.h"
#include "route/route.h"
#include "statistics.h"
#include "sync/epoch.h"
#include "sync/sync.h"
#include "window/create.h"
#include "window/settings.h"

#include <errno.h>

static int shared_query(ompi_win_t *win, int rank, size_t *size, newrma_disp_unit_t *disp_unit,
                        void *base)
{
    const newrma_window_t *window = newrma_window_of(win);
    /* MPI_PROC_NULL means the lowest rank that has memory to show. */
    const newrma_neighbour_t *neighbour = window->neighbours;
    if (MPI_PROC_NULL != rank) {
        neighbour = newrma_window_neighbour(window, rank);
    } else {
        while (neighbour + 1 < window->neighbours + window->neighbour_count
               && (NULL == neighbour->memory
                   || 0 == newrma_window_shape(window, neighbour->rank).size)) {
            neighbour++;
        }
        rank = neighbour->rank;
    }
    char *memory = NULL == neighbour ? NULL : neighbour->memory;
    *size = NULL == memory ? 0 : newrma_window_shape(window, rank).size;
    *disp_unit = (newrma_disp_unit_t) newrma_window_shape(window, rank).disp_unit;
    *(void **) base = memory;
    return MPI_WIN_FLAVOR_DYNAMIC == window->flavor
               ? NEWRMA_ERROR(MPI_ERR_RMA_FLAVOR, "MPI_Win_shared_query: the window is dynamic")
               : MPI_SUCCESS;
}

static int check_dynamic(const newrma_window_t *window, const char *call)
{
    return MPI_WIN_FLAVOR_DYNAMIC == window->flavor
               ? MPI_SUCCESS
               : NEWRMA_ERROR(MPI_ERR_RMA_FLAVOR, "%s: the window is not dynamic", call);
}

static int attach(ompi_win_t *win, void *base, size_t size)
{
    newrma_window_t *window = newrma_window_of(win);
    int error = check_dynamic(window, "MPI_Win_attach");
    if (MPI_SUCCESS != error) {
        return error;
    }
    if (size > PTRDIFF_MAX || size > UINTPTR_MAX - (uintptr_t) base) {
        return NEWRMA_ERROR(MPI_ERR_SIZE, "MPI_Win_attach: the size %td is out of range",
                            (ptrdiff_t) size);
    }
    if (size > 0 && window->checks_devices && newrma_ompi_is_device_memory(base)) {
        return NEWRMA_ERROR(MPI_ERR_RMA_ATTACH, "MPI_Win_attach: device memory is not supported");
    }
    newrma_engine_lock();
    int cause = newrma_regions_add(&window->regions, (uintptr_t) base, size);
    newrma_engine_unlock();
    return 0 == cause
               ? MPI_SUCCESS
               : NEWRMA_ERROR(MPI_ERR_RMA_ATTACH, "MPI_Win_attach of %zu bytes at %p: %s", size,
                              base,
                              EEXIST == cause ? "they overlap attached memory" : "out of memory");
}

static int detach(ompi_win_t *win, const void *base)
{
    newrma_window_t *window = newrma_window_of(win);
    int error = check_dynamic(window, "MPI_Win_detach");
    return MPI_SUCCESS == error ? newrma_route_detach(window, (uintptr_t) base) : error;
}

static int free_window(ompi_win_t *win)
{
    newrma_window_t *window = newrma_window_of(win);
    if (-1 != window->fortran_handle) {
        win->w_f_to_c_index = window->fortran_handle;
    }
    /* Ranks free leftover windows in different orders, so a barrier could hang there. */
    bool is_finalizing = newrma_ompi_is_finalizing();
    if (!is_finalizing) {
        int error = newrma_check_no_access(window, "MPI_Win_free", false);
        error = MPI_SUCCESS == error ? newrma_check_no_exposure(window, "MPI_Win_free") : error;
        if (MPI_SUCCESS != error) {
            window->fortran_handle = newrma_ompi_survive_free(win);
            return error;
        }
        /* A broken link has been reported, and leaves nothing that could keep the window alive. */
        (void) newrma_take_leave(window);
    }
    if (newrma_settings.statistics) {
        newrma_statistics_print(window);
    }
    if (window->streams) {
        newrma_route_close(window, is_finalizing);
    }
    newrma_window_destroy(window);
    return MPI_SUCCESS;
}

int newrma_module_select(ompi_win_t *win, void **base, size_t size, newrma_disp_unit_t disp_unit,
                         ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model)
{
    ompi_osc_base_module_t module = {
        .osc_win_shared_query = shared_query,
        .osc_win_attach = attach,
        .osc_win_detach = detach,
        .osc_free = free_window,
        .osc_fence = newrma_fence,
        .osc_start = newrma_start,
        .osc_complete = newrma_complete,
        .osc_post = newrma_post,
        .osc_wait = newrma_wait,
        .osc_test = newrma_test,
        .osc_lock = newrma_lock,
        .osc_unlock = newrma_unlock,
        .osc_lock_all = newrma_lock_all,
        .osc_unlock_all = newrma_unlock_all,
        .osc_sync = newrma_sync,
        .osc_flush = newrma_flush,
        .osc_flush_all = newrma_flush_all,
        .osc_flush_local = newrma_flush_local,
        .osc_flush_local_all = newrma_flush_local_all,
    };
    newrma_install_data_calls(&module);
    void *user_memory = MPI_WIN_FLAVOR_CREATE == flavor ? *base : NULL;
    int error = newrma_window_create(win, &module, user_memory, size, disp_unit, comm, info);
    if (MPI_SUCCESS != error) {
        return error;
    }
    if (MPI_WIN_FLAVOR_ALLOCATE == flavor || MPI_WIN_FLAVOR_SHARED == flavor) {
        *base = newrma_window_of(win)->memory;
    }
    *model = MPI_WIN_UNIFIED;
    if (newrma_is_verbose()) {
        newrma_explain_routes(newrma_window_of(win));
    }
    return MPI_SUCCESS;
}

newrma_window_t *newrma_module_window(const ompi_win_t *win)
{
    return NULL != win->w_osc_module && free_window == win->w_osc_module->osc_free
               ? newrma_window_of(win)
               : NULL;
}
