/* Messages to the user. Their text is compiled in, as Open MPI 6 reads no help file of a plugin. */
#ifndef NEWRMA_COMPAT_REPORT_H
#define NEWRMA_COMPAT_REPORT_H

#include "base/compiler.h"

/* Prints a line to stderr. Safe from any thread. */
NEWRMA_COLD NEWRMA_PRINTF(1) void newrma_say(const char *format, ...);

/* Says the cause of an error where it is found, and evaluates to its MPI error class. */
#define NEWRMA_ERROR(class, ...) (newrma_say(__VA_ARGS__), (class))

/* Whether osc_base_verbose asks for explanations. */
bool newrma_is_verbose(void);

#endif
