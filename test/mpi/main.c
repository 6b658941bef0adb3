#include "suites.h"

int main(int argc, char **argv)
{
    const test_suite_t *const suites[] = {
        /* These look at a process that has had no window yet. */
        &selection_suite,     &footprint_suite,  &memory_limit_suite,

        &creation_suite,      &addressing_suite, &transfers_suite,    &datatypes_suite,
        &reductions_suite,    &atomicity_suite,  &ordering_suite,     &completion_suite,
        &active_target_suite, &locks_suite,      &shared_suite,       &dynamic_suite,
        &alloc_mem_suite,     &hints_suite,      &errors_suite,       &progress_suite,
        &absent_target_suite, &backlog_suite,    &threads_suite,      &counters_suite,
        &diagnostics_suite,   &huge_suite,       &resources_suite,    NULL};
    return test_main(argc, argv, suites);
}
