/* A key is the number of a registration. No number is used twice, so a stale key always shows. */
#include "network.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct ucp_mem {
    uint64_t number;
    uintptr_t start;
    size_t size;
};

static void *registrations; /* a tsearch tree by number */
static uint64_t last_number;

static int compare_numbers(const void *left, const void *right)
{
    const struct ucp_mem *a = left;
    const struct ucp_mem *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

EXPORT ucs_status_t ucp_mem_map(ucp_context_h context, const ucp_mem_map_params_t *params,
                                ucp_mem_h *memh_p)
{
    (void) context;
    if (params->length > setting("NEWRMA_HOSTILE_LOCKABLE", UINT64_MAX)) {
        tally.refusals++;
        return UCS_ERR_IO_ERROR;
    }
    *memh_p = allocate(sizeof **memh_p);
    **memh_p = (struct ucp_mem){++last_number, (uintptr_t) params->address, params->length};
    return NULL == tsearch(*memh_p, &registrations, compare_numbers) ? UCS_ERR_NO_MEMORY : UCS_OK;
}

EXPORT ucs_status_t ucp_mem_unmap(ucp_context_h context, ucp_mem_h memh)
{
    (void) context;
    tdelete(memh, &registrations, compare_numbers);
    free(memh);
    return UCS_OK;
}

void *registered_memory(const packet_t *packet)
{
    ucp_mem_h *found =
        tfind(&(struct ucp_mem){.number = packet->registration}, &registrations, compare_numbers);
    if (NULL == found) {
        violation("a key was used after its memory was deregistered");
    }
    uint64_t offset = packet->address - (*found)->start;
    if (offset > (*found)->size || packet->size > (*found)->size - offset) {
        violation("an access lies outside the memory of its key");
    }
    return (void *) packet->address;
}

EXPORT ucs_status_t ucp_rkey_pack(ucp_context_h context, ucp_mem_h memh, void **rkey_buffer_p,
                                  size_t *size_p)
{
    (void) context;
    *size_p = sizeof memh->number;
    *rkey_buffer_p = memcpy(allocate(*size_p), &memh->number, *size_p);
    return UCS_OK;
}

EXPORT void ucp_rkey_buffer_release(void *rkey_buffer)
{
    free(rkey_buffer);
}

EXPORT ucs_status_t ucp_ep_rkey_unpack(ucp_ep_h ep, const void *rkey_buffer, ucp_rkey_h *rkey_p)
{
    ucp_rkey_h key = allocate(sizeof *key);
    memcpy(&key->registration, rkey_buffer, sizeof key->registration);
    key->endpoint = ep;
    *rkey_p = key;
    return UCS_OK;
}

EXPORT void ucp_rkey_destroy(ucp_rkey_h rkey)
{
    if (0 != rkey->open_transfers) {
        violation("a key was destroyed before its transfers were flushed");
    }
    free(rkey);
}
