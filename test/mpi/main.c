#include "support.h"

extern const test_suite_t transfers_suite;

int main(int argc, char **argv)
{
    const test_suite_t *const suites[] = {&transfers_suite, NULL};
    return test_main(argc, argv, suites);
}
