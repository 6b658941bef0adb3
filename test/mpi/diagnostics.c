/* What the component prints: nothing, unless the job asks for it. */
#include "suites.h"

#include <stdio.h>
#include <string.h>

enum { PUTS = 4321 };

/* Returns all that this rank printed in a window's life. */
static const char *life_of_a_window(const variant_t *variant, route_t *route)
{
    const word_t value = 1;
    capture_begin();
    window_t *window = words_open(variant, PUTS);
    epoch_begin(window, window->next);
    for (int slot = 0; slot < PUTS; slot++) {
        word_put(window, window->next, slot, &value);
    }
    epoch_end(window);
    *route = window_reach(window, window->next).plain;
    window_close(window);
    return capture_end();
}

static void check_mentions(const char *output, const char *text)
{
    CHECK(NULL != strstr(output, text), "\"%s\" is missing", text);
}

static void silent_by_default(const variant_t *variant)
{
    CHECK_EQUAL(0, strlen(life_of_a_window(variant, &(route_t){0})));
}

static void statistics(const variant_t *variant)
{
    route_t route;
    const char *output = life_of_a_window(variant, &route);
    check_mentions(output, route_name(route));
    check_mentions(output, "4321");
    bool hinted = NULL != strstr(output, "MPI_Alloc_mem");
    CHECK_EQUAL(ROUTE_RING == route, hinted);
}

static void verbose(const variant_t *variant)
{
    route_t route;
    const char *output = life_of_a_window(variant, &route);
    if (0 == variant_rank(variant)) {
        check_mentions(output, "newrma");
        check_mentions(output, route_name(route));
    }
}

static void parameters_have_help(const variant_t *variant)
{
    (void) variant;
    const char *const names[] = {"priority", "ranks_per_node", "progress_thread",     "transfers",
                                 "atomics",  "buffer_limit",   "shared_memory_limit", "statistics"};
    for (int i = 0; i < COUNT_OF(names); i++) {
        char text[1024];
        snprintf(text, sizeof text, "osc_newrma_%s", names[i]);
        check_context("%s", text);
        int index;
        int length = sizeof text;
        if (CHECK_EQUAL(MPI_SUCCESS, MPI_T_cvar_get_index(text, &index))) {
            text[0] = '\0';
            MPI_T_cvar_get_info(index, NULL, NULL, NULL, &(MPI_Datatype){0}, NULL, text, &length,
                                NULL, NULL);
            CHECK(NULL != strchr(text, ' '), "its help is \"%s\"", text);
        }
    }
}

static const test_case_t cases[] = {
    {"parameters-have-help", parameters_have_help, .needs = NEEDS_NEWRMA},
    {"silent-by-default", silent_by_default, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE,
     .needs = NEEDS_NEWRMA},
    {"statistics", statistics, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_FENCE,
     .needs = NEEDS_NEWRMA | NEEDS_OWN_JOB},
    {"verbose", verbose, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_FENCE,
     .needs = NEEDS_NEWRMA | NEEDS_OWN_JOB},
};

const test_suite_t diagnostics_suite = TEST_SUITE("diagnostics", cases);
