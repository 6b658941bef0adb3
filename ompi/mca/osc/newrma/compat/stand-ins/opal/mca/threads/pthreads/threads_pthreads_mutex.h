/*
 * Stands in for a header that Open MPI 5 does not install. Windows, communicators and requests
 * embed these types, so they must be the ones that Open MPI was built with: plain pthreads.
 */
#ifndef NEWRMA_STAND_IN_THREADS_PTHREADS_MUTEX_H
#define NEWRMA_STAND_IN_THREADS_PTHREADS_MUTEX_H

#include <pthread.h>

#include "opal/class/opal_object.h"

typedef pthread_mutex_t opal_thread_internal_mutex_t;
typedef pthread_cond_t opal_thread_internal_cond_t;

#define OPAL_THREAD_INTERNAL_MUTEX_INITIALIZER PTHREAD_MUTEX_INITIALIZER
#define OPAL_THREAD_INTERNAL_COND_INITIALIZER PTHREAD_COND_INITIALIZER

/* Only what the installed headers call from inline code that newrma can reach. */
#define opal_thread_internal_mutex_lock pthread_mutex_lock
#define opal_thread_internal_mutex_unlock pthread_mutex_unlock
#define opal_thread_internal_mutex_trylock pthread_mutex_trylock
#define opal_thread_internal_mutex_destroy pthread_mutex_destroy
#define opal_thread_internal_cond_signal pthread_cond_signal
#define opal_thread_internal_cond_destroy pthread_cond_destroy
#define opal_thread_internal_cond_init(condition) pthread_cond_init(condition, NULL)
#define opal_thread_internal_mutex_init(mutex, recursive)                                          \
    __extension__({                                                                                \
        _Static_assert(!(recursive), "this stand-in has no recursive mutex");                      \
        pthread_mutex_init(mutex, NULL);                                                           \
    })

#endif
