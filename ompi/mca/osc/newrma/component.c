#include "component.h"

#include "compat/report.h"
#include "memory/heap.h"
#include "module.h"
#include "parameters.h"
#include "rma/element.h"
#include "rma/flatten.h"
#include "route/route.h"
#include "statistics.h"
#include "window/process.h"
#include "window/settings.h"

/* The highest that a stock component bids: osc/rdma's in Open MPI 4.1. */
#define HIGHEST_STOCK_PRIORITY 101

NEWRMA_EXPORT extern newrma_component_t mca_osc_newrma_component;

static bool is_initialized;

static int register_variables(void)
{
    const char *mismatch = newrma_ompi_mismatch();
    if (NULL != mismatch) {
        newrma_say(NEWRMA_DECLINING, mismatch);
        return OMPI_ERR_NOT_AVAILABLE;
    }
    newrma_statistics_register(&mca_osc_newrma_component.super.osc_version);
    return newrma_parameters_register(&mca_osc_newrma_component.super.osc_version);
}

static int initialize(bool has_progress_threads, bool has_mpi_threads)
{
    (void) has_progress_threads, (void) has_mpi_threads;
    newrma_heap_limit(newrma_settings.shared_memory_limit);
    /* It reads a file, for which a program may have no descriptor left later. */
    newrma_process_node();
    newrma_engine.handlers = newrma_route_handlers;
    is_initialized = true;
    return OMPI_SUCCESS;
}

static int finalize(void)
{
    is_initialized = false;
    newrma_process_finalize();
    newrma_flatten_finalize();
    newrma_elements_forget();
    return OMPI_SUCCESS;
}

/* Ranks choose their component with no agreement, so the answer depends on nothing of theirs. */
static int query(ompi_win_t *win, void **base, size_t size, newrma_disp_unit_t disp_unit,
                 ompi_communicator_t *comm, opal_info_t *info, int flavor)
{
    (void) win, (void) base, (void) size, (void) disp_unit, (void) comm, (void) info, (void) flavor;
    return newrma_settings.priority;
}

static bool is_chosen(void)
{
    const char *named = ompi_osc_base_framework.framework_selection;
    bool is_named = NULL != named && '^' != named[0] && NULL != strstr(named, "newrma");
    return is_initialized && (is_named || newrma_settings.priority > HIGHEST_STOCK_PRIORITY);
}

static void *allocate(size_t size)
{
    return newrma_heap_allocate(size, NEWRMA_HEAP_USER_DATA);
}

newrma_component_t mca_osc_newrma_component = {
    .super =
        {
            .osc_version =
                {
                    NEWRMA_OSC_VERSION,
                    .mca_component_name = "newrma",
                    MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                          OMPI_RELEASE_VERSION),
                    .mca_register_component_params = register_variables,
                },
            .osc_init = initialize,
            .osc_query = query,
            .osc_select = newrma_module_select,
            .osc_finalize = finalize,
        },
    .is_chosen = is_chosen,
    .allocate = allocate,
    .release = newrma_heap_free,
};

#ifdef MCA_BASE_COMPONENT_INIT
MCA_BASE_COMPONENT_INIT(ompi, osc, newrma)
#endif
