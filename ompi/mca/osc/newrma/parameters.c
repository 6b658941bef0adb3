/* Each parameter, with its default and its help. */
#include "parameters.h"

#include "base/system.h"
#include "compat/report.h"
#include "window/settings.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <strings.h>

#define DEFAULT_PRIORITY 5
#define DEFAULT_BUFFER_LIMIT 16777216
#define QUOTED(text) #text
#define AS_TEXT(number) QUOTED(number)

/* Numbers are read here, as Open MPI would take "2 G" for 2 bytes, and a word for 0. */
static char *priority;
static char *ranks_per_node;
static char *buffer_limit;
static char *shared_memory_limit;

static const newrma_settings_t defaults = {
    .priority = DEFAULT_PRIORITY,
    .buffer_limit = DEFAULT_BUFFER_LIMIT,
    .progress_thread = true,
};

/* Unlike a boolean, a choice is read in any letter case. */
static const mca_base_var_enum_value_t switch_choices[] = {
    {0, "false"}, {1, "true"}, {0, "no"}, {1, "yes"}, {0, "off"}, {1, "on"}, {0}};
static const mca_base_var_enum_value_t transfer_choices[] = {
    {NEWRMA_BY_BEST, "auto"}, {NEWRMA_BY_NETWORK, "native"}, {NEWRMA_BY_TARGET, "stream"}, {0}};
static const mca_base_var_enum_value_t atomic_choices[] = {
    {NEWRMA_BY_BEST, "auto"}, {NEWRMA_BY_NETWORK, "ucx"}, {NEWRMA_BY_TARGET, "host"}, {0}};

static const struct {
    const char *name;
    mca_base_var_type_t type;
    void *value;
    const mca_base_var_enum_value_t *choices;
    const char *help;
} parameters[] = {
    {"priority", MCA_BASE_VAR_TYPE_STRING, &priority, NULL,
     "Priority among the osc components. The default is below the stock ones; 102 or more is "
     "above them all. It must be the same on all ranks"},
    {"transfers", MCA_BASE_VAR_TYPE_INT, &newrma_settings.transfers, transfer_choices,
     "How contiguous puts and gets reach other nodes. native: UCX put and get; stream: batches "
     "that the target applies; auto: native if every rank has RDMA hardware. A window follows its "
     "rank 0"},
    {"atomics", MCA_BASE_VAR_TYPE_INT, &newrma_settings.atomics, atomic_choices,
     "Who updates aligned 4- and 8-byte elements in a window that spans nodes. ucx: UCX atomics; "
     "host: the target's CPU; auto: ucx if every rank has RDMA hardware, and the window has the "
     "acc_single_intrinsic key, or is not dynamic and has at most 64 bytes a rank. A window "
     "follows its rank 0"},
    {"progress_thread", MCA_BASE_VAR_TYPE_INT, &newrma_settings.progress_thread, switch_choices,
     "Whether a thread serves other ranks' operations while this one computes. It starts only if "
     "some window's memory cannot be mapped by all its ranks"},
    {"buffer_limit", MCA_BASE_VAR_TYPE_STRING, &buffer_limit, NULL,
     "Bytes of operations that a process may have buffered or unacknowledged, besides one batch "
     "for each target. Past it, calls wait for their targets"},
    {"shared_memory_limit", MCA_BASE_VAR_TYPE_STRING, &shared_memory_limit, NULL,
     "Bytes that a process may allocate in shared memory, or 0 for what the machine has. Past it, "
     "MPI_Win_allocate and MPI_Alloc_mem use private memory, and MPI_Win_allocate_shared fails"},
    {"statistics", MCA_BASE_VAR_TYPE_INT, &newrma_settings.statistics, switch_choices,
     "Whether each rank prints a window's counters when it is freed, with hints on speed"},
    {"ranks_per_node", MCA_BASE_VAR_TYPE_STRING, &ranks_per_node, NULL,
     "For testing: splits a node into pretend nodes of this many ranks, which talk through UCX. 0 "
     "keeps the real nodes"},
};

static bool is_blank(const char *text)
{
    return '\0' == text[strspn(text, " \t\r\n")];
}

static void read_integer(const char *name, const char *text, int least, int *number)
{
    if (NULL == text) {
        return;
    }
    char *rest = NULL;
    long long value = strtoll(text, &rest, 10);
    if (rest != text && is_blank(rest) && value >= least && value <= INT_MAX) {
        *number = (int) value;
    } else {
        newrma_say("ignoring osc_newrma_%s=\"%s\": it takes a whole number from %d to %d", name,
                   text, least, INT_MAX);
    }
}

static void read_size(const char *name, const char *text, size_t *size)
{
    static const char units[] = "kmgt";
    if (NULL == text) {
        return;
    }
    /* In the C locale, whatever the program has set. */
    locale_t plain = newrma_allocated(newlocale(LC_ALL_MASK, "C", NULL));
    char *rest = NULL;
    double bytes = strtod_l(text, &rest, plain);
    freelocale(plain);
    bool has_number = rest != text;
    rest += strspn(rest, " \t");
    const char *unit = '\0' == *rest ? NULL : strchr(units, tolower((unsigned char) *rest));
    if (NULL != unit) {
        bytes *= (double) (UINT64_C(1) << 10 * (unit - units + 1));
        rest += 1 + (0 == strncasecmp(rest + 1, "ib", 2));
    }
    rest += 'b' == tolower((unsigned char) *rest);
    if (has_number && is_blank(rest) && bytes >= 0 && bytes < (double) PTRDIFF_MAX) {
        *size = (size_t) bytes;
    } else {
        newrma_say("ignoring osc_newrma_%s=\"%s\": it takes a size such as 65536, 16M or 1.5 GiB",
                   name, text);
    }
}

int newrma_parameters_register(const mca_base_component_t *component)
{
    newrma_settings = defaults;
    priority = AS_TEXT(DEFAULT_PRIORITY);
    ranks_per_node = "0";
    buffer_limit = AS_TEXT(DEFAULT_BUFFER_LIMIT);
    shared_memory_limit = "0";
    for (size_t i = 0; i < NEWRMA_COUNT_OF(parameters); i++) {
        mca_base_var_enum_t *choices = NULL;
        if (NULL != parameters[i].choices) {
            mca_base_var_enum_create(parameters[i].name, parameters[i].choices, &choices);
        }
        int index = mca_base_component_var_register(
            component, parameters[i].name, parameters[i].help, parameters[i].type, choices, 0, 0,
            OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_READONLY, parameters[i].value);
        if (NULL != choices) {
            OBJ_RELEASE(choices);
        }
        if (index < 0) {
            return index;
        }
    }
    read_integer("priority", priority, INT_MIN, &newrma_settings.priority);
    read_integer("ranks_per_node", ranks_per_node, 0, &newrma_settings.ranks_per_node);
    read_size("buffer_limit", buffer_limit, &newrma_settings.buffer_limit);
    read_size("shared_memory_limit", shared_memory_limit, &newrma_settings.shared_memory_limit);
    return OMPI_SUCCESS;
}
