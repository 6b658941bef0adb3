#include "network.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

tally_t tally;

static uint64_t seed;
static char any_request;

void violation(const char *what)
{
    fprintf(stderr, "# hostile network, seed %" PRIu64 ", FAILED: %s\n", seed, what);
    _Exit(EXIT_FAILURE);
}

/* Linking to UCX would load it into jobs that must do without, and RTLD_NEXT does not see it. */
void *real_function(const char *name)
{
    void *library = dlopen("libucp.so.0", RTLD_NOW | RTLD_NOLOAD);
    void *function = NULL == library ? NULL : dlsym(library, name);
    if (NULL == function) {
        violation("UCX is not loaded");
    }
    return function;
}

void *allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (NULL == memory) {
        violation("out of memory");
    }
    return memory;
}

uint64_t setting(const char *variable, uint64_t fallback)
{
    const char *text = getenv(variable);
    if (NULL == text || '\0' == *text) {
        return fallback;
    }
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (0 != errno || '\0' != *end) {
        fprintf(stderr, "# %s is \"%s\"\n", variable, text);
        violation("a setting is not a whole number");
    }
    return value;
}

ucs_status_ptr_t request_start(request_t *request, const ucp_request_param_t *parameters)
{
    if (0 == (parameters->op_attr_mask & UCP_OP_ATTR_FIELD_CALLBACK)) {
        violation("an operation has no callback, which this network needs");
    }
    *request = (request_t){parameters->cb.send, parameters->user_data};
    return &any_request;
}

void request_finish(request_t *request, ucs_status_t status)
{
    request_t finished = *request;
    request->callback = NULL;
    if (NULL != finished.callback) {
        finished.callback(&any_request, status, finished.argument);
    }
}

EXPORT void ucp_request_free(void *request)
{
    if (&any_request != request) {
        REAL(ucp_request_free)(request);
    }
}

EXPORT ucs_status_t ucp_worker_create(ucp_context_h context, const ucp_worker_params_t *params,
                                      ucp_worker_h *worker_p)
{
    ucs_status_t status = REAL(ucp_worker_create)(context, params, worker_p);
    if (UCS_OK == status) {
        seed = setting("NEWRMA_HOSTILE_SEED", 1);
        agenda_open(*worker_p, seed + (setting("OMPI_COMM_WORLD_RANK", 0) << 32));
        packets_listen(*worker_p);
    }
    return status;
}

EXPORT void ucp_worker_destroy(ucp_worker_h worker)
{
    fprintf(stderr,
            "# hostile network, seed %" PRIu64 ": held_puts=%lu overtaken_puts=%lu "
            "overtaken_messages=%lu gets=%lu split_atomics=%lu refusals=%lu\n",
            seed, tally.held_puts, tally.overtaken_puts, tally.overtaken_messages, tally.gets,
            tally.split_atomics, tally.refusals);
    REAL(ucp_worker_destroy)(worker);
}
