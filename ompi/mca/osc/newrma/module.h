/* A window's module table, and the calls on a window's memory and life. */
#ifndef NEWRMA_MODULE_H
#define NEWRMA_MODULE_H

#include "window/window.h"

int newrma_module_select(ompi_win_t *win, void **base, size_t size, newrma_disp_unit_t disp_unit,
                         ompi_communicator_t *comm, opal_info_t *info, int flavor, int *model);

/* NULL if another component serves the window. */
newrma_window_t *newrma_module_window(const ompi_win_t *win);

#endif
