/* Most delays are short, so that tests stay quick. A few outlast several round trips. */
#include "network.h"

#include <stdlib.h>

enum { SHORT_DELAY = 4, LONG_DELAY = 255, SHORT_DELAYS_PER_LONG = 32 };

static struct {
    ucp_worker_h worker;
    bool is_armed;
    unsigned short random[3];
    unsigned now;
    size_t waiting;
    event_t *due[LONG_DELAY + 1];
} agenda;

void agenda_open(ucp_worker_h worker, uint64_t seed)
{
    agenda.worker = worker;
    agenda.random[0] = seed >> 32;
    agenda.random[1] = seed >> 16;
    agenda.random[2] = seed;
}

static unsigned below(unsigned limit)
{
    return (unsigned) (erand48(agenda.random) * limit);
}

bool one_in(unsigned chances)
{
    return 0 == below(chances);
}

static event_t **due_in(unsigned delay)
{
    return &agenda.due[(agenda.now + delay) % (LONG_DELAY + 1)];
}

void later(event_t *event, void (*happen)(event_t *event))
{
    event_t **due = due_in(1 + below(one_in(SHORT_DELAYS_PER_LONG) ? LONG_DELAY : SHORT_DELAY));
    *event = (event_t){happen, *due};
    *due = event;
    agenda.waiting++;
    if (agenda.is_armed) {
        agenda.is_armed = false;
        REAL(ucp_worker_signal)(agenda.worker);
    }
}

/* Waiting counts as progress, or else the caller would yield its core at each step of a delay. */
EXPORT unsigned ucp_worker_progress(ucp_worker_h worker)
{
    unsigned events = 0 != agenda.waiting;
    agenda.now++;
    for (event_t **due = due_in(0); NULL != *due;) {
        event_t *event = *due;
        *due = event->next;
        agenda.waiting--;
        event->happen(event);
    }
    return events + REAL(ucp_worker_progress)(worker);
}

EXPORT ucs_status_t ucp_worker_arm(ucp_worker_h worker)
{
    ucs_status_t status = 0 == agenda.waiting ? REAL(ucp_worker_arm)(worker) : UCS_ERR_BUSY;
    agenda.is_armed = UCS_OK == status;
    return status;
}
