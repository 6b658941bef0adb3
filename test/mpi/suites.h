/* Every suite of the MPI tests, each defined in the file of its name. */
#ifndef TEST_SUITES_H
#define TEST_SUITES_H

#include "support.h"

extern const test_suite_t absent_target_suite, active_target_suite, addressing_suite,
    alloc_mem_suite, atomicity_suite, backlog_suite, completion_suite, counters_suite,
    creation_suite, datatypes_suite, diagnostics_suite, dynamic_suite, errors_suite,
    footprint_suite, hints_suite, huge_suite, locks_suite, memory_limit_suite, ordering_suite,
    progress_suite, reductions_suite, resources_suite, selection_suite, shared_suite, threads_suite,
    transfers_suite;

#endif
