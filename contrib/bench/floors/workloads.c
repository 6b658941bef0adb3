#include "floors.h"

static const named_workload_t floors[] = {
    {"memcpy", &memcpy_workload},
    {"cache_line", &cache_line_workload},
    {"ucx", &ucx_workload},
};

/* Any other case is a transfer, which binding.c serves in this program. */
const workload_t *workload_choose(case_t *spec)
{
    const named_workload_t *named = CASE_CHOOSE(spec, floors);
    return NULL == named ? &transfer_workload : named->workload;
}
