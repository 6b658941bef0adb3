#ifndef NEWRMA_PARAMETERS_H
#define NEWRMA_PARAMETERS_H

#include "compat/ompi.h"

/* Registers the MCA parameters, which fills newrma_settings. */
int newrma_parameters_register(const mca_base_component_t *component);

#endif
