/* Named cases, and the runner that takes each through its part of the matrix. */
#ifndef TEST_CASES_H
#define TEST_CASES_H

#include "variant.h"

enum {
    /* A job that lacks one of these does not list the case: another job runs it. */
    NEEDS_THREADS = 1 << 0,
    NEEDS_ONE_NODE = 1 << 1,
    NEEDS_NODES = 1 << 2,
    NEEDS_PROGRESS_THREAD = 1 << 3,
    NEEDS_OWN_JOB = 1 << 4, /* a fresh process or special settings: it runs only as SUITE/CASE */
    /* A job that lacks one of these reports the case as skipped. */
    NEEDS_NEWRMA = 1 << 5,
    NEEDS_HEAVY = 1 << 6, /* NEWRMA_TEST_HEAVY=1 */
};

typedef struct {
    const char *name;
    void (*body)(const variant_t *variant); /* runs on every rank */
    unsigned flavors;                       /* FLAVOR_ALLOCATE if left out */
    unsigned syncs;                         /* SYNC_OWN if left out */
    int min_ranks;
    unsigned needs;
} test_case_t;

typedef struct {
    const char *name;
    const test_case_t *cases;
    int case_count;
} test_suite_t;

#define TEST_SUITE(name, cases)                                                                    \
    {                                                                                              \
        name, cases, sizeof(cases) / sizeof((cases)[0])                                            \
    }

/* The whole of main: starts MPI, runs the cases that the arguments choose, and reports in TAP.
 * The list of suites ends with NULL. */
int test_main(int argc, char **argv, const test_suite_t *const suites[]);

#endif
