#include "window.h"

#include <stdlib.h>
#include <string.h>

struct flavor {
    const char *name;
    int (*create)(window_t *window, MPI_Aint bytes);
    enum { FROM_WINDOW, FROM_MALLOC, FROM_ALLOC_MEM } memory;
};

static int create_allocated(window_t *window, MPI_Aint bytes)
{
    return MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window->base, &window->win);
}

static int create_shared(window_t *window, MPI_Aint bytes)
{
    return MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window->base,
                                   &window->win);
}

static int create_on_memory(window_t *window, MPI_Aint bytes)
{
    return MPI_Win_create(window->base, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window->win);
}

static int create_dynamic(window_t *window, MPI_Aint bytes)
{
    int status = MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window->win);
    if (MPI_SUCCESS == status) {
        MPI_Aint start = 0;
        MPI_Win_attach(window->win, window->base, bytes);
        MPI_Get_address(window->base, &start);
        window->starts = calloc((size_t) job_size, sizeof(MPI_Aint));
        MPI_Allgather(&start, 1, MPI_AINT, window->starts, 1, MPI_AINT, MPI_COMM_WORLD);
    }
    return status;
}

static const flavor_t flavors[] = {
    {"allocate", create_allocated, FROM_WINDOW},
    {"shared", create_shared, FROM_WINDOW},
    {"create", create_on_memory, FROM_MALLOC},
    {"create_alloc_mem", create_on_memory, FROM_ALLOC_MEM},
    {"dynamic", create_dynamic, FROM_MALLOC},
    {"dynamic_alloc_mem", create_dynamic, FROM_ALLOC_MEM},
};

const flavor_t *flavor_find(const char *name)
{
    for (size_t i = 0; i < LENGTH(flavors); i++) {
        if (0 == strcmp(name, flavors[i].name)) {
            return &flavors[i];
        }
    }
    job_fail("'%s' is no flavor: use allocate, shared, create, create_alloc_mem, dynamic or "
             "dynamic_alloc_mem",
             name);
}

void *flavor_allocate(const flavor_t *flavor, size_t bytes)
{
    void *memory = NULL;
    if (FROM_MALLOC == flavor->memory) {
        memory = job_allocate(bytes);
    } else if (FROM_ALLOC_MEM == flavor->memory) {
        MPI_Alloc_mem((MPI_Aint) bytes, MPI_INFO_NULL, &memory);
    }
    return memory;
}

void flavor_release(const flavor_t *flavor, void *memory)
{
    if (FROM_MALLOC == flavor->memory) {
        free(memory);
    } else if (FROM_ALLOC_MEM == flavor->memory) {
        MPI_Free_mem(memory);
    }
}

bool window_open(window_t *window, const flavor_t *flavor, size_t bytes)
{
    *window = (window_t){.flavor = flavor, .base = flavor_allocate(flavor, bytes)};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int status = flavor->create(window, (MPI_Aint) bytes);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    if (MPI_SUCCESS != status) {
        flavor_release(flavor, window->base);
    }
    return MPI_SUCCESS == status;
}

void window_close(window_t *window)
{
    if (NULL != window->starts) {
        MPI_Win_detach(window->win, window->base);
        free(window->starts);
    }
    MPI_Win_free(&window->win);
    flavor_release(window->flavor, window->base);
}

void window_begin_local(const window_t *window)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, job_rank, 0, window->win);
}

void window_end_local(const window_t *window)
{
    MPI_Win_unlock(job_rank, window->win);
    MPI_Barrier(MPI_COMM_WORLD);
}

bool window_open_zeroed(window_t *window, const char *flavor, size_t bytes)
{
    if (!window_open(window, flavor_find(flavor), bytes)) {
        return false;
    }
    window_begin_local(window);
    memset(window->base, 0, bytes);
    window_end_local(window);
    return true;
}
