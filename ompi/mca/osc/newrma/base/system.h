/* Memory, time and randomness from the operating system. Safe from any thread. */
#ifndef NEWRMA_BASE_SYSTEM_H
#define NEWRMA_BASE_SYSTEM_H

#include "base/compiler.h"

#include <signal.h>

#define NEWRMA_MICROSECOND ((uint64_t) 1000)
#define NEWRMA_MILLISECOND (1000 * NEWRMA_MICROSECOND)
#define NEWRMA_SECOND (1000 * NEWRMA_MILLISECOND)

/* Ends the process. Only for faults that no MPI call is there to report. */
NEWRMA_COLD NEWRMA_PRINTF(1) _Noreturn void newrma_abort(const char *format, ...);

/* Passes a small allocation through, or aborts: a message handler has no way to refuse one. */
__attribute__((returns_nonnull)) void *newrma_allocated(void *memory);

/* Blocks all signals in this thread, so that threads which it starts take none of the
 * application's. */
sigset_t newrma_block_signals(void);
void newrma_restore_signals(const sigset_t *previous);

/* Nanoseconds on the monotonic clock. */
uint64_t newrma_now(void);

/* A name that no other call, in any process, returns (up to a 64-bit coincidence). */
uint64_t newrma_unique(void);

#endif
