/*
 * Accumulates by UCX atomics.
 *
 * Invariant: in a window that uses them, an aligned 4- or 8-byte element in registered memory is
 * updated by UCX atomics from every origin, its own node included, and never by the executor. A
 * NIC's atomics and a CPU's do not exclude each other. Type and address alone decide.
 *
 * UCX promises no order. So only updates that commute and fetch nothing are left in flight, and an
 * operation of any other action waits for them first.
 */
#ifndef NEWRMA_ROUTE_ATOMICS_H
#define NEWRMA_ROUTE_ATOMICS_H

#include "route/operation.h"

/* Issues an operation by the executor's routes, and counts it if told to. Returns an error class.
 */
typedef int newrma_host_route_t(newrma_peer_t *peer, newrma_operation_t *operation, bool counted);

NEWRMA_INLINE bool newrma_atomics_apply(const newrma_window_t *window, newrma_action_t action)
{
    return window->native_atomics && NEWRMA_RAW != newrma_element(action)
           && (4 == newrma_element_size(action) || 8 == newrma_element_size(action));
}

/* Call it without the engine lock. Elements that UCX cannot update go to `host`. */
int newrma_atomics_issue(newrma_peer_t *peer, newrma_operation_t *operation,
                         newrma_host_route_t *host);

#endif
