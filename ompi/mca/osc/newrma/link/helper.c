/*
 * Invariant: the thread sleeps without a time limit only with `asleep` set, UCX armed, and no
 * message or chore left. Whoever makes new work then rings its doorbell.
 *
 * While the application polls, the thread only naps: on a bound core, waking for each message
 * would cost more than the message does.
 */
#include "link/helper.h"

#include "base/spin.h"
#include "base/system.h"
#include "link/engine.h"

#include <poll.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The application counts as computing once its heartbeat is this old. */
#define SILENCE (100 * NEWRMA_MICROSECOND)
#define SHORTEST_NAP (50 * NEWRMA_MICROSECOND)
#define LONGEST_NAP (2 * NEWRMA_MILLISECOND)
#define NO_LIMIT UINT64_MAX
#define TIME_SLICE (100 * NEWRMA_MICROSECOND)

static pthread_t thread;
static bool running;
static _Atomic bool stopping;

/* A short slice lets the thread preempt a computing one as it wakes (Linux 6.12 and later). */
static void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {.size = sizeof attributes,
                    .policy = (uint32_t) sched_getscheduler(0),
                    .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime = TIME_SLICE};
    (void) syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void wait_for_event(int ucx_fd, uint64_t limit)
{
    struct pollfd events[] = {{newrma_engine.own.doorbell, POLLIN, 0}, {ucx_fd, POLLIN, 0}};
    struct timespec time = {.tv_nsec = (long) limit};
    char rings[64];
    if (ppoll(events, NEWRMA_COUNT_OF(events), NO_LIMIT == limit ? NULL : &time, NULL) > 0
        && 0 != events[0].revents && read(events[0].fd, rings, sizeof rings) < 0) {
        sched_yield();
    }
}

/* Serves what has come, or else sleeps until more does. Releases the engine lock. */
static bool serve_or_sleep(uint64_t retry_after)
{
    newrma_inbox_t *inbox = newrma_engine.own.inbox;
    bool served = newrma_engine_poll() > 0;
    int ucx_fd = -1;
    if (!served) {
        /* Sequential consistency orders the flag before this last look for work. */
        inbox->asleep = true;
        served = newrma_engine_poll() > 0;
    }
    if (!served && NULL != newrma_engine.ucx) {
        ucx_fd = newrma_engine.ucx->arm();
        served = NEWRMA_UCX_BUSY == ucx_fd;
    }
    /* Nothing tells of room in a full ring, or that readers may pass a writer. */
    uint64_t limit = 0 == newrma_engine.chores ? NO_LIMIT : retry_after;
    newrma_engine_unlock();
    if (!served) {
        wait_for_event(ucx_fd, limit);
    }
    if (NEWRMA_PEEK(&inbox->asleep)) {
        inbox->asleep = false;
    }
    return served;
}

static void *run(void *unused)
{
    ask_for_short_slices();
    uint64_t nap = SHORTEST_NAP;
    bool napped = false;
    while (!stopping) {
        uint64_t heartbeat = NEWRMA_PEEK(&newrma_engine.heartbeat);
        bool served = false;
        if (newrma_now() - heartbeat < SILENCE || !newrma_engine_try_lock()) {
            wait_for_event(-1, nap);
            napped = true;
        } else {
            served = serve_or_sleep(napped ? SHORTEST_NAP : nap) || napped;
            napped = false;
        }
        nap = served ? SHORTEST_NAP : newrma_min(2 * nap, LONGEST_NAP);
    }
    return unused;
}

int newrma_helper_start(void)
{
    if (running) {
        return 0;
    }
    sigset_t signals = newrma_block_signals();
    stopping = false;
    int error = pthread_create(&thread, NULL, run, NULL);
    newrma_restore_signals(&signals);
    running = 0 == error;
    if (running) {
        pthread_setname_np(thread, "newrma-progress");
    }
    return error;
}

bool newrma_helper_is_running(void)
{
    return running;
}

void newrma_helper_stop(void)
{
    if (running) {
        stopping = true;
        if (write(newrma_engine.own.doorbell_button, "", 1) < 0) {
            sched_yield(); /* a full pipe wakes it too */
        }
        pthread_join(thread, NULL);
        running = false;
    }
}
