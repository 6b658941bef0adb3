/*
 * The engine moves this process's messages. Any thread may drive it, and one does at a time.
 *
 * Invariant: the engine lock guards the links and all state that message handlers touch. Nobody
 * waits for another process while holding it.
 */
#ifndef NEWRMA_LINK_ENGINE_H
#define NEWRMA_LINK_ENGINE_H

#include "link/inbox.h"
#include "link/ucx.h"

typedef struct {
    newrma_receive_t *receive;
    /* Runs in each poll while there are chores, and returns how many it got done. */
    int (*do_chores)(void);
    /* Runs in the first poll after any endpoint has failed. */
    void (*see_to_failures)(void);
} newrma_handlers_t;

typedef struct {
    _Alignas(NEWRMA_CACHE_LINE) _Atomic bool locked;
    _Atomic unsigned lock_waiters;
    bool in_callback; /* of UCX */
    bool has_new_failure;
    _Atomic unsigned chores;    /* things that `do_chores` has to retry or send */
    _Atomic unsigned polls;     /* by the application since its last heartbeat */
    _Atomic uint64_t heartbeat; /* when the application was last seen polling */

    _Alignas(NEWRMA_CACHE_LINE) newrma_handlers_t handlers;
    newrma_inbox_reader_t own;
    const newrma_ucx_t *_Atomic ucx; /* NULL until the first remote peer */
    newrma_ucx_worker_t worker;
    _Atomic unsigned users; /* windows that have stream peers */
} newrma_engine_t;

extern NEWRMA_HIDDEN newrma_engine_t newrma_engine;

/* For the application's threads: never blocks, and lets those go first who have work to hand in. */
NEWRMA_INLINE bool newrma_engine_try_lock(void)
{
    return !NEWRMA_PEEK(&newrma_engine.locked) && 0 == NEWRMA_PEEK(&newrma_engine.lock_waiters)
           && !atomic_exchange_explicit(&newrma_engine.locked, true, memory_order_acquire);
}

void newrma_engine_wait_for_lock(void);

NEWRMA_INLINE void newrma_engine_lock(void)
{
    if (NEWRMA_UNLIKELY(
            atomic_exchange_explicit(&newrma_engine.locked, true, memory_order_acquire))) {
        newrma_engine_wait_for_lock();
    }
}

NEWRMA_INLINE void newrma_engine_unlock(void)
{
    atomic_store_explicit(&newrma_engine.locked, false, memory_order_release);
}

/* False if a poll would find nothing, which then counts as one by the application. With rings alone
 * that can be seen without the lock, so MPI's other traffic pays next to nothing for us. */
bool newrma_engine_may_have_work(void);

/* The rest needs the lock. */

/* One round over the links and the chores. Returns how much happened. */
int newrma_engine_poll(void);

/* The same from the application, which tells the progress thread that it is not needed. */
int newrma_engine_poll_as_application(void);

void newrma_engine_beat(void);

/* Makes a sleeping progress thread look again: at new chores, or at UCX, whose every use can undo
 * its arming. */
NEWRMA_INLINE void newrma_engine_rouse(void)
{
    if (NEWRMA_UNLIKELY(NEWRMA_PEEK(&newrma_engine.own.inbox->asleep))) {
        newrma_engine_beat();
    }
}

NEWRMA_INLINE void newrma_engine_add_chore(void)
{
    NEWRMA_POKE(&newrma_engine.chores, NEWRMA_PEEK(&newrma_engine.chores) + 1);
    newrma_engine_rouse();
}

NEWRMA_INLINE void newrma_engine_remove_chore(void)
{
    NEWRMA_POKE(&newrma_engine.chores, NEWRMA_PEEK(&newrma_engine.chores) - 1);
}

/* Loads the UCX library from beside this one. Returns NULL, or the cause of its failure. */
const char *newrma_engine_load_ucx(const newrma_ucx_t **ucx);

/* Starts the worker of a loaded library. Returns likewise. */
const char *newrma_engine_open_ucx(const newrma_ucx_t *ucx, bool told_of_unmaps);

#endif
