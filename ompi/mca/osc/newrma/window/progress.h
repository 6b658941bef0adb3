/* How application threads drive progress: from opal_progress, while they wait, and in passing. */
#ifndef NEWRMA_WINDOW_PROGRESS_H
#define NEWRMA_WINDOW_PROGRESS_H

#include "compat/ompi.h"
#include "link/engine.h"
#include "window/thread.h"

/* The opal_progress callback. */
int newrma_progress(void);

/* The same, but it waits for the engine if another thread has it. */
int newrma_progress_surely(void);

/* One turn of any wait. `*turns` starts at 0. It keeps all of MPI moving, and comes to yield. */
void newrma_wait_turn(unsigned *turns);

/* The same with the engine lock held, which it may release for a while. */
void newrma_wait_turn_locked(unsigned *turns);

/* Programs poll with flushes and syncs, so these make progress when their credit is spent. */
#define NEWRMA_POLL_CREDIT 512

/* These two return MPI_SUCCESS, so that a call can end with them and keep no stack frame. */
int newrma_progress_in_passing(void);

NEWRMA_INLINE int newrma_spend_credit(int cost)
{
    newrma_thread_t *thread = newrma_this_thread;
    if (NEWRMA_UNLIKELY(NULL == thread || (thread->credit -= cost) < 0)) {
        return newrma_progress_in_passing();
    }
    return MPI_SUCCESS;
}

#endif
