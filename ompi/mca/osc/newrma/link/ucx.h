/*
 * The interface of newrma_ucx.so, the only code that uses UCX. It is a library of its own because
 * merely loading UCX installs signal handlers and memory hooks.
 *
 * Callers serialize all calls, except `forget`. Callbacks run inside them.
 */
#ifndef NEWRMA_LINK_UCX_H
#define NEWRMA_LINK_UCX_H

#include "link/message.h"

#define NEWRMA_UCX_LIBRARY "newrma_ucx.so"
#define NEWRMA_UCX_SYMBOL "newrma_ucx_interface"
#define NEWRMA_MAX_PACKED_KEY 488

/* UCP's own handles. */
typedef struct ucp_ep *newrma_connection_t;
typedef struct ucp_mem *newrma_registration_t;
typedef struct ucp_rkey *newrma_key_t;

typedef struct {
    const void *address;
    size_t address_length;
    bool has_hardware_rma;
} newrma_ucx_worker_t;

typedef struct {
    newrma_connection_t connection;
    newrma_key_t key;
    uint64_t address;
} newrma_remote_t;

typedef enum {
    NEWRMA_ATOMIC_ADD,
    NEWRMA_ATOMIC_AND,
    NEWRMA_ATOMIC_OR,
    NEWRMA_ATOMIC_XOR,
    NEWRMA_ATOMIC_SWAP,
    NEWRMA_ATOMIC_COMPARE_SWAP, /* the operand is the expected value; `result` brings the new one */
} newrma_atomic_op_t;

#define NEWRMA_UCX_BUSY (-1)

/* Tells a connection's owner that it broke, or could not be made. */
typedef void newrma_failure_t(void *owner, const char *cause);

/* A function that returns text returns NULL, or the cause of its failure. */
typedef struct {
    /* With `told_of_unmaps`, the caller promises a `forget` for all memory that is released. */
    const char *(*open)(newrma_receive_t *receive, newrma_failure_t *fail, bool told_of_unmaps,
                        newrma_ucx_worker_t *worker);
    void (*close)(void);
    int (*poll)(void);
    /* A descriptor that becomes readable at the next event, or NEWRMA_UCX_BUSY: poll first. */
    int (*arm)(void);

    /* Not from a callback. */
    newrma_connection_t (*connect)(const void *address, void *owner);
    void (*disconnect)(newrma_connection_t connection, newrma_completion_t *completion);
    void (*send)(newrma_connection_t connection, newrma_message_t *message);

    const char *(*expose)(void *start, size_t size, newrma_registration_t *registration,
                          char packed_key[NEWRMA_MAX_PACKED_KEY]);
    void (*conceal)(newrma_registration_t registration);
    void (*forget)(void *start, size_t size);
    const char *(*unpack_key)(newrma_connection_t connection, const void *packed_key,
                              newrma_key_t *key);
    void (*destroy_key)(newrma_key_t key);

    /* A put completes when its source is free; only a flush says that it has arrived. */
    void (*put)(newrma_remote_t to, const void *from, size_t bytes,
                newrma_completion_t *completion);
    void (*get)(newrma_remote_t from, void *to, size_t bytes, newrma_completion_t *completion);
    void (*atomic)(newrma_remote_t word, newrma_atomic_op_t op, size_t size, const void *operand,
                   void *result, newrma_completion_t *completion);
    void (*flush)(newrma_connection_t connection, newrma_completion_t *completion);
} newrma_ucx_t;

#endif
