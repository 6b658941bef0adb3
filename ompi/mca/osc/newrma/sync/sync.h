/* The synchronization calls of the module table. */
#ifndef NEWRMA_SYNC_SYNC_H
#define NEWRMA_SYNC_SYNC_H

#include "window/window.h"

int newrma_fence(int assertion, ompi_win_t *win);

int newrma_post(ompi_group_t *group, int assertion, ompi_win_t *win);
int newrma_start(ompi_group_t *group, int assertion, ompi_win_t *win);
int newrma_complete(ompi_win_t *win);
int newrma_wait(ompi_win_t *win);
int newrma_test(ompi_win_t *win, int *is_over);

int newrma_lock(int lock_type, int rank, int assertion, ompi_win_t *win);
int newrma_unlock(int rank, ompi_win_t *win);
int newrma_lock_all(int assertion, ompi_win_t *win);
int newrma_unlock_all(ompi_win_t *win);

int newrma_flush(int rank, ompi_win_t *win);
int newrma_flush_all(ompi_win_t *win);
int newrma_flush_local(int rank, ompi_win_t *win);
int newrma_flush_local_all(ompi_win_t *win);
int newrma_sync(ompi_win_t *win);

/* The last barrier. Afterwards no other rank touches this one's memory or control block. */
int newrma_take_leave(newrma_window_t *window);

#endif
