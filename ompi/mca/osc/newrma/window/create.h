#ifndef NEWRMA_WINDOW_CREATE_H
#define NEWRMA_WINDOW_CREATE_H

#include "window/window.h"

/* Collective. Sets the window's module, or returns the same MPI error class on every rank. */
int newrma_window_create(ompi_win_t *win, const ompi_osc_base_module_t *module, void *user_memory,
                         size_t size, ptrdiff_t disp_unit, ompi_communicator_t *comm,
                         opal_info_t *info);

#endif
