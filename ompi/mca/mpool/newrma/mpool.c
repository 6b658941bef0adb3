/* Makes MPI_Alloc_mem return memory that osc/newrma can map, when that component is chosen. */
#include "component.h"

#include "compat/ompi.h"

#include "opal/mca/mpool/mpool.h"

#include <dlfcn.h>
#include <stdio.h>

/* Just above the default pool, and below one that a hint asks for. */
#define PRIORITY 51
#define PAGE 4096

NEWRMA_EXPORT extern mca_mpool_base_component_t mca_mpool_newrma_component;

/* It is never unloaded, so blocks can be freed after it has left its framework. */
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

/* By name, because this is a component of OPAL, which may not link the MPI layer. */
static const newrma_component_t *find_osc(void)
{
    if (NULL == osc) {
        osc = dlsym(RTLD_DEFAULT, "mca_osc_newrma_component");
    }
    return osc;
}

static int query(const char *hints, int *priority, mca_mpool_base_module_t **pool)
{
    if (NULL != hints || NULL == find_osc() || !osc->is_chosen()) {
        return OPAL_ERR_NOT_AVAILABLE;
    }
    *priority = PRIORITY;
    *pool = &module;
    return OPAL_SUCCESS;
}

static int check_release(void)
{
    const char *mismatch = newrma_release_mismatch();
    if (NULL != mismatch) {
        (void) fprintf(stderr, "mpool/newrma: " NEWRMA_DECLINING "\n", mismatch);
        return OPAL_ERR_NOT_AVAILABLE;
    }
    return OPAL_SUCCESS;
}

mca_mpool_base_component_t mca_mpool_newrma_component = {
    .mpool_version =
        {
            NEWRMA_MPOOL_VERSION,
            .mca_component_name = "newrma",
            MCA_BASE_MAKE_VERSION(component, OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION,
                                  OMPI_RELEASE_VERSION),
            .mca_register_component_params = check_release,
        },
    .mpool_query = query,
};
