/* Makes MPI_Alloc_mem return memory that osc/newrma can map, when that component is chosen. */
#include "component.h"

#include "compat/ompi.h"

#include "opal/mca/mpool/mpool.h"

#include <string.h>

/* Just above the default pool, and below one that a hint asks for. */
#define PRIORITY 51
#define PAGE 4096

NEWRMA_EXPORT extern mca_mpool_base_component_t mca_mpool_newrma_component;

/* It is never unloaded, so blocks can be freed after it has left the framework. */
static const newrma_component_t *_Atomic osc;

/* NULL makes Open MPI use malloc. */
static void *allocate(mca_mpool_base_module_t *pool, size_t size, size_t alignment, uint32_t flags)
{
    (void) pool, (void) flags;
    return alignment > PAGE ? NULL : osc->allocate(newrma_max(size, alignment));
}

static void release(mca_mpool_base_module_t *pool, void *block)
{
    (void) pool;
    osc->release(block);
}

static mca_mpool_base_module_t module = {
    .mpool_component = &mca_mpool_newrma_component,
    .mpool_alloc = allocate,
    .mpool_free = release,
    .flags = MCA_MPOOL_FLAGS_MPI_ALLOC_MEM,
};

static int query(const char *hints, int *priority, mca_mpool_base_module_t **pool)
{
    if (NULL != hints || !mca_base_framework_is_open(&ompi_osc_base_framework)) {
        return OPAL_ERR_NOT_AVAILABLE;
    }
    mca_base_component_list_item_t *item;
    OPAL_LIST_FOREACH(item, &ompi_osc_base_framework.framework_components,
                      mca_base_component_list_item_t)
    {
        const newrma_component_t *candidate = (const newrma_component_t *) item->cli_component;
        if (0 == strcmp("newrma", item->cli_component->mca_component_name)
            && candidate->is_chosen()) {
            NEWRMA_POKE(&osc, candidate);
            *priority = PRIORITY;
            *pool = &module;
            return OPAL_SUCCESS;
        }
    }
    return OPAL_ERR_NOT_AVAILABLE;
}

mca_mpool_base_component_t mca_mpool_newrma_component = {
    .mpool_version =
        {
            NEWRMA_MPOOL_VERSION,
            .mca_component_name = "newrma",
            MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                  OMPI_RELEASE_VERSION),
        },
    .mpool_query = query,
};
