/* An epoch of the window's kind of synchronization. Both calls are collective. */
#ifndef TEST_EPOCH_H
#define TEST_EPOCH_H

#include "window.h"

enum { NO_TARGET = -1 };

/* Opens access to one target, or none, and declares the traffic as window_expect does.
 * The operations see what any rank stored in its own memory before this call. */
void epoch_begin(window_t *window, int target, unsigned traffic);

/* On return this rank's operations are complete, and so are those of others on its memory. */
void epoch_end(window_t *window);

/* A group of some of the window's ranks, which the caller frees. */
MPI_Group window_group(const window_t *window, int count, const int ranks[]);

#endif
