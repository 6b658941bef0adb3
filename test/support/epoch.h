/* An epoch of the window's kind of synchronization. Its begin and end are collective. */
#ifndef TEST_EPOCH_H
#define TEST_EPOCH_H

#include "window.h"

enum { NO_TARGET = -1 };

/* Opens access to one target, or none. The operations see what any rank stored in its own memory
 * before this call. */
void epoch_begin(window_t *window, int target);

/* On return this rank's operations are complete, and so are those of others on its memory. */
void epoch_end(window_t *window);

/* Not collective: MPI_Win_post and MPI_Win_start for a list of ranks. */
void epoch_post(const window_t *window, int count, const int origins[], int assertion);
void epoch_start(const window_t *window, int count, const int targets[], int assertion);

#endif
