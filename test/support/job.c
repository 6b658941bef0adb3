#include "job.h"

#include "check.h"
#include "variables.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

job_t job;

static bool environment_is(const char *variable, const char *value)
{
    const char *text = getenv(variable);
    return NULL != text && 0 == strcasecmp(value, text);
}

long job_setting(const char *variable, long fallback)
{
    const char *text = getenv(variable);
    if (NULL == text || '\0' == text[0]) {
        return fallback;
    }
    char *end;
    long value = strtol(text, &end, 10);
    REQUIRE(CHECK('\0' == *end, "%s is \"%s\", not a whole number", variable, text));
    return value;
}

/* The environment is asked too, so that a setting which the component ignores fails the job. */
static offload_t offload_setting(const char *variable, const char *forced)
{
    const char *parameter = strrchr(variable, '_') + 1;
    if (environment_is(variable, forced) || parameter_is(parameter, forced)) {
        return OFFLOAD_ALWAYS;
    }
    bool may_have_hardware = !environment_is("UCX_TLS", "tcp,self");
    return parameter_is(parameter, "auto") && may_have_hardware ? OFFLOAD_MAYBE : OFFLOAD_NEVER;
}

/* A node is named by its lowest rank. */
static void find_nodes(int ranks_per_node)
{
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &job.host);
    int local_rank;
    MPI_Comm_rank(job.host, &local_rank);
    MPI_Comm node;
    MPI_Comm_split(job.host, 0 == ranks_per_node ? 0 : local_rank / ranks_per_node, 0, &node);
    MPI_Allreduce(&job.rank, &job.node, 1, MPI_INT, MPI_MIN, node);
    MPI_Comm_free(&node);
    int leads = job.rank == job.node;
    MPI_Allreduce(&leads, &job.node_count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

void job_start(int thread_level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    job.threads = MPI_THREAD_MULTIPLE == provided;
    /* Before MPI_Init this would load every component that the launcher left out. */
    MPI_T_init_thread(thread_level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job.size);

    bool alone = NULL == getenv("NEWRMA_TEST_OSC") || environment_is("NEWRMA_TEST_OSC", "newrma");
    job.newrma = job_setting("NEWRMA_TEST_SERVED", alone);
    if (job.newrma) {
        job.progress_thread = parameter_read("progress_thread");
        job.transfers = offload_setting("OMPI_MCA_osc_newrma_transfers", "native");
        job.atomics = offload_setting("OMPI_MCA_osc_newrma_atomics", "ucx");
    }
    find_nodes(job.newrma ? (int) parameter_read("ranks_per_node") : 0);
    REQUIRE(!job.newrma || job_setting("NEWRMA_TEST_NODES", 1) <= job.node_count);
}

void job_finish(void)
{
    MPI_Comm_free(&job.host);
    MPI_T_finalize();
    MPI_Finalize();
}
