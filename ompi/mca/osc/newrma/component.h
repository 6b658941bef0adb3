/* The component, as Open MPI and mpool/newrma see it. */
#ifndef NEWRMA_COMPONENT_H
#define NEWRMA_COMPONENT_H

#include "ompi_config.h"

#include "ompi/mca/osc/osc.h"

#include <stdbool.h>
#include <stddef.h>

/* mpool/newrma looks this up by its name, so the two need no library in common. */
typedef struct {
    ompi_osc_base_component_t super;
    /* Whether new windows will be this component's: it was named, or has the highest priority. */
    bool (*is_chosen)(void);
    /* Memory that a window can map, aligned to its size up to a page. NULL if there is none. */
    void *(*allocate)(size_t size);
    void (*release)(void *block);
} newrma_component_t;

#endif
