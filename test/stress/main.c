#include "suites.h"

int main(int argc, char **argv)
{
    const test_suite_t *const suites[] = {&costs_suite, &scale_suite,      &shortage_suite,
                                          &loss_suite,  &loose_ends_suite, NULL};
    return test_main(argc, argv, suites);
}
