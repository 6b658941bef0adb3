/* Busy waiting for a holder that is running our code, in this process or in another. */
#ifndef NEWRMA_BASE_SPIN_H
#define NEWRMA_BASE_SPIN_H

#include "base/compiler.h"

#include <sched.h>

#define NEWRMA_SPINS_BEFORE_YIELD 64

/* Between looks at a word that another core will write. Looking less often sees it sooner. */
NEWRMA_INLINE void newrma_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* One turn of a wait. It comes to yield, since the holder may need this very core. */
NEWRMA_INLINE void newrma_spin(unsigned *turns)
{
    if (++*turns > NEWRMA_SPINS_BEFORE_YIELD) {
        sched_yield();
    } else {
        newrma_pause();
    }
}

NEWRMA_INLINE void newrma_prefetch_to_write(const void *address)
{
#if defined(__x86_64__)
    /* The builtin would prefetch to read, unless the build is for newer CPUs only. */
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
#endif
}

/* Whether a thread that has seen another's store has thereby seen all its earlier ones, and loads
 * keep their order. Then a fence is needed only after a thread's own plain stores. */
#if defined(__x86_64__)
#define NEWRMA_STORES_ARE_ORDERED true
#else
#define NEWRMA_STORES_ARE_ORDERED false
#endif

/* Orders all earlier loads and stores before all later ones. */
NEWRMA_INLINE void newrma_full_fence(void)
{
#if defined(__x86_64__)
    /* Below the stack pointer, so that the return address does not wait for it. */
    __asm__ volatile("lock addl $0, -4(%%rsp)" ::: "memory", "cc");
#else
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

#endif
