/* What happens past osc_newrma_shared_memory_limit, which the job must set. */
#include "suites.h"

#include <string.h>

static size_t too_much(void)
{
    long long limit = parameter_read("shared_memory_limit");
    REQUIRE(0 < limit);
    return 2 * limit;
}

/* Rank 0's memory comes to be private, and is reached by the ring. Later windows are mapped. */
static void private_memory_serves(const variant_t *variant)
{
    size_t bytes = 0 == variant_rank(variant) ? too_much() : EXERCISE_BYTES;
    window_t *window = window_open(variant, bytes);
    window->peers[0].private_memory = true;
    exercise(window);
    window_close(window);
    exercise_new_window(variant);
}

static void shared_window_fails_everywhere(const variant_t *variant)
{
    MPI_Aint bytes = 0 == variant_rank(variant) ? (MPI_Aint) too_much() : 8;
    variant_t lenient = variant_split(variant, 0, 0);
    MPI_Comm_set_errhandler(lenient.comm, MPI_ERRORS_RETURN);
    void *base;
    MPI_Win win;
    capture_begin();
    int code = MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, lenient.comm, &base, &win);
    int explained = NULL != strstr(capture_end(), "shared_memory_limit");
    CHECK_ERROR(MPI_ERR_NO_MEM, code);
    MPI_Allreduce(MPI_IN_PLACE, &explained, 1, MPI_INT, MPI_LOR, lenient.comm);
    CHECK(explained, "no rank named the limit");
    exercise_new_window(&lenient);
    MPI_Comm_free(&lenient.comm);
}

/* Together they are far past the limit, which counts only what is held. */
static void freed_memory_counts_no_more(const variant_t *variant)
{
    for (int round = 0; round < 8; round++) {
        window_t *window = window_open(variant, too_much() / 8);
        exercise(window);
        window_close(window);
    }
}

enum { NEEDS_LIMIT = NEEDS_OWN_JOB | NEEDS_NEWRMA };

static const test_case_t cases[] = {
    {"private-memory-serves", private_memory_serves, .flavors = FLAVOR_ALLOCATE | FLAVORS_ALLOC_MEM,
     .syncs = SYNC_FENCE, .needs = NEEDS_LIMIT},
    {"shared-window-fails-everywhere", shared_window_fails_everywhere, .flavors = FLAVOR_SHARED,
     .syncs = SYNC_FENCE, .needs = NEEDS_LIMIT},
    {"freed-memory-counts-no-more", freed_memory_counts_no_more,
     .flavors = FLAVOR_ALLOCATE | FLAVORS_ALLOC_MEM, .syncs = SYNC_FENCE, .needs = NEEDS_LIMIT},
};

const test_suite_t memory_limit_suite = TEST_SUITE("memory-limit", cases);
