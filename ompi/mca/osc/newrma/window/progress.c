#include "window/progress.h"

#include "base/spin.h"
#include "window/request.h"
#include "window/settings.h"

#include <sched.h>

/* Turns with nothing to do, between calls of opal_progress and before the first yield. */
#define TURNS_PER_OPAL_PROGRESS 32
#define TURNS_BEFORE_YIELD 256
/* The rest of opal_progress may make system calls, which cost more than many polls of ours. */
#define PASSINGS_PER_OPAL_PROGRESS 8

NEWRMA_INLINE int poll_and_unlock(void)
{
    int events = newrma_engine_poll_as_application();
    newrma_request_t *finished = newrma_requests_take();
    newrma_engine_unlock();
    return NULL == finished ? events : events + newrma_requests_announce(finished);
}

int newrma_progress(void)
{
    bool has_work =
        0 != newrma_engine.users
        && (newrma_engine_may_have_work() || NULL != NEWRMA_PEEK(&newrma_finished_requests));
    return has_work && newrma_engine_try_lock() ? poll_and_unlock() : 0;
}

int newrma_progress_surely(void)
{
    if (0 == NEWRMA_PEEK(&newrma_engine.users)) {
        return 0;
    }
    newrma_engine_lock();
    return poll_and_unlock();
}

static bool is_time_for_others(unsigned *turns)
{
    newrma_pause();
    return 0 == ++*turns % TURNS_PER_OPAL_PROGRESS || opal_progress_yield_when_idle;
}

/* Open MPI yields only if it knows that ranks outnumber cores. A long wait suggests as much. */
static void let_others_run(unsigned turns)
{
    opal_progress();
    if (turns > TURNS_BEFORE_YIELD && !opal_progress_yield_when_idle) {
        sched_yield();
    }
}

void newrma_wait_turn(unsigned *turns)
{
    if (0 == newrma_progress() && is_time_for_others(turns)) {
        let_others_run(*turns);
    }
}

void newrma_wait_turn_locked(unsigned *turns)
{
    bool idle = 0 == newrma_engine_poll_as_application();
    bool wanted = 0 != NEWRMA_PEEK(&newrma_engine.lock_waiters);
    if (wanted || (idle && is_time_for_others(turns))) {
        newrma_engine_unlock();
        if (wanted) {
            sched_yield();
        }
        let_others_run(*turns);
        newrma_engine_lock();
    }
}

int newrma_progress_in_passing(void)
{
    /* With no progress thread, a program that sleeps between its polls would hardly ever serve. */
    bool is_only_server = !newrma_settings.progress_thread && 0 != newrma_engine.users;
    newrma_thread_t *thread = newrma_thread();
    thread->credit = is_only_server ? 0 : NEWRMA_POLL_CREDIT;
    /* Where ranks outnumber cores, it is opal_progress that yields. */
    if (0 == ++thread->passings % PASSINGS_PER_OPAL_PROGRESS || opal_progress_yield_when_idle) {
        opal_progress();
    } else {
        newrma_progress();
    }
    return MPI_SUCCESS;
}
