#include "workload.h"

static const named_workload_t workloads[] = {
    {"window", &creation_workload},
    {"attach", &attach_workload},
    {"random_access", &random_access_workload},
    {"halo", &halo_workload},
    {"hash_table", &hash_table_workload},
    {"tasks", &tasks_workload},
};

const workload_t *workload_choose(case_t *spec)
{
    const named_workload_t *named = CASE_CHOOSE(spec, workloads);
    return NULL == named ? &transfer_workload : named->workload;
}
