/* The component's MPI_T variables, named without their prefix osc_newrma_. */
#ifndef TEST_VARIABLES_H
#define TEST_VARIABLES_H

#include <mpi.h>
#include <stdbool.h>

/* A window's performance variables. MPI_T counts from the moment they are opened. */
typedef struct counters counters_t;

/* NULL means that newrma does not serve the window. Close them before freeing it. */
counters_t *counters_open(MPI_Win win);
void counters_close(counters_t *counters);

/* Fails the case if there are no counters, or none of this name. */
unsigned long long counters_read(const counters_t *counters, const char *name);

/* The value of an integer or boolean parameter. */
long long parameter_read(const char *name);

/* Whether an enumerated parameter has the given value. */
bool parameter_is(const char *name, const char *value);

#endif
