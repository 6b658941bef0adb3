/* Open MPI's internal interfaces, made to look the same in 4.1, 5.0 and 6.0. */
#ifndef NEWRMA_COMPAT_OMPI_H
#define NEWRMA_COMPAT_OMPI_H

#include "ompi_config.h"

#include "ompi/communicator/communicator.h"
#include "ompi/datatype/ompi_datatype.h"
#include "ompi/group/group.h"
#include "ompi/mca/osc/base/base.h"
#include "ompi/mca/osc/osc.h"
#include "ompi/op/op.h"
#include "ompi/request/request.h"
#include "ompi/win/win.h"
#include "opal/runtime/opal_progress.h"

#include "base/compiler.h"
#include "compat/release.h"

/* A symbol that some release lacks must be weak, or there the plugin cannot load and say why it
 * declines. contrib/try-foreign finds those that are missing here. */
#if OMPI_MAJOR_VERSION >= 5
#include "ompi/instance/instance.h"
#include "opal/mca/accelerator/accelerator.h"
#include "opal/mca/accelerator/base/base.h"
#pragma weak ompi_instance_count
#pragma weak opal_accelerator
#pragma weak opal_accelerator_base_selected_component
#else
#pragma weak ompi_group_get_proc_ptr_raw
#endif

#if defined(OMPI_OSC_BASE_VERSION_4_0_0)
#define NEWRMA_OSC_VERSION OMPI_OSC_BASE_VERSION_4_0_0
typedef size_t newrma_count_t;
typedef ptrdiff_t newrma_disp_unit_t;
#else
#define NEWRMA_OSC_VERSION OMPI_OSC_BASE_VERSION_3_0_0
typedef int newrma_count_t;
typedef int newrma_disp_unit_t;
#endif

#if OMPI_MAJOR_VERSION >= 5
#define NEWRMA_MPOOL_VERSION MCA_MPOOL_BASE_VERSION_3_1_0
#else
#define NEWRMA_MPOOL_VERSION MCA_MPOOL_BASE_VERSION_3_0_0
#endif

/* NULL, or how the running Open MPI differs from the one that this was built for. */
const char *newrma_ompi_mismatch(void);

/* Whether Open MPI is freeing the windows that the program left behind. */
bool newrma_ompi_is_finalizing(void);

/* The core drops a window's info and Fortran handle even when freeing it fails. This keeps them,
 * and returns the handle, which the window must have back for the free that succeeds. */
int newrma_ompi_survive_free(ompi_win_t *win);

/* Whether this process may be handed device memory at all, and whether an address is in it. */
bool newrma_ompi_has_devices(void);
bool newrma_ompi_is_device_memory(const void *address);

/* A datatype attribute that copies of the type do not get. */
void newrma_type_keyval_create(MPI_Type_delete_attr_function *on_free, int *keyval);

/* Copies a key's value, cut to fit. False if the key is not set. */
bool newrma_info_get(opal_info_t *info, const char *key, char *value, size_t size);

/* Makes MPI_Win_get_info report only what is set on the window from here on. */
void newrma_info_start_over(ompi_win_t *win);

/* Reports a hint's value. If it is changeable, MPI_Win_set_info replaces it. */
void newrma_info_report(ompi_win_t *win, const char *key, const char *value, bool changeable);

/* Collectives on the communicator that a window is created on. They return an MPI error class. */
int newrma_allgather(const void *mine, void *all, size_t bytes_each, ompi_communicator_t *comm);
int newrma_allreduce(int *values, int count, MPI_Op op, ompi_communicator_t *comm);

#endif
