#include "link/engine.h"

#include "base/spin.h"
#include "base/system.h"
#include "link/endpoint.h"

#include <dlfcn.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* Reading the clock costs more than an idle poll. */
#define POLLS_PER_HEARTBEAT 32
#define RING_POLLS_PER_HEARTBEAT 256
#define POLLS_PER_EVENT 4

newrma_engine_t newrma_engine;

void newrma_engine_wait_for_lock(void)
{
    unsigned turns = 0;
    newrma_engine.lock_waiters++;
    do {
        newrma_spin(&turns);
    } while (NEWRMA_PEEK(&newrma_engine.locked)
             || atomic_exchange_explicit(&newrma_engine.locked, true, memory_order_acquire));
    newrma_engine.lock_waiters--;
}

int newrma_engine_poll(void)
{
    int events = newrma_inbox_poll(newrma_engine.own.inbox, newrma_engine.handlers.receive);
    if (NULL != newrma_engine.ucx) {
        newrma_engine.in_callback = true;
        events += newrma_engine.ucx->poll();
        newrma_engine.in_callback = false;
    }
    if (0 != newrma_engine.chores) {
        events += newrma_endpoints_do_chores();
        events += newrma_engine.handlers.do_chores();
        if (newrma_engine.has_new_failure) {
            newrma_engine.has_new_failure = false;
            newrma_engine_remove_chore();
            newrma_engine.handlers.see_to_failures();
        }
    }
    return events;
}

/* A thread that sleeps on the links would wake for each message, so this one makes it nap. */
void newrma_engine_beat(void)
{
    NEWRMA_POKE(&newrma_engine.polls, 0);
    NEWRMA_POKE(&newrma_engine.heartbeat, newrma_now());
    newrma_doorbell_ring(newrma_engine.own.inbox, newrma_engine.own.doorbell_button);
}

NEWRMA_INLINE void count_poll(int events)
{
    unsigned polls = NEWRMA_PEEK(&newrma_engine.polls) + 1 + POLLS_PER_EVENT * (unsigned) events;
    NEWRMA_POKE(&newrma_engine.polls, polls);
    if (polls >= (NULL == newrma_engine.ucx ? RING_POLLS_PER_HEARTBEAT : POLLS_PER_HEARTBEAT)) {
        newrma_engine_beat();
    } else if (events > 0) {
        newrma_engine_rouse();
    }
}

int newrma_engine_poll_as_application(void)
{
    int events = newrma_engine_poll();
    count_poll(events);
    return events;
}

bool newrma_engine_may_have_work(void)
{
    if (NULL != newrma_engine.ucx || 0 != NEWRMA_PEEK(&newrma_engine.chores)
        || newrma_inbox_has_mail(newrma_engine.own.inbox)) {
        return true;
    }
    count_poll(0);
    return false;
}

/* UCX takes these for its own reports when it is loaded. They stay the application's. */
static void *load_sparing_signals(const char *path)
{
    static const int signals[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGHUP};
    struct sigaction actions[NEWRMA_COUNT_OF(signals)];
    for (size_t i = 0; i < NEWRMA_COUNT_OF(signals); i++) {
        sigaction(signals[i], NULL, &actions[i]);
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_NODELETE);
    for (size_t i = 0; i < NEWRMA_COUNT_OF(signals); i++) {
        sigaction(signals[i], &actions[i], NULL);
    }
    return library;
}

const char *newrma_engine_load_ucx(const newrma_ucx_t **ucx)
{
    Dl_info self;
    dladdr(&newrma_engine, &self);
    const char *name = strrchr(self.dli_fname, '/');
    char path[PATH_MAX];
    (void) snprintf(path, sizeof path, "%.*s%s",
                    NULL == name ? 0 : (int) (name + 1 - self.dli_fname), self.dli_fname,
                    NEWRMA_UCX_LIBRARY);
    void *library = load_sparing_signals(path);
    *ucx = NULL == library ? NULL : dlsym(library, NEWRMA_UCX_SYMBOL);
    return NULL == *ucx ? dlerror() : NULL;
}

const char *newrma_engine_open_ucx(const newrma_ucx_t *ucx, bool told_of_unmaps)
{
    sigset_t signals = newrma_block_signals();
    const char *failure = ucx->open(newrma_engine.handlers.receive, newrma_endpoint_fail,
                                    told_of_unmaps, &newrma_engine.worker);
    newrma_restore_signals(&signals);
    if (NULL == failure) {
        newrma_engine.ucx = ucx;
        newrma_engine_beat();
    }
    return failure;
}
