#include "routes.h"

#include "check.h"
#include "job.h"

#include <stdio.h>

enum { MAX_TEXT = 64 };

typedef struct {
    char text[MAX_TEXT];
} route_list_t;

const char *route_name(route_t route)
{
    static const char *const names[ROUTE_COUNT] = {"mapped", "ring", "am", "native", "atomic"};
    return names[route];
}

static route_list_t route_list(unsigned routes)
{
    route_list_t list = {""};
    size_t length = 0;
    for (route_t route = 0; route < ROUTE_COUNT; route++) {
        if (routes & (1U << route)) {
            length += snprintf(list.text + length, MAX_TEXT - length, " %s", route_name(route));
        }
    }
    return list;
}

unsigned long long route_counter(const counters_t *counters, route_t route, const char *unit)
{
    char name[MAX_TEXT];
    snprintf(name, sizeof name, "%s_%s", route_name(route), unit);
    return counters_read(counters, name);
}

static unsigned offloaded(offload_t offload, route_t plain, route_t in_network)
{
    return (OFFLOAD_ALWAYS == offload ? 0 : 1U << plain)
           | (OFFLOAD_NEVER == offload ? 0 : 1U << in_network);
}

unsigned routes_for(reach_t reach, traffic_t kind)
{
    offload_t transfers = ROUTE_AM == reach.plain ? job.transfers : OFFLOAD_NEVER;
    offload_t atomics = reach.spans_nodes ? job.atomics : OFFLOAD_NEVER;
    unsigned dense = offloaded(transfers, reach.plain, ROUTE_NATIVE);
    unsigned words = offloaded(atomics, reach.plain, ROUTE_ATOMIC);
    switch (kind) {
    case TRAFFIC_DENSE:
        return dense;
    case TRAFFIC_WORDS:
        return words;
    case TRAFFIC_ANY:
        return dense | words | 1U << reach.plain;
    default:
        return 1U << reach.plain;
    }
}

void route_claim_add(route_claim_t *claim, reach_t reach, unsigned traffic)
{
    for (unsigned kind = 1; kind <= TRAFFIC_ANY; kind <<= 1) {
        if (traffic & kind) {
            unsigned routes = routes_for(reach, kind);
            claim->allowed |= routes;
            claim->required |= 1ULL << routes;
        }
    }
}

void route_claim_check(const route_claim_t *claim, const counters_t *counters)
{
    if (!job.newrma) {
        return;
    }
    unsigned used = 0;
    for (route_t route = 0; route < ROUTE_COUNT; route++) {
        used |= 0 == route_counter(counters, route, "operations") ? 0 : 1U << route;
    }
    unsigned stand_ins = claim->streams_may_stand_in ? 1U << ROUTE_RING | 1U << ROUTE_AM : 0;
    CHECK(0 == (used & ~(claim->allowed | stand_ins)),
          "the routes {%s } served, but only {%s } should", route_list(used).text,
          route_list(claim->allowed).text);
    for (unsigned routes = 1; routes < 1U << ROUTE_COUNT; routes++) {
        if (claim->required & (1ULL << routes)) {
            CHECK(0 != (used & (routes | stand_ins)), "the routes {%s } served, but none of {%s }",
                  route_list(used).text, route_list(routes).text);
        }
    }
}
