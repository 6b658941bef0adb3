/* Work that is still under way when an error strikes, or when the program ends. */
#include "suites.h"

enum { OPERATIONS = 20000 };

/* Returns the error of whichever call ends the access. */
static int end_access(window_t *window)
{
    if (SYNC_FENCE == window->sync) {
        return MPI_Win_fence(0, window->win);
    }
    if (SYNC_PSCW == window->sync) {
        int error = MPI_Win_complete(window->win);
        CHECK_ERROR(MPI_SUCCESS, MPI_Win_wait(window->win));
        return error;
    }
    int error = MPI_Win_unlock(window->next, window->win);
    MPI_Barrier(window->comm);
    return error;
}

/* Only the target can see that one put among many has no memory behind it. */
static void one_bad_address_in_a_flood(const variant_t *variant)
{
    window_t *window = words_open(variant, EXERCISE_WORDS);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    const word_t one = 1;
    int error = MPI_SUCCESS;
    epoch_begin(window, window->next);
    for (int i = 0; i < OPERATIONS; i++) {
        word_accumulate(window, window->next, 0, &one, MPI_SUM);
        if (OPERATIONS / 2 == i && 0 == window->rank % 2) {
            window->claim.allowed |= 1U << ROUTE_RING; /* no mapping holds that address */
            MPI_Aint beyond = window_at(window, window->next, EXERCISE_BYTES);
            error =
                MPI_Put(&one, 1, MPI_INT64_T, window->next, beyond, 1, MPI_INT64_T, window->win);
        }
    }
    int late_error = end_access(window);
    CHECK_ERROR(0 == window->rank % 2 ? MPI_ERR_RMA_RANGE : MPI_SUCCESS,
                MPI_SUCCESS == error ? late_error : error);
    CHECK_EQUAL(OPERATIONS, own_words(window)[0]);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_ARE_FATAL);
    exercise(window);
    window_close(window);
}

/* In both of these, the job's exit status tells how MPI_Finalize fared. */
static void finalize_with_transfers_pending(const variant_t *variant)
{
    enum { HALF = 2 * MIB };
    window_t *window = window_open(variant, 2 * HALF);
    counters_close(window->counters);
    static char sent[HALF];
    char *fetched = flavor_alloc(FLAVOR_CREATE_MALLOC, HALF);
    epoch_begin(window, window->next);
    operation_issue(
        window, (operation_t){CALL_PUT, window->next, 0, {HALF, MPI_BYTE}, .source = sent}, NULL);
    operation_issue(
        window, (operation_t){CALL_GET, window->next, HALF, {HALF, MPI_BYTE}, .result = fetched},
        NULL);
}

static void finalize_behind_a_lock(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    counters_close(window->counters);
    if (0 == window->rank) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
    }
    MPI_Barrier(window->comm);
    /* A remote lock is deferred, so these calls return although it is never granted. */
    if (ROUTE_AM == window_reach(window, 0).plain) {
        static const word_t one = 1;
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window->win);
        word_put(window, 0, 0, &one);
    }
    dawdle();
    MPI_Barrier(window->comm);
    CHECK_EQUAL(0, own_words(window)[0]);
}

static const test_case_t cases[] = {
    {"one-bad-address-in-a-flood", one_bad_address_in_a_flood, .flavors = FLAVORS_DYNAMIC,
     .syncs = SYNCS_ACTIVE | SYNC_EXCLUSIVE, .needs = NEEDS_NEWRMA},
    {"finalize-with-transfers-pending", finalize_with_transfers_pending, .flavors = FLAVORS_ALL,
     .syncs = SYNCS_ACTIVE | SYNC_EXCLUSIVE},
    {"finalize-behind-a-lock", finalize_behind_a_lock, .needs = NEEDS_NEWRMA | NEEDS_NODES},
};

const test_suite_t loose_ends_suite = TEST_SUITE("loose-ends", cases);
