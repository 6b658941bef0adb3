/* Windows give back what they take, and MPI_Finalize copes with those that were never freed. */
#include "suites.h"

static void cycle(const variant_t *variant, int count)
{
    const word_t source[] = {1, 2};
    for (int round = 0; round < count; round++) {
        window_t *window = words_open(variant, 3);
        operation_t put = {CALL_PUT,     window->next, 0,
                           {.count = 1}, source,       .source_layout = {2, MPI_INT64_T}};
        MPI_Type_vector(2, 1, 2, MPI_INT64_T, &put.layout.type);
        MPI_Type_commit(&put.layout.type);
        epoch_begin(window, window->next);
        operation_issue(window, put, NULL);
        MPI_Type_free(&put.layout.type);
        epoch_end(window);
        CHECK_EQUAL(2, own_words(window)[2]);
        window_close(window);
    }
}

/* Pools may grow in any one spell, as traffic happens to bunch. A leak grows in all of them. */
static void cycles_leak_nothing(const variant_t *variant)
{
    enum { SPELLS = 8, CYCLES = 20, MAX_HEAP_BYTES_A_CYCLE = 32 };
    usage_t before = process_usage();
    int flat = 0;
    for (int spell = 0, all_flat = 0; !all_flat && spell < SPELLS; spell++) {
        cycle(variant, CYCLES);
        usage_t after = process_usage();
        check_context(
            "the last spell: %+ld descriptors, %+ld mappings, %+ld segment bytes, %+ld heap bytes",
            after.descriptors - before.descriptors, after.mappings - before.mappings,
            after.segment_bytes - before.segment_bytes, after.heap_bytes - before.heap_bytes);
        flat |= after.descriptors <= before.descriptors && after.mappings <= before.mappings
                && after.segment_bytes <= before.segment_bytes
                && after.heap_bytes < before.heap_bytes + CYCLES * MAX_HEAP_BYTES_A_CYCLE;
        before = after;
        MPI_Allreduce(&flat, &all_flat, 1, MPI_INT, MPI_LAND, variant->comm);
    }
    CHECK(flat, "the process grew in every spell");
}

static void live_windows_hold_no_descriptors(const variant_t *variant)
{
    enum { COUNT = 60 };
    window_t *windows[COUNT];
    exercise_new_window(variant);
    long before = process_usage().descriptors;
    for (int i = 0; i < COUNT; i++) {
        windows[i] = words_open(variant, EXERCISE_WORDS);
    }
    long added = process_usage().descriptors - before;
    CHECK(added < COUNT / 4, "%d windows took %ld descriptors", COUNT, added);
    for (int turn = 0; turn < COUNT; turn++) {
        window_t *window = windows[turn * 7 % COUNT];
        exercise(window);
        window_close(window);
    }
}

/* The job's exit status tells how MPI_Finalize fared. */
static void left_for_finalize(const variant_t *variant)
{
    window_t *window = words_open(variant, EXERCISE_WORDS);
    exercise(window);
    route_claim_check(&window->claim, window->counters);
    counters_close(window->counters);
    epoch_begin(window, window->next);
}

static const test_case_t cases[] = {
    {"cycles-leak-nothing", cycles_leak_nothing, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE},
    {"live-windows-hold-no-descriptors", live_windows_hold_no_descriptors,
     .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_FENCE},
    {"left-for-finalize", left_for_finalize, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_FENCE | SYNC_EXCLUSIVE | SYNC_LOCK_ALL},
};

const test_suite_t resources_suite = TEST_SUITE("resources", cases);
