/* Device memory is refused and never touched. A stand-in takes the place of Open MPI's accelerator:
 * its device memory is one page that faults on any access. */
#include "ompi_config.h"

#include "support.h"

#include <stdio.h>
#include <stdlib.h>

#if OMPI_MAJOR_VERSION >= 5

#include "opal/mca/accelerator/accelerator.h"
#include "opal/mca/accelerator/base/base.h"

#include <string.h>
#include <sys/mman.h>

enum { DEVICE_BYTES = 4096 };

static char *device;

static int is_on_device(const void *address, int *device_id, uint64_t *flags)
{
    *device_id = 0;
    *flags = 0;
    return NULL != device && (uintptr_t) address - (uintptr_t) device < DEVICE_BYTES;
}

static void name_accelerator(const char *name)
{
    mca_base_component_t *component = &opal_accelerator_base_selected_component.base_version;
    snprintf(component->mca_component_name, sizeof component->mca_component_name, "%s", name);
}

static void install_stand_in(void)
{
    device = mmap(NULL, DEVICE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(MAP_FAILED != device);
    opal_accelerator.check_addr = is_on_device;
    name_accelerator("stand-in");
}

/* Otherwise MPI_Finalize would tear down device state that was never set up. */
static void remove_stand_in(void)
{
    name_accelerator("null");
    munmap(device, DEVICE_BYTES);
    device = NULL;
}

static void check_refusal(int expected_class, int code, bool explains)
{
    const char *said = capture_end();
    CHECK_ERROR(expected_class, code);
    CHECK(!explains || NULL != strstr(said, "device memory"), "the message is \"%s\"", said);
}

static void check_operation_refused(window_t *window, operation_t operation)
{
    capture_begin();
    check_refusal(MPI_ERR_BUFFER, operation_issue(window, operation, NULL), true);
}

static void check_each_buffer(window_t *window, call_t call, layout_t layout)
{
    word_t host[2 * EXERCISE_WORDS] = {0};
    const operation_t on_host = {.call = call,
                                 .target = window->next,
                                 .layout = {1, MPI_INT64_T},
                                 .source = host,
                                 .result = &host[EXERCISE_WORDS],
                                 .compare = host,
                                 .source_layout = layout,
                                 .result_layout = layout};
    check_context("%s", call_traits[call].name);
    operation_t operation = on_host;
    operation.source = device;
    if (call_traits[call].writes) {
        check_operation_refused(window, operation);
    }
    operation = on_host;
    operation.result = device;
    if (call_traits[call].fetches) {
        check_operation_refused(window, operation);
    }
    operation = on_host;
    operation.compare = device;
    if (CALL_COMPARE_AND_SWAP == call) {
        check_operation_refused(window, operation);
    }
}

static void buffers(const variant_t *variant)
{
    install_stand_in();
    window_t *window = window_open(variant, EXERCISE_BYTES);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    MPI_Datatype shifted;
    MPI_Type_create_indexed_block(1, 1, (int[]){1}, MPI_INT64_T, &shifted);
    MPI_Type_commit(&shifted);
    /* After this the calls would take their shortest path. */
    exercise(window);
    epoch_begin(window, window->next);
    for (call_t call = 0; call < CALL_COUNT; call++) {
        check_each_buffer(window, call, (layout_t){1, MPI_INT64_T});
        if (!call_traits[call].single) {
            check_each_buffer(window, call, (layout_t){1, shifted});
        }
    }
    epoch_end(window);
    MPI_Type_free(&shifted);
    window_close(window);
    remove_stand_in();
}

/* Only rank 0 has device memory, and every rank must fail. */
static void created_window(const variant_t *variant)
{
    install_stand_in();
    MPI_Comm comm;
    MPI_Comm_dup(variant->comm, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    bool has_device = 0 == variant_rank(variant);
    word_t host;
    MPI_Win win;
    capture_begin();
    int code = MPI_Win_create(has_device ? (void *) device : &host, sizeof host, 1, MPI_INFO_NULL,
                              comm, &win);
    check_refusal(MPI_ERR_WIN, code, has_device);
    MPI_Comm_free(&comm);
    exercise_new_window(variant);
    remove_stand_in();
}

static void attached_memory(const variant_t *variant)
{
    install_stand_in();
    window_t *window = window_open(variant, EXERCISE_BYTES);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    capture_begin();
    check_refusal(MPI_ERR_RMA_ATTACH, MPI_Win_attach(window->win, device, DEVICE_BYTES), true);
    exercise(window);
    window_close(window);
    remove_stand_in();
}

static const test_case_t cases[] = {
    {"created-window", created_window, .syncs = SYNC_FENCE},
    {"attached-memory", attached_memory, .flavors = FLAVOR_DYNAMIC_MALLOC, .syncs = SYNC_FENCE},
    {"buffers", buffers, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_FENCE},
};

int main(int argc, char **argv)
{
    static const test_suite_t suite = TEST_SUITE("devices", cases);
    return test_main(argc, argv, (const test_suite_t *const[]){&suite, NULL});
}

#else

int main(void)
{
    puts("Bail out! This Open MPI has no accelerator framework.");
    return EXIT_FAILURE;
}

#endif
