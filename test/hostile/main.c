#include "support.h"

extern const test_suite_t races_suite, registration_suite, verbs_suite;

int main(int argc, char **argv)
{
    const test_suite_t *const suites[] = {&races_suite, &registration_suite, &verbs_suite, NULL};
    return test_main(argc, argv, suites);
}
