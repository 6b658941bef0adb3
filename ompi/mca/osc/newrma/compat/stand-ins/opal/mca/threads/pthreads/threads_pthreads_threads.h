/* Stands in for a header that Open MPI 5 does not install. Its wait loops call this function. */
#ifndef NEWRMA_STAND_IN_THREADS_PTHREADS_THREADS_H
#define NEWRMA_STAND_IN_THREADS_PTHREADS_THREADS_H

#include <pthread.h>
#include <sched.h>

static inline void opal_thread_yield(void)
{
    sched_yield();
}

#endif
