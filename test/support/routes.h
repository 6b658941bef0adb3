/* Which route should serve an operation, and proof from the counters that it did. */
#ifndef TEST_ROUTES_H
#define TEST_ROUTES_H

#include "variables.h"

#include <stdatomic.h>
#include <stdbool.h>

typedef enum {
    ROUTE_MAPPED,
    ROUTE_RING,
    ROUTE_AM,
    ROUTE_NATIVE,
    ROUTE_ATOMIC,
    ROUTE_COUNT
} route_t;

/* The kinds of operation that can take different routes to one target. */
typedef enum {
    TRAFFIC_NONE = 0,
    TRAFFIC_DENSE = 1 << 0,    /* put or get, contiguous on both sides */
    TRAFFIC_SPARSE = 1 << 1,   /* any other put or get */
    TRAFFIC_WORDS = 1 << 2,    /* accumulates of aligned 4- or 8-byte elements */
    TRAFFIC_ELEMENTS = 1 << 3, /* accumulates of any other elements */
    TRAFFIC_ANY = 1 << 4,      /* at least one operation, of kinds that the test does not track */
} traffic_t;

/* How an origin stands to a target. */
typedef struct {
    route_t plain;    /* the route with no offload: mapped, ring or am */
    bool spans_nodes; /* the window does */
} reach_t;

/* Sets of routes, a bit for each. */
typedef struct {
    atomic_uint allowed;
    atomic_ullong required; /* bit S: some route of the set S must have served */
    /* On a dynamic window an origin leaves to the target what no one region surely holds. */
    bool streams_may_stand_in;
} route_claim_t;

const char *route_name(route_t route);

/* Reads osc_newrma_ROUTE_UNIT, where the unit is "operations", "bytes" or "batches". */
unsigned long long route_counter(const counters_t *counters, route_t route, const char *unit);

/* The set of routes that may serve one kind of traffic: a single one, unless hardware decides. */
unsigned routes_for(reach_t reach, traffic_t kind);

void route_claim_add(route_claim_t *claim, reach_t reach, unsigned traffic);

/* Fails the case unless newrma served the window by just the claimed routes. */
void route_claim_check(const route_claim_t *claim, const counters_t *counters);

#endif
