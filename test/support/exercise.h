/* A short round of traffic, for cases whose subject is the window and not the operations. */
#ifndef TEST_EXERCISE_H
#define TEST_EXERCISE_H

#include "words.h"

/* Collective: one epoch of the window's kind, in which each rank puts to the first word of the
 * next rank and adds to its second. Checks both. */
void exercise(window_t *window);

enum { EXERCISE_WORDS = 2, EXERCISE_BYTES = EXERCISE_WORDS * sizeof(word_t) };

/* The same on a window of its own. */
void exercise_new_window(const variant_t *variant);

#endif
