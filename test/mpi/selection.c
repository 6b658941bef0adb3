/* Installing the component changes no job that works without it. These jobs load other
 * components beside it. */
#include "suites.h"

static void check_served(const variant_t *variant, bool by_newrma)
{
    window_t *window = words_open(variant, EXERCISE_WORDS);
    CHECK_EQUAL(by_newrma, NULL != window->counters);
    exercise(window);
    window_close(window);
}

static bool alloc_mem_is_shareable(void)
{
    void *memory;
    MPI_Alloc_mem(1 << 20, MPI_INFO_NULL, &memory);
    bool shareable = process_maps_at(memory, "memfd:");
    MPI_Free_mem(memory);
    return shareable;
}

static void stays_out_by_default(const variant_t *variant)
{
    CHECK(0 <= parameter_read("priority"), "newrma must be a candidate");
    thread_list_t threads = process_threads_since(NULL);
    check_served(variant, false);
    CHECK(!alloc_mem_is_shareable(), "MPI_Alloc_mem was taken over");
    CHECK(!process_maps("newrma_ucx"), "UCX was loaded");
    CHECK_EQUAL(0, process_threads_since(&threads).count);
}

static void wins_by_priority(const variant_t *variant)
{
    check_served(variant, true);
    CHECK(alloc_mem_is_shareable(), "MPI_Alloc_mem gave private memory");
}

/* The other component is osc/sm, which has no windows on the program's own memory. */
static void serves_what_others_decline(const variant_t *variant)
{
    check_served(variant, variant->flavor & FLAVORS_MALLOC);
}

static const test_case_t cases[] = {
    {"stays-out-by-default", stays_out_by_default, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE,
     .needs = NEEDS_OWN_JOB},
    {"wins-by-priority", wins_by_priority, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE,
     .needs = NEEDS_OWN_JOB},
    {"serves-what-others-decline", serves_what_others_decline,
     .flavors = FLAVORS_MALLOC | FLAVOR_ALLOCATE | FLAVOR_SHARED, .syncs = SYNC_FENCE,
     .needs = NEEDS_OWN_JOB},
};

const test_suite_t selection_suite = TEST_SUITE("selection", cases);
