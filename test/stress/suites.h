/* Every suite of the program "stress", each defined in the file of its name. */
#ifndef STRESS_SUITES_H
#define STRESS_SUITES_H

#include "support.h"

extern const test_suite_t costs_suite, loose_ends_suite, loss_suite, scale_suite, shortage_suite;

enum { KIB = 1024, MIB = 1024 * KIB };

#endif
