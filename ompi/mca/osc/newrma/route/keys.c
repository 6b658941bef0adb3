#include "route/keys.h"

#include "base/system.h"
#include "compat/report.h"
#include "route/batch.h"
#include "route/native.h"
#include "route/notice.h"
#include "route/stream.h"

#include <search.h>

typedef struct {
    newrma_description_t description;
    newrma_registration_t registration;
    newrma_peer_t **holders; /* kept only in a dynamic window */
    size_t holder_count;
} exposure_t;

typedef struct newrma_held_key {
    newrma_range_t range;
    uint64_t address;
    newrma_key_t key; /* NULL for memory that is not registered */
    struct newrma_held_key *next_retired;
} held_key_t;

/* Both kinds of tree entry start with their range. */
static int compare_ranges(const void *left, const void *right)
{
    const newrma_range_t *a = left;
    const newrma_range_t *b = right;
    return a->start >= b->start ? a->start - b->start >= b->size
                                : -(b->start - a->start >= a->size);
}

static void *find(void *const *tree, uintptr_t offset)
{
    void **entry = tfind(&(newrma_range_t){offset, 1}, tree, compare_ranges);
    return NULL == entry ? NULL : *entry;
}

static exposure_t *expose(newrma_window_t *window, uintptr_t offset)
{
    newrma_region_t region = {.size = window->common_shape.size};
    if (MPI_WIN_FLAVOR_DYNAMIC == window->flavor
            ? !newrma_regions_find(&window->regions, offset, &region)
            : offset >= region.size) {
        return NULL;
    }
    exposure_t *exposure = newrma_allocated(calloc(1, sizeof *exposure));
    uintptr_t address = (uintptr_t) window->memory + region.start;
    const char *failure = newrma_engine.ucx->expose(
        (void *) address, region.size, &exposure->registration, exposure->description.packed_key);
    exposure->description.range = (newrma_range_t){region.start, region.size};
    exposure->description.address = NULL == failure ? address : 0;
    static bool has_said;
    if (NULL != failure && !has_said) {
        has_said = true;
        newrma_say("cannot register %zu bytes with UCX (%s), so this process will serve accesses "
                   "to them itself; is `ulimit -l` too low?",
                   region.size, failure);
    }
    newrma_allocated(tsearch(exposure, &window->exposures, compare_ranges));
    return exposure;
}

void newrma_keys_describe(newrma_peer_t *asker, uintptr_t offset, newrma_description_t *description)
{
    newrma_window_t *window = asker->window;
    exposure_t *exposure = find(&window->exposures, offset);
    if (NULL == exposure && newrma_window_spans_nodes(window)) {
        exposure = expose(window, offset);
    }
    *description = NULL == exposure ? (newrma_description_t){0} : exposure->description;
    if (NULL != exposure && MPI_WIN_FLAVOR_DYNAMIC == window->flavor) {
        exposure->holders = newrma_allocated(
            reallocarray(exposure->holders, exposure->holder_count + 1, sizeof(newrma_peer_t *)));
        exposure->holders[exposure->holder_count++] = asker;
    }
}

static void conceal(void *entry)
{
    exposure_t *exposure = entry;
    if (0 != exposure->description.address) {
        newrma_engine.ucx->conceal(exposure->registration);
    }
    free(exposure->holders);
    free(exposure);
}

int newrma_keys_revoke(newrma_window_t *window, uintptr_t start)
{
    exposure_t *exposure = find(&window->exposures, start);
    if (NULL == exposure) {
        return MPI_SUCCESS;
    }
    tdelete(exposure, &window->exposures, compare_ranges);
    for (size_t i = 0; i < exposure->holder_count; i++) {
        newrma_notice_revoke(exposure->holders[i], start);
    }
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < exposure->holder_count; i++) {
        int its_error = newrma_notice_await_drops(exposure->holders[i]);
        error = MPI_SUCCESS == error ? its_error : error;
    }
    conceal(exposure);
    return error;
}

void newrma_keys_conceal_all(newrma_window_t *window)
{
    tdestroy(window->exposures, conceal);
    window->exposures = NULL;
}

static void destroy_key(void *entry)
{
    held_key_t *held = entry;
    if (NULL != held->key) {
        newrma_engine.ucx->destroy_key(held->key);
    }
    free(held);
}

static int learn_key(newrma_peer_t *peer, newrma_keyring_t *keyring, uintptr_t offset)
{
    /* An answer may be out of date if a revocation was served before this thread looked at it. */
    newrma_description_t description = {0};
    uint64_t drops;
    do {
        drops = keyring->drops;
        int error = newrma_stream_ask_description(peer, offset, &description, sizeof description);
        if (MPI_SUCCESS != error) {
            return error;
        }
        newrma_stream_await(peer, newrma_stream_start_flush(peer, true));
    } while (drops != keyring->drops);
    newrma_connection_t connection = newrma_endpoint_connection(keyring->endpoint);
    if (NULL == connection) {
        return newrma_report_broken_link(peer->rank, keyring->endpoint);
    }
    /* Another thread may have learnt it meanwhile. */
    if (0 == description.range.size || NULL != find(&keyring->tree, offset)) {
        return MPI_SUCCESS;
    }
    newrma_key_t key = NULL;
    const char *failure =
        0 == description.address
            ? NULL
            : newrma_engine.ucx->unpack_key(connection, description.packed_key, &key);
    if (NULL != failure) {
        return NEWRMA_ERROR(MPI_ERR_OTHER, "cannot use rank %d's key: %s", peer->rank, failure);
    }
    held_key_t *held = newrma_allocated(malloc(sizeof *held));
    *held = (held_key_t){description.range, description.address, key, NULL};
    newrma_allocated(tsearch(held, &keyring->tree, compare_ranges));
    return MPI_SUCCESS;
}

int newrma_keys_locate(newrma_peer_t *peer, newrma_range_t range, newrma_remote_t *remote)
{
    newrma_keyring_t *keyring = &newrma_native(peer)->keyring;
    held_key_t *held = keyring->recent;
    if (NULL == held || range.start - held->range.start >= held->range.size) {
        int error = NULL == find(&keyring->tree, range.start)
                        ? learn_key(peer, keyring, range.start)
                        : MPI_SUCCESS;
        if (MPI_SUCCESS != error) {
            return error;
        }
        held = keyring->recent = find(&keyring->tree, range.start);
    }
    if (NULL != NEWRMA_PEEK(&keyring->endpoint->failure)) {
        return newrma_report_broken_link(peer->rank, keyring->endpoint);
    }
    *remote = (newrma_remote_t){0};
    if (NULL != held
        && newrma_fits(range.start - held->range.start, range.size, held->range.size)) {
        *remote = (newrma_remote_t){keyring->endpoint->connection, held->key,
                                    held->address + (range.start - held->range.start)};
    }
    return MPI_SUCCESS;
}

static void destroy_retired(newrma_keyring_t *keyring)
{
    for (held_key_t *held; NULL != (held = keyring->retired); destroy_key(held)) {
        keyring->retired = held->next_retired;
    }
}

void newrma_keys_drop(newrma_peer_t *peer, uintptr_t start)
{
    if (NULL == peer->native) {
        return;
    }
    newrma_keyring_t *keyring = &peer->native->keyring;
    held_key_t *held = find(&keyring->tree, start);
    keyring->drops++;
    keyring->recent = NULL;
    if (NULL != held) {
        tdelete(held, &keyring->tree, compare_ranges);
        held->next_retired = keyring->retired;
        keyring->retired = held;
    }
    if (0 == keyring->users) {
        destroy_retired(keyring);
    }
}

void newrma_keyring_destroy(newrma_keyring_t *keyring)
{
    destroy_retired(keyring);
    tdestroy(keyring->tree, destroy_key);
}
