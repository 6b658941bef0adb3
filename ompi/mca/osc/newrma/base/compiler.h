/* Compiler attributes and the small arithmetic that every folder uses. */
#ifndef NEWRMA_BASE_COMPILER_H
#define NEWRMA_BASE_COMPILER_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For the declaration of a variable, which is then addressed directly. */
#define NEWRMA_HIDDEN __attribute__((visibility("hidden")))
#define NEWRMA_INLINE static inline __attribute__((always_inline))
#define NEWRMA_NOINLINE __attribute__((noinline))
#define NEWRMA_COLD __attribute__((cold, noinline))
#define NEWRMA_EXPORT __attribute__((visibility("default")))
#define NEWRMA_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Compiles a function for several instruction sets, of which the loader picks the best. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(__clang__)
#define NEWRMA_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define NEWRMA_VECTORIZED
#endif

#define NEWRMA_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define NEWRMA_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Tells compilers and analyzers of an invariant that they cannot see. */
#define NEWRMA_ASSUME(condition) ((condition) ? (void) 0 : __builtin_unreachable())

#define NEWRMA_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEWRMA_CONTAINER_OF(pointer, type, member)                                                 \
    ((type *) (void *) ((char *) (pointer) - (offsetof(type, member))))

/* For words that another thread may read, but that order nothing. */
#define NEWRMA_PEEK(word) atomic_load_explicit(word, memory_order_relaxed)
#define NEWRMA_POKE(word, value) atomic_store_explicit(word, value, memory_order_relaxed)

#define NEWRMA_CACHE_LINE 64

NEWRMA_INLINE size_t newrma_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

NEWRMA_INLINE size_t newrma_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

NEWRMA_INLINE size_t newrma_round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* Whether [offset, offset + length) is not empty and lies in [0, size). Cannot overflow. */
NEWRMA_INLINE bool newrma_fits(size_t offset, size_t length, size_t size)
{
    return length - 1 < size && offset <= size - length;
}

/* Spreads a word's bits over the whole word, one to one. */
NEWRMA_INLINE uint64_t newrma_scramble(uint64_t word)
{
    word = (word ^ (word >> 32)) * 0x9e3779b97f4a7c15U;
    word = (word ^ (word >> 29)) * 0x9e3779b97f4a7c15U;
    return word ^ (word >> 32);
}

#endif
