/* What tells users why their RMA runs as it does. */
#ifndef NEWRMA_STATISTICS_H
#define NEWRMA_STATISTICS_H

#include "window/window.h"

/* Registers the counters as MPI_T performance variables. */
void newrma_statistics_register(const mca_base_component_t *component);

/* Prints a window's counters, with hints. */
void newrma_statistics_print(const newrma_window_t *window);

/* Says which route will serve each kind of peer of a new window, and why. */
void newrma_explain_routes(const newrma_window_t *window);

#endif
