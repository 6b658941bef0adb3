/* Stands in for a header that Open MPI 5 does not install: thread-specific data on pthreads. */
#ifndef NEWRMA_STAND_IN_THREADS_PTHREADS_TSD_H
#define NEWRMA_STAND_IN_THREADS_PTHREADS_TSD_H

#include <pthread.h>

typedef pthread_key_t opal_tsd_key_t;

#define opal_tsd_get(key, value) ((void) (*(value) = pthread_getspecific(key)))

#endif
