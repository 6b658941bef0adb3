/* Contiguous data of every size at which a copy loop or a protocol might change. */
#include "suites.h"
#include "trials.h"

enum { KIB = 1024, MIB = 1024 * KIB };

static void add_each_call(trials_t *trials, const variant_t *variant, int bytes)
{
    for (call_t call = 0; call < CALL_COUNT; call++) {
        trials_add(trials, variant,
                   (trial_t){call, .element = MPI_BYTE, .elements = bytes, .skew = bytes % 5});
    }
}

static void each_call(const variant_t *variant)
{
    const int counts[] = {1, 2, 7, 70};
    const MPI_Op ops[] = {NULL, MPI_SUM, MPI_NO_OP};
    trials_t trials = {0};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        for (call_t call = 0; call < CALL_COUNT; call++) {
            for (int k = 0; k < COUNT_OF(ops); k++) {
                trials_add(&trials, variant,
                           (trial_t){call, ops[k], MPI_UINT32_T, .elements = counts[i]});
            }
        }
    }
    trials_run(&trials, variant);
}

static void every_small_size(const variant_t *variant)
{
    trials_t trials = {0};
    for (int bytes = 1; bytes <= 130; bytes++) {
        add_each_call(&trials, variant, bytes);
    }
    trials_run(&trials, variant);
}

static void round_powers_of_two(const variant_t *variant)
{
    trials_t trials = {0};
    for (int bytes = 256; bytes <= 128 * KIB; bytes *= 2) {
        /* A header of some tens of bytes moves a threshold to below the power. */
        const int sizes[] = {bytes - 48, bytes - 1, bytes, bytes + 1};
        for (int i = 0; i < COUNT_OF(sizes); i++) {
            add_each_call(&trials, variant, sizes[i]);
        }
    }
    trials_run(&trials, variant);
}

static void megabytes(const variant_t *variant)
{
    trials_t trials = {0};
    add_each_call(&trials, variant, MIB + 3);
    trials_run(&trials, variant);
}

static void beyond_the_buffer_limit(const variant_t *variant)
{
    trials_t trials = {0};
    trials_add(&trials, variant,
               (trial_t){CALL_GET_ACCUMULATE, .element = MPI_BYTE, .elements = 17 * MIB});
    trials_run(&trials, variant);
}

static const test_case_t cases[] = {
    {"each-call", each_call, .flavors = FLAVORS_ALL, .syncs = SYNCS_ALL},
    {"every-small-size", every_small_size, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE},
    {"round-powers-of-two", round_powers_of_two, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_PSCW | SYNC_EXCLUSIVE},
    {"megabytes", megabytes, .flavors = FLAVOR_ALLOCATE | FLAVORS_MALLOC,
     .syncs = SYNC_FENCE | SYNC_SHARED},
    {"beyond-the-buffer-limit", beyond_the_buffer_limit, .flavors = FLAVOR_CREATE_MALLOC,
     .syncs = SYNC_LOCK_ALL},
};

const test_suite_t transfers_suite = TEST_SUITE("transfers", cases);
