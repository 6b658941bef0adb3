/* Shorthand for a window used as an array of 64-bit words. */
#ifndef TEST_WORDS_H
#define TEST_WORDS_H

#include "operation.h"

#include <stdint.h>

typedef int64_t word_t;

window_t *words_open(const variant_t *variant, size_t count);

/* This rank's own memory, which others may be changing. */
static inline _Atomic word_t *own_words(const window_t *window)
{
    return window->base;
}

/* One word of a target, to which the caller adds buffers. */
operation_t word_operation(call_t call, int target, size_t slot);

/* These only start the operation, in any epoch. */
void word_put(window_t *window, int target, size_t slot, const word_t *value);
void word_get(window_t *window, int target, size_t slot, word_t *result);
void word_accumulate(window_t *window, int target, size_t slot, const word_t *value, MPI_Op op);

/* These also flush it, in a passive-target epoch. */
void word_write(window_t *window, int target, size_t slot, word_t value);
word_t word_read(window_t *window, int target, size_t slot);
word_t word_fetch(window_t *window, int target, size_t slot, word_t operand, MPI_Op op);
word_t word_swap_if(window_t *window, int target, size_t slot, word_t expected, word_t desired);

/* Collective: checks that all ranks' values together are 0, 1, 2 and so on, each once. */
void words_check_permutation(MPI_Comm comm, const word_t *values, int count);

#endif
