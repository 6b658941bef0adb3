#include "window/process.h"

#include "base/system.h"
#include "compat/report.h"
#include "link/helper.h"
#include "window/progress.h"
#include "window/settings.h"

#include "opal/mca/memory/base/base.h"
#include "opal/memoryhooks/memory.h"
#include "opal/util/proc.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Rings for processes of other jobs, such as spawned ones. They cost address space only. */
#define SPARE_RINGS 28

newrma_settings_t newrma_settings;

static void *processes; /* a tsearch tree by name */
static bool serving;
static const newrma_ucx_t *hooked_ucx; /* the one that hears of released memory */
static uint64_t node;

static void mix_into_node(const char *text)
{
    for (; '\0' != *text; text++) {
        node = newrma_scramble(node + (unsigned char) *text);
    }
}

/* Containers of one machine may share a host name, and so may different machines. */
static void identify_node(void)
{
    struct stat pid_space = {0};
    (void) stat("/proc/self/ns/pid", &pid_space);
    node = newrma_scramble(pid_space.st_ino) + geteuid();
    mix_into_node(opal_process_info.nodename);
    char boot[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (NULL != file) {
        mix_into_node(NULL == fgets(boot, sizeof boot, file) ? "" : boot);
        (void) fclose(file);
    }
}

uint64_t newrma_process_node(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, identify_node);
    return node;
}

static int compare_names(const void *left, const void *right)
{
    const newrma_process_t *a = left;
    const newrma_process_t *b = right;
    return (a->name > b->name) - (a->name < b->name);
}

newrma_process_t *newrma_process(ompi_group_t *group, int rank)
{
    opal_process_name_t name = ompi_group_get_proc_name(group, rank);
    newrma_process_t probe = {.name = (uint64_t) name.jobid << 32 | name.vpid};
    newrma_process_t **entry = newrma_allocated(tsearch(&probe, &processes, compare_names));
    if (&probe == *entry) {
        *entry = memcpy(newrma_allocated(malloc(sizeof probe)), &probe, sizeof probe);
    }
    return *entry;
}

bool newrma_process_open_inbox(newrma_place_t *inbox)
{
    unsigned senders = (unsigned) opal_process_info.num_local_peers + SPARE_RINGS;
    if (NULL == newrma_engine.own.inbox && !newrma_inbox_create(&newrma_engine.own, senders)) {
        return NEWRMA_ERROR(false, "cannot create this process's inbox: %s", strerror(errno));
    }
    *inbox = 0 == newrma_engine.own.inbox->ring_count
                 ? (newrma_place_t){0}
                 : newrma_arena_place(newrma_engine.own.inbox, sizeof(newrma_inbox_t));
    return true;
}

static void on_memory_release(void *start, size_t size, void *unused, bool from_allocator)
{
    (void) unused, (void) from_allocator;
    hooked_ucx->forget(start, size);
}

/* pml/ucx makes UCX rely on Open MPI's hooks for good, but forwards them only while it is open. */
static bool forward_memory_releases(const newrma_ucx_t *ucx)
{
    if (NULL == hooked_ucx
        && OPAL_SUCCESS == mca_base_framework_open(&opal_memory_base_framework, 0)) {
        hooked_ucx = ucx;
        opal_mem_hooks_register_release(on_memory_release, NULL);
    }
    int needed = OPAL_MEMORY_FREE_SUPPORT | OPAL_MEMORY_MUNMAP_SUPPORT;
    return NULL != hooked_ucx && needed == (opal_mem_hooks_support_level() & needed);
}

bool newrma_process_open_ucx(void)
{
    if (NULL != newrma_engine.ucx) {
        return true;
    }
    const newrma_ucx_t *ucx = NULL;
    const char *failure = newrma_engine_load_ucx(&ucx);
    if (NULL == failure) {
        failure = newrma_engine_open_ucx(ucx, forward_memory_releases(ucx));
    }
    return NULL == failure
           || NEWRMA_ERROR(false, "cannot start UCX, which ranks on other nodes need: %s", failure);
}

bool newrma_process_start_serving(void)
{
    if (!serving) {
        opal_progress_register(newrma_progress);
        serving = true;
    }
    int error = newrma_settings.progress_thread ? newrma_helper_start() : 0;
    return 0 == error
           || NEWRMA_ERROR(false,
                           "cannot start the progress thread: %s (osc_newrma_progress_thread=0 "
                           "does without it)",
                           strerror(error));
}

static void disconnect(const void *entry, VISIT visit, int depth)
{
    (void) depth;
    const newrma_process_t *process = *(newrma_process_t *const *) entry;
    newrma_endpoint_t *endpoints[] = {process->ring, process->ucx};
    for (size_t i = 0; i < NEWRMA_COUNT_OF(endpoints); i++) {
        if (NULL != endpoints[i] && (postorder == visit || leaf == visit)) {
            newrma_endpoint_close(endpoints[i]);
        }
    }
}

void newrma_processes_disconnect(void)
{
    twalk(processes, disconnect);
}

static void destroy_process(void *entry)
{
    newrma_process_t *process = entry;
    free(process->ring);
    free(process->ucx);
    free(process);
}

void newrma_process_finalize(void)
{
    newrma_helper_stop();
    if (serving) {
        opal_progress_unregister(newrma_progress);
        serving = false;
    }
    newrma_engine_lock();
    newrma_processes_disconnect();
    tdestroy(processes, destroy_process);
    processes = NULL;
    if (NULL != newrma_engine.ucx) {
        newrma_engine.ucx->close();
        newrma_engine.ucx = NULL;
    }
    if (NULL != hooked_ucx) {
        opal_mem_hooks_unregister_release(on_memory_release);
        mca_base_framework_close(&opal_memory_base_framework);
        hooked_ucx = NULL;
    }
    if (NULL != newrma_engine.own.inbox) {
        newrma_inbox_destroy(&newrma_engine.own);
    }
    newrma_messages_trim();
    newrma_arena_unmap_others();
    newrma_engine_unlock();
}
