/* Tests of the component's parts, with no MPI job. */
#ifndef TEST_UNIT_H
#define TEST_UNIT_H

#include "check.h"
#include "guard.h"

#include <stddef.h>
#include <stdint.h>

/* A list ends with an empty entry. */
typedef struct {
    const char *name;
    void (*run)(void);
} unit_test_t;

extern const unit_test_t kernel_tests[], layout_tests[], gate_tests[], lock_tests[], heap_tests[],
    region_tests[], inbox_tests[], record_tests[];

/* Each test sees the same numbers in every run. For the main thread only. */
uint64_t unit_random(void);
size_t unit_below(size_t bound);

/* Runs a function in so many threads at once, numbered from 0, and waits for them. */
void unit_in_threads(unsigned count, void (*run)(unsigned number));

#endif
