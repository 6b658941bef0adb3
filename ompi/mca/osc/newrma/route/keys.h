/*
 * Remote keys. A target registers its memory when an origin first asks to have it described.
 *
 * Invariant: an origin holds a key only while the target's list of that memory's holders names it.
 * A detach returns only after every holder has dropped its key.
 *
 * All calls need the engine lock. Those that return an MPI error class may release it to wait.
 */
#ifndef NEWRMA_ROUTE_KEYS_H
#define NEWRMA_ROUTE_KEYS_H

#include "window/window.h"

typedef struct {
    uintptr_t start; /* a window offset */
    size_t size;
} newrma_range_t;

typedef struct {
    newrma_range_t range; /* empty if the window has no such memory */
    uint64_t address;     /* of its start; 0 if it could not be registered, which is final */
    char packed_key[NEWRMA_MAX_PACKED_KEY];
} newrma_description_t;

/* An origin's keys to one peer's memory. */
typedef struct {
    void *tree; /* for tsearch */
    struct newrma_held_key *recent;
    newrma_endpoint_t *endpoint; /* by UCX, even to a neighbour */
    uint64_t drops;
    size_t users; /* operations that are under way; a key that is dropped meanwhile is kept here: */
    struct newrma_held_key *retired;
} newrma_keyring_t;

/* At the target. */
void newrma_keys_describe(newrma_peer_t *asker, uintptr_t offset,
                          newrma_description_t *description);
int newrma_keys_revoke(newrma_window_t *window, uintptr_t start);
void newrma_keys_conceal_all(newrma_window_t *window);

/* At the origin. The remote's key is NULL if the range is not in one piece of registered memory. */
int newrma_keys_locate(newrma_peer_t *peer, newrma_range_t range, newrma_remote_t *remote);
void newrma_keys_drop(newrma_peer_t *peer, uintptr_t start);
void newrma_keyring_destroy(newrma_keyring_t *keyring);

#endif
