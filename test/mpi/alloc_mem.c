/* Shareable memory behaves as ordinary memory does. That it is mapped, every other suite proves. */
#include "suites.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static void many_small_allocations(const variant_t *variant)
{
    enum { COUNT = 30000, MAX_WORDS = 9, MAX_BYTES_EACH = 512, MAX_NEW_MAPPINGS = 64 };
    word_t **blocks = guarded_alloc(COUNT * sizeof *blocks);
    usage_t before = process_usage();
    for (int i = 0; i < COUNT; i++) {
        int words = EXERCISE_WORDS + i % MAX_WORDS;
        MPI_Alloc_mem(words * (MPI_Aint) sizeof(word_t), MPI_INFO_NULL, &blocks[i]);
        for (int k = 0; k < words; k++) {
            blocks[i][k] = i;
        }
    }
    usage_t after = process_usage();
    long segment_bytes = after.segment_bytes - before.segment_bytes;
    CHECK(segment_bytes < COUNT * MAX_BYTES_EACH, "they took %ld bytes", segment_bytes);
    CHECK(after.mappings - before.mappings < MAX_NEW_MAPPINGS, "from %ld mappings to %ld",
          before.mappings, after.mappings);
    CHECK(after.descriptors - before.descriptors < MAX_NEW_MAPPINGS, "from %ld descriptors to %ld",
          before.descriptors, after.descriptors);

    int chosen = COUNT - 2;
    window_t *window =
        window_open_with(variant, (window_spec_t){EXERCISE_BYTES, .memory = blocks[chosen]});
    exercise(window);
    window_close(window);
    for (int i = 0; i < COUNT; i++) {
        for (int k = 0; chosen != i && k < EXERCISE_WORDS + i % MAX_WORDS; k++) {
            CHECK_EQUAL(i, blocks[i][k]);
        }
        MPI_Free_mem(blocks[i]);
    }
    guarded_free(blocks);
}

static void allocate_and_free(int count, size_t bytes)
{
    void **blocks = guarded_alloc(count * sizeof *blocks);
    for (int i = 0; i < count; i++) {
        MPI_Alloc_mem((MPI_Aint) bytes, MPI_INFO_NULL, &blocks[i]);
        memset(blocks[i], 1, bytes);
    }
    long held = process_usage().segment_bytes;
    for (int i = 0; i < count; i++) {
        MPI_Free_mem(blocks[i]);
    }
    long returned = held - process_usage().segment_bytes;
    CHECK(returned >= (long) (count * bytes / 2), "%d blocks of %zu bytes gave back %ld", count,
          bytes, returned);
    guarded_free(blocks);
}

static void freed_memory_is_returned(const variant_t *variant)
{
    (void) variant;
    allocate_and_free(1, 32 * MIB);
    allocate_and_free(100, 300000);
    allocate_and_free(30000, 1000);
}

static void forked_child_writes_its_own_copy(const variant_t *variant)
{
    enum { BYTES = 100000 };
    window_t *window = window_open(variant, BYTES);
    char *expected = pattern_alloc(BYTES, window->rank);
    memcpy(window->base, expected, BYTES);
    pid_t child = fork();
    REQUIRE(0 <= child);
    if (0 == child) {
        bool inherited = 0 == memcmp(expected, window->base, BYTES);
        memset(window->base, 0, BYTES);
        _exit(inherited ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    REQUIRE(child == waitpid(child, &status, 0));
    CHECK_EQUAL(0, status);
    CHECK_BYTES(expected, window->base, BYTES);
    exercise(window);
    guarded_free(expected);
    window_close(window);
}

/* The second window lies in the middle of the first, and is mapped like it. */
static void memory_of_another_window(const variant_t *variant)
{
    const variant_t owners[] = {{FLAVOR_ALLOCATE, SYNC_FENCE, variant->comm},
                                {FLAVOR_SHARED, SYNC_FENCE, job.host}};
    for (int i = 0; i < COUNT_OF(owners); i++) {
        window_t *owner = window_open(&owners[i], 3 * EXERCISE_BYTES);
        window_t *window =
            window_open_with(variant, (window_spec_t){EXERCISE_BYTES, .memory = (char *) owner->base
                                                                                + EXERCISE_BYTES});
        exercise(window);
        window_close(window);
        exercise(owner);
        window_close(owner);
    }
}

static const test_case_t cases[] = {
    {"many-small-allocations", many_small_allocations, .flavors = FLAVORS_ALLOC_MEM,
     .syncs = SYNC_FENCE},
    {"freed-memory-is-returned", freed_memory_is_returned, .needs = NEEDS_NEWRMA},
    {"forked-child-writes-its-own-copy", forked_child_writes_its_own_copy,
     .flavors = FLAVORS_ALLOC_MEM | FLAVOR_ALLOCATE, .syncs = SYNC_EXCLUSIVE,
     .needs = NEEDS_NEWRMA},
    {"memory-of-another-window", memory_of_another_window, .flavors = FLAVORS_ALLOC_MEM,
     .syncs = SYNC_FENCE | SYNC_LOCK_ALL},
};

const test_suite_t alloc_mem_suite = TEST_SUITE("alloc-mem", cases);
