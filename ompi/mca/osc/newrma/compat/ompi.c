#include "compat/ompi.h"

#include "ompi/attribute/attribute.h"
#include "ompi/mca/coll/coll.h"
#include "ompi/runtime/mpiruntime.h"
#include "opal/util/info_subscriber.h"

#if OMPI_MAJOR_VERSION < 5 && OPAL_CUDA_SUPPORT
#include "opal/datatype/opal_datatype_cuda.h"
#pragma weak opal_cuda_check_bufs
#endif

#include <stdio.h>
#include <string.h>

const char *newrma_ompi_mismatch(void)
{
    const char *mismatch = newrma_release_mismatch();
    if (NULL != mismatch) {
        return mismatch;
    }
    bool same_layout = sizeof(ompi_win_t) == OBJ_CLASS(ompi_win_t)->cls_sizeof
                       && sizeof(ompi_request_t) == OBJ_CLASS(ompi_request_t)->cls_sizeof
                       && sizeof(ompi_datatype_t) == OBJ_CLASS(ompi_datatype_t)->cls_sizeof;
    return same_layout ? NULL : "it was built for an Open MPI that was configured differently";
}

bool newrma_ompi_is_finalizing(void)
{
#if OMPI_MAJOR_VERSION >= 5
    return 0 == ompi_instance_count;
#else
    return ompi_mpi_state >= OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
#endif
}

int newrma_ompi_survive_free(ompi_win_t *win)
{
    int handle = win->w_f_to_c_index;
    win->w_f_to_c_index = -1;
    OBJ_RETAIN(win->super.s_info);
    return handle;
}

#if OMPI_MAJOR_VERSION >= 5

bool newrma_ompi_has_devices(void)
{
    return 0
           != strcmp("null",
                     opal_accelerator_base_selected_component.base_version.mca_component_name);
}

bool newrma_ompi_is_device_memory(const void *address)
{
    return opal_accelerator.check_addr(address, &(int){0}, &(uint64_t){0}) > 0;
}

bool newrma_info_get(opal_info_t *info, const char *key, char *value, size_t size)
{
    opal_cstring_t *text = NULL;
    int found = 0;
    opal_info_get(info, key, &text, &found);
    if (found) {
        (void) snprintf(value, size, "%s", text->string);
        OBJ_RELEASE(text);
    }
    return found;
}

/* Here a key shows only once it has been read, so unknown ones are hidden already. */
void newrma_info_start_over(ompi_win_t *win)
{
    (void) win;
}

typedef const char info_text_t;

#else

bool newrma_ompi_has_devices(void)
{
    return OPAL_CUDA_SUPPORT;
}

bool newrma_ompi_is_device_memory(const void *address)
{
#if OPAL_CUDA_SUPPORT
    return opal_cuda_check_bufs((char *) address, (char *) address);
#else
    (void) address;
    return false;
#endif
}

bool newrma_info_get(opal_info_t *info, const char *key, char *value, size_t size)
{
    int found = 0;
    opal_info_get(info, key, (int) size - 1, value, &found);
    return found;
}

void newrma_info_start_over(ompi_win_t *win)
{
    if (!opal_list_is_empty(&win->super.s_info->super)) {
        OBJ_RELEASE(win->super.s_info);
        win->super.s_info = OBJ_NEW(opal_info_t);
    }
}

typedef char info_text_t;

#endif

static info_text_t *accept_value(opal_infosubscriber_t *object, info_text_t *key,
                                 info_text_t *value)
{
    (void) object, (void) key;
    return value;
}

void newrma_info_report(ompi_win_t *win, const char *key, const char *value, bool changeable)
{
    opal_info_set(win->super.s_info, key, value);
    /* Subscribing costs a third of a window's creation, so all keys share one list of subscribers.
     */
    static opal_list_t *_Atomic subscribers;
    opal_hash_table_t *table = &win->super.s_subscriber_table;
    opal_list_t *list = subscribers;
    if (changeable && NULL == list) {
        opal_infosubscribe_subscribe(&win->super, (info_text_t *) key, NULL, accept_value);
        opal_hash_table_get_value_ptr(table, key, strlen(key), (void **) &list);
        OBJ_RETAIN(list);
        subscribers = list;
    } else if (changeable) {
        OBJ_RETAIN(list);
        opal_hash_table_set_value_ptr(table, key, strlen(key), list);
    }
}

/* 4.1 passes the new type as well. */
static int copy_nothing(MPI_Datatype old_type, int key, void *state, void *value, void *copy,
                        int *copied
#if OMPI_MAJOR_VERSION < 5
                        ,
                        __attribute__((unused)) MPI_Datatype new_type
#endif
)
{
    (void) old_type, (void) key, (void) state, (void) value, (void) copy;
    *copied = false;
    return MPI_SUCCESS;
}

void newrma_type_keyval_create(MPI_Type_delete_attr_function *on_free, int *keyval)
{
    ompi_attribute_fn_ptr_union_t copy = {.attr_datatype_copy_fn = copy_nothing};
    ompi_attribute_fn_ptr_union_t free = {.attr_datatype_delete_fn = on_free};
    ompi_attr_create_keyval(TYPE_ATTR, copy, free, keyval, NULL, 0, NULL);
}

int newrma_allgather(const void *mine, void *all, size_t bytes_each, ompi_communicator_t *comm)
{
    int status =
        comm->c_coll->coll_allgather(mine, (int) bytes_each, MPI_BYTE, all, (int) bytes_each,
                                     MPI_BYTE, comm, comm->c_coll->coll_allgather_module);
    return OMPI_SUCCESS == status ? MPI_SUCCESS : MPI_ERR_OTHER;
}

int newrma_allreduce(int *values, int count, MPI_Op op, ompi_communicator_t *comm)
{
    int status = comm->c_coll->coll_allreduce(MPI_IN_PLACE, values, count, MPI_INT, op, comm,
                                              comm->c_coll->coll_allreduce_module);
    return OMPI_SUCCESS == status ? MPI_SUCCESS : MPI_ERR_OTHER;
}
