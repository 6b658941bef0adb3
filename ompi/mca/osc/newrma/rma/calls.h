/* The data calls of the module table. */
#ifndef NEWRMA_RMA_CALLS_H
#define NEWRMA_RMA_CALLS_H

#include "compat/ompi.h"

void newrma_install_data_calls(ompi_osc_base_module_t *module);

#endif
