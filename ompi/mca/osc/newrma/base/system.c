#include "base/system.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

void newrma_abort(const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    (void) vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    (void) fprintf(stderr, "osc/newrma: %s\n", cause);
    abort();
}

void *newrma_allocated(void *memory)
{
    if (NULL == memory) {
        newrma_abort("out of memory");
    }
    return memory;
}

sigset_t newrma_block_signals(void)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    return previous;
}

void newrma_restore_signals(const sigset_t *previous)
{
    pthread_sigmask(SIG_SETMASK, previous, NULL);
}

uint64_t newrma_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t) now.tv_sec * NEWRMA_SECOND + (uint64_t) now.tv_nsec;
}

static _Atomic uint64_t next_unique;

static void seed_unique(void)
{
    uint64_t seed;
    if (0 != getentropy(&seed, sizeof seed)) {
        newrma_abort("getentropy: %s", strerror(errno));
    }
    next_unique = seed;
}

uint64_t newrma_unique(void)
{
    static pthread_once_t seeded = PTHREAD_ONCE_INIT;
    pthread_once(&seeded, seed_unique);
    return newrma_scramble(next_unique++);
}
