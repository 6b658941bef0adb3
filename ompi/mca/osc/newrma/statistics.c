#include "statistics.h"

#include "compat/report.h"
#include "module.h"
#include "window/settings.h"

#include "opal/mca/base/mca_base_pvar.h"

#include <stdio.h>

/* Fewer operations than this say nothing about a program's habits. */
#define HABIT 1000

typedef struct {
    const char *name;
    size_t offset; /* in newrma_counters_t */
    const char *help;
} variable_t;

#define AT(member) offsetof(newrma_counters_t, member)
/* clang-format off */
#define TRAFFIC(name, route, way) \
    {name "_operations", AT(traffic[route].operations), "Operations that went " way}, \
    {name "_bytes", AT(traffic[route].bytes), "Target bytes of the operations that went " way}
/* clang-format on */

static const variable_t variables[] = {
    TRAFFIC("mapped", NEWRMA_ROUTE_MAPPED, "by loads and stores to mapped memory"),
    TRAFFIC("ring", NEWRMA_ROUTE_RING, "through a ring to private memory on this node"),
    TRAFFIC("am", NEWRMA_ROUTE_AM, "by UCX active messages to another node"),
    TRAFFIC("native", NEWRMA_ROUTE_NATIVE, "by UCX put and get"),
    TRAFFIC("atomic", NEWRMA_ROUTE_ATOMIC, "by UCX atomics"),
    {"ring_batches", AT(batches[NEWRMA_ROUTE_RING]),
     "Requests sent through rings, signals included"},
    {"am_batches", AT(batches[NEWRMA_ROUTE_AM]), "Requests sent by UCX, signals included"},
    {"round_trips", AT(round_trips), "Times that this rank waited for another's answer"},
    {"lock_waits", AT(lock_waits), "Claims of a lock on this node that found it taken"},
    {"state_bytes", AT(state_bytes), "Bytes of this rank's state for the window"},
};

static uint64_t read_counter(const newrma_window_t *window, size_t offset)
{
    const newrma_counters_t *counters = &window->counters;
    uint64_t total = NEWRMA_PEEK((const newrma_counter_t *) ((const char *) counters + offset));
    for (size_t shard = 0; shard < NEWRMA_SHARDS; shard++) {
        const newrma_traffic_t *mapped = &counters->shards[shard].mapped;
        if (AT(traffic[NEWRMA_ROUTE_MAPPED].operations) == offset) {
            total += NEWRMA_PEEK(&mapped->operations);
        } else if (AT(traffic[NEWRMA_ROUTE_MAPPED].bytes) == offset) {
            total += NEWRMA_PEEK(&mapped->bytes);
        }
    }
    return total;
}

static int read_variable(const mca_base_pvar_t *pvar, void *value, void *win)
{
    const newrma_window_t *window = newrma_module_window(win);
    if (NULL == window) {
        return OPAL_ERR_NOT_BOUND;
    }
    *(unsigned long long *) value = read_counter(window, ((const variable_t *) pvar->ctx)->offset);
    return OMPI_SUCCESS;
}

static int on_binding(mca_base_pvar_t *pvar, mca_base_pvar_event_t event, void *win, int *count)
{
    (void) pvar;
    if (MCA_BASE_PVAR_HANDLE_BIND == event) {
        *count = NULL == newrma_module_window(win) ? -1 : 1;
    }
    return OMPI_SUCCESS;
}

void newrma_statistics_register(const mca_base_component_t *component)
{
    /* Generic, since MPI_T would count a counter only from the making of its handle. */
    for (size_t i = 0; i < NEWRMA_COUNT_OF(variables); i++) {
        mca_base_component_pvar_register(
            component, variables[i].name, variables[i].help, OPAL_INFO_LVL_4,
            MCA_BASE_PVAR_CLASS_GENERIC, MCA_BASE_VAR_TYPE_UNSIGNED_LONG_LONG, NULL,
            MCA_BASE_VAR_BIND_MPI_WIN, MCA_BASE_PVAR_FLAG_READONLY | MCA_BASE_PVAR_FLAG_CONTINUOUS,
            read_variable, NULL, on_binding, (void *) &variables[i]);
    }
}

static const char *flavor_of(const newrma_window_t *window)
{
    static const char *const names[] = {
        [MPI_WIN_FLAVOR_CREATE] = "MPI_Win_create",
        [MPI_WIN_FLAVOR_ALLOCATE] = "MPI_Win_allocate",
        [MPI_WIN_FLAVOR_DYNAMIC] = "MPI_Win_create_dynamic",
        [MPI_WIN_FLAVOR_SHARED] = "MPI_Win_allocate_shared",
    };
    return names[window->flavor];
}

static void tell(const newrma_window_t *window, const char *text)
{
    newrma_say("window %04x%s%s (%s), rank %d of %d: %s", (unsigned) (window->key & UINT16_MAX),
               '\0' == window->win->w_name[0] ? "" : " ", window->win->w_name, flavor_of(window),
               window->rank, window->size, text);
}

static void give_hints(const newrma_window_t *window)
{
    const newrma_counters_t *counters = &window->counters;
    const newrma_traffic_t *atomic = &counters->traffic[NEWRMA_ROUTE_ATOMIC];
    uint64_t ring = counters->traffic[NEWRMA_ROUTE_RING].operations;
    uint64_t streamed = ring + counters->traffic[NEWRMA_ROUTE_AM].operations;
    if (ring > 0) {
        tell(window, MPI_WIN_FLAVOR_ALLOCATE == window->flavor
                         ? "hint: shared memory was short, so this window is on private memory"
                         : "hint: this window is on malloc memory: MPI_Alloc_mem would map it");
    }
    if (streamed >= HABIT && counters->round_trips > streamed / 2) {
        tell(window, "hint: most operations waited for a round trip of their own: with fewer "
                     "flushes or unlocks they would go in batches");
    }
    if (atomic->bytes > HABIT * atomic->operations) {
        tell(window, "hint: UCX atomics update large accumulates word by word: "
                     "osc_newrma_atomics=host would be faster");
    }
    if (counters->lock_waits >= HABIT) {
        tell(window,
             "hint: locks were often taken: accumulates are atomic under a shared lock too");
    }
}

void newrma_statistics_print(const newrma_window_t *window)
{
    char text[NEWRMA_COUNT_OF(variables) * 48] = "";
    size_t length = 0;
    for (size_t i = 0; i < NEWRMA_COUNT_OF(variables); i++) {
        uint64_t value = read_counter(window, variables[i].offset);
        if (value > 0) {
            length += (size_t) snprintf(text + length, sizeof text - length, "%s%s=%" PRIu64,
                                        0 == length ? "" : " ", variables[i].name, value);
        }
    }
    tell(window, text);
    give_hints(window);
}

static void explain_neighbours(const newrma_window_t *window)
{
    unsigned private = 0;
    for (unsigned i = 0; i < window->neighbour_count; i++) {
        const newrma_neighbour_t *neighbour = &window->neighbours[i];
        private += neighbour->rank != window->rank && NULL == neighbour->memory
                   && newrma_window_shape(window, neighbour->rank).size > 0;
    }
    char text[256];
    if (MPI_WIN_FLAVOR_DYNAMIC == window->flavor) {
        (void) snprintf(text, sizeof text,
                        "%u on this node: mapped where they attach MPI_Alloc_mem or window memory, "
                        "by ring where it is private",
                        window->neighbour_count);
    } else {
        (void) snprintf(text, sizeof text,
                        "on this node, %u mapped (this rank, or shareable memory) and %u by ring "
                        "(private memory)",
                        window->neighbour_count - private, private);
    }
    tell(window, text);
}

static const char *reason(int setting, bool uses_network, const char *otherwise)
{
    if (NEWRMA_BY_BEST != setting && uses_network == (NEWRMA_BY_NETWORK == setting)) {
        return "as the parameter says";
    }
    return uses_network ? "RDMA hardware, or rank 0's parameter" : otherwise;
}

void newrma_explain_routes(const newrma_window_t *window)
{
    explain_neighbours(window);
    if (!newrma_window_spans_nodes(window)) {
        return;
    }
    const char *no_hardware = "not every rank has RDMA hardware";
    char text[384];
    (void) snprintf(
        text, sizeof text,
        "%u on other nodes: contiguous puts and gets by %s (%s); accumulates by %s (%s)",
        (unsigned) window->size - window->neighbour_count,
        window->native_transfers ? "native UCX RMA" : "am batches",
        reason(newrma_settings.transfers, window->native_transfers, no_hardware),
        window->native_atomics ? "UCX atomics" : "am batches",
        reason(newrma_settings.atomics, window->native_atomics,
               window->native_transfers ? "the window may hold arrays" : no_hardware));
    tell(window, text);
}
