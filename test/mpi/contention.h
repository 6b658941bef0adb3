/* How hard to push when ranks race for the same memory. */
#ifndef TEST_CONTENTION_H
#define TEST_CONTENTION_H

#include "support.h"

/* A faster route needs more rounds before ranks overlap. All ranks get the same answer. */
static inline int contention_rounds(const variant_t *variant)
{
    if (FLAVOR_SHARED != variant->flavor && 1 < job.node_count) {
        return 100;
    }
    return variant->flavor & FLAVORS_MALLOC ? 300 : 5000;
}

#endif
