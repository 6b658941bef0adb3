/*
 * A network that does the worst that UCP's contract allows, preloaded under link/ucx.c. UCX carries
 * its packets as active messages; registration, put, get, atomics and flush are played here.
 *
 *   NEWRMA_HOSTILE_SEED      seeds the delays (1)
 *   NEWRMA_HOSTILE_LOCKABLE  registering more bytes than this at once fails (no limit)
 *
 * It serves one worker, whose user serializes all calls and only ever frees a request.
 */
#ifndef HOSTILE_NETWORK_H
#define HOSTILE_NETWORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/queue.h>
#include <ucp/api/ucp.h>

#define EXPORT __attribute__((visibility("default")))
#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *) ((char *) (pointer) - (offsetof(type, member))))

/* worker.c: the library's place between the component and UCX. */

void *real_function(const char *name);
#define REAL(name)                                                                                 \
    __extension__({                                                                                \
        static __typeof__(name) *function;                                                         \
        function = NULL == function ? real_function(#name) : function;                             \
    })

/* The mischief done so far, which is printed when the worker ends. */
typedef struct {
    unsigned long held_puts, overtaken_puts, overtaken_messages, gets, split_atomics, refusals;
} tally_t;

extern tally_t tally;

/* Ends the process, as a NIC's access error would. */
_Noreturn void violation(const char *what);
void *allocate(size_t size);
uint64_t setting(const char *variable, uint64_t fallback);

/* What UCP's caller wants to hear when its operation ends. */
typedef struct {
    ucp_send_nbx_callback_t callback;
    void *argument;
} request_t;

ucs_status_ptr_t request_start(request_t *request, const ucp_request_param_t *parameters);
/* Only the first call has an effect. */
void request_finish(request_t *request, ucs_status_t status);

/* agenda.c: time, counted in calls of ucp_worker_progress. */

typedef struct event {
    void (*happen)(struct event *event);
    struct event *next;
} event_t;

void agenda_open(ucp_worker_h worker, uint64_t seed);
bool one_in(unsigned chances);
void later(event_t *event, void (*happen)(event_t *event));

/* links.c: endpoints, and the active messages on them. */

typedef struct {
    ucp_ep_h endpoint;                                                       /* NULL once closed */
    uint64_t messages_taken, last_message_sent, last_flush, last_put_landed; /* by number */
    TAILQ_HEAD(, transfer) open_transfers; /* in the order of issue */
    TAILQ_HEAD(, transfer) held_puts;
    /* Packets travel in bundles, as a system call for each would make bulk atomics too slow. */
    FILE *bundler;
    char *bundle;
    size_t bundle_size;
    event_t bundle_departure;
} link_t;

link_t *link_of(ucp_ep_h endpoint);

typedef enum { PUT, GET, ATOMIC, FLUSH, ANSWER } kind_t;

typedef struct {
    kind_t kind;
    ucp_atomic_op_t op;
    struct transfer *transfer; /* at the origin */
    uint64_t number;           /* counts the origin's transfers */
    uint64_t registration, address, size;
    uint64_t operand, replacement;
    size_t data_size;
    char data[];
} packet_t;

void packets_listen(ucp_worker_h worker);
packet_t *packet_new(packet_t head, const void *data, size_t data_size);
/* Frees it. */
void packet_send(link_t *link, packet_t *packet);

/* keys.c: registered memory, and the keys to it. */

struct ucp_rkey {
    uint64_t registration;
    ucp_ep_h endpoint;
    size_t open_transfers;
};

/* The memory that a packet addresses, if its key still opens it. */
void *registered_memory(const packet_t *packet);

/* origin.c and target.c: the two ends of a transfer. Each frees the packet. */

void origin_receive(packet_t *answer);
void origin_cancel(link_t *link);
void target_receive(link_t *link, packet_t *packet);

#endif
