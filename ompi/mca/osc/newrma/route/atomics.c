#include "route/atomics.h"

#include "base/system.h"
#include "compat/report.h"
#include "route/native.h"
#include "route/pending.h"
#include "route/stream.h"
#include "window/progress.h"

/* The elements of one operation have different addresses, so this many go at once. */
#define AT_ONCE 64

typedef union {
    uint64_t word;
    char bytes[sizeof(uint64_t)];
} value_t;

typedef struct {
    uintptr_t offset;
    newrma_remote_t remote; /* no key: the element is left to the executor */
    _Alignas(8) char operand[2 * sizeof(uint64_t)];
    value_t expected, result;
    bool is_done;
} element_t;

typedef struct {
    newrma_completion_t done;
    size_t in_flight;
    bool has_failed;
    newrma_action_t action;
    size_t size;
    size_t count;
    element_t elements[AT_ONCE];
} group_t;

typedef struct {
    newrma_completion_t done;
    newrma_native_t *native;
    value_t operand, result;
} posted_t;

static void on_atomic(newrma_completion_t *completion, bool succeeded)
{
    group_t *group = NEWRMA_CONTAINER_OF(completion, group_t, done);
    group->in_flight--;
    group->has_failed |= !succeeded;
}

/* False if it takes a loop of compare-and-swap. */
static bool has_own_atomic(newrma_action_t action, newrma_atomic_op_t *op)
{
    switch (newrma_op(action)) {
    case NEWRMA_NO_OP: /* adds 0 */
    case NEWRMA_SUM:
        *op = NEWRMA_ATOMIC_ADD;
        return NEWRMA_NO_OP == newrma_op(action) || newrma_element(action) <= NEWRMA_UINT64;
    case NEWRMA_REPLACE:
        *op = NEWRMA_ATOMIC_SWAP;
        return NEWRMA_SHORT_INT != newrma_element(action);
    case NEWRMA_BAND:
        *op = NEWRMA_ATOMIC_AND;
        return true;
    case NEWRMA_BOR:
        *op = NEWRMA_ATOMIC_OR;
        return true;
    case NEWRMA_BXOR:
        *op = NEWRMA_ATOMIC_XOR;
        return true;
    default:
        return false;
    }
}

static void start(group_t *group, element_t *element)
{
    newrma_atomic_op_t op;
    const void *operand = element->operand;
    element->is_done = true;
    if (NEWRMA_COMPARE_SWAP == newrma_op(group->action)) {
        op = NEWRMA_ATOMIC_COMPARE_SWAP;
        memcpy(element->result.bytes, element->operand, group->size);
        operand = element->operand + group->size;
    } else if (!has_own_atomic(group->action, &op)) {
        /* The last result is the guess at the target's value. */
        op = NEWRMA_ATOMIC_COMPARE_SWAP;
        element->expected = element->result;
        newrma_action_kernel(group->action)
            ->dense(element->result.bytes, element->operand, group->size);
        operand = element->expected.bytes;
        element->is_done = false;
    }
    group->in_flight++;
    newrma_engine.ucx->atomic(element->remote, op, group->size, operand, element->result.bytes,
                              &group->done);
}

static bool may_be_posted(newrma_action_t action, newrma_atomic_op_t *op)
{
    return !newrma_fetches(action) && has_own_atomic(action, op) && NEWRMA_ATOMIC_SWAP != *op;
}

static void on_posted(newrma_completion_t *completion, bool succeeded)
{
    posted_t *posted = NEWRMA_CONTAINER_OF(completion, posted_t, done);
    newrma_native_end(posted->native, succeeded);
    free(posted);
}

/* It fetches all the same, as the answer shows completion with no flush. */
static void post(newrma_native_t *native, const group_t *group, newrma_atomic_op_t op)
{
    newrma_native_await_room(native);
    native->posted =
        0 == native->posted || group->action == native->posted ? group->action : UINT32_MAX;
    for (const element_t *element = group->elements; element < group->elements + group->count;
         element++) {
        if (!element->is_done) {
            posted_t *posted = newrma_allocated(malloc(sizeof *posted));
            *posted = (posted_t){.done = {on_posted}, .native = native};
            memcpy(posted->operand.bytes, element->operand, sizeof posted->operand);
            newrma_native_begin(native);
            newrma_engine.ucx->atomic(element->remote, op, group->size, posted->operand.bytes,
                                      posted->result.bytes, &posted->done);
        }
    }
}

static void await_posted(newrma_native_t *native, newrma_action_t action)
{
    if (0 != native->posted && action != native->posted) {
        uint64_t last = native->issued;
        newrma_native_flush(native->peer, true);
        /* Other threads may have posted more meanwhile. */
        native->posted = last == native->issued ? 0 : native->posted;
    }
}

static void await_group(newrma_peer_t *peer, const group_t *group)
{
    newrma_count(&peer->window->counters.round_trips, 1);
    for (unsigned turns = 0; group->in_flight > 0;) {
        newrma_wait_turn_locked(&turns);
    }
}

static bool is_one_block(const group_t *group)
{
    const newrma_remote_t *first = &group->elements[0].remote;
    size_t i = 1;
    while (i < group->count && first->key == group->elements[i].remote.key
           && first->address + i * group->size == group->elements[i].remote.address) {
        i++;
    }
    return i == group->count;
}

/* One get spares each element a compare-and-swap that would fail. A torn value is just a bad guess.
 */
static void guess_values(newrma_peer_t *peer, group_t *group)
{
    char values[AT_ONCE * sizeof(value_t)];
    group->in_flight++;
    newrma_engine.ucx->get(group->elements[0].remote, values, group->count * group->size,
                           &group->done);
    await_group(peer, group);
    for (size_t i = 0; i < group->count && !group->has_failed; i++) {
        memcpy(group->elements[i].result.bytes, values + i * group->size, group->size);
    }
}

static int update_by_ucx(newrma_peer_t *peer, group_t *group)
{
    newrma_atomic_op_t op;
    if (may_be_posted(group->action, &op)) {
        post(peer->native, group, op);
        return MPI_SUCCESS;
    }
    if (group->count > 2 && !has_own_atomic(group->action, &op) && is_one_block(group)) {
        guess_values(peer, group);
    }
    for (bool again = true; again && !group->has_failed;) {
        for (size_t i = 0; i < group->count; i++) {
            if (!group->elements[i].is_done) {
                start(group, &group->elements[i]);
            }
        }
        await_group(peer, group);
        again = false;
        for (size_t i = 0; i < group->count; i++) {
            element_t *element = &group->elements[i];
            element->is_done = element->is_done || element->result.word == element->expected.word;
            again = again || !element->is_done;
        }
    }
    return group->has_failed
               ? NEWRMA_ERROR(MPI_ERR_OTHER, "UCX failed an atomic update at rank %d", peer->rank)
               : MPI_SUCCESS;
}

static int locate_word(newrma_peer_t *peer, uintptr_t offset, size_t size, newrma_remote_t *remote)
{
    int error = newrma_native_open(peer, (newrma_range_t){offset, size}, remote);
    if (MPI_SUCCESS != error || 0 != (remote->address & (size - 1))) {
        remote->key = NULL;
    }
    return error;
}

/* Takes the operation's next elements, and counts those that UCX can update. */
static int gather(newrma_peer_t *peer, newrma_operation_t *operation, group_t *group, size_t *words)
{
    size_t operand_bytes = newrma_action_operand_bytes(group->action, group->size);
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < group->count && MPI_SUCCESS == error; i++) {
        element_t *element = &group->elements[i];
        *element = (element_t){.offset = newrma_cursor_take_run(&operation->target, group->size)};
        if (operand_bytes > 0) {
            newrma_cursor_read(&operation->operand, element->operand, operand_bytes);
        }
        error = locate_word(peer, element->offset, group->size, &element->remote);
        element->is_done = NULL == element->remote.key;
        *words += !element->is_done;
    }
    return error;
}

static int update_by_host(newrma_peer_t *peer, group_t *group, newrma_host_route_t *host)
{
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < group->count && MPI_SUCCESS == error; i++) {
        element_t *element = &group->elements[i];
        if (NULL == element->remote.key) {
            newrma_operation_t single;
            newrma_operation_init_dense(&single, group->action, element->offset, group->size,
                                        element->operand, element->result.bytes);
            newrma_engine_unlock();
            error = host(peer, &single, false);
            newrma_engine_lock();
        }
    }
    newrma_stream_await(peer, newrma_stream_start_flush(peer, true));
    return MPI_SUCCESS == error ? newrma_take_error(peer) : error;
}

static int issue_groups(newrma_peer_t *peer, newrma_operation_t *operation,
                        newrma_host_route_t *host)
{
    group_t group;
    group.done.done = on_atomic;
    group.in_flight = 0;
    group.has_failed = false;
    group.action = operation->action;
    group.size = newrma_element_size(operation->action);
    int error = MPI_SUCCESS;
    for (size_t left = operation->bytes / group.size; left > 0 && MPI_SUCCESS == error;
         left -= group.count) {
        size_t words = 0;
        group.count = newrma_min(left, AT_ONCE);
        error = gather(peer, operation, &group, &words);
        if (MPI_SUCCESS == error && words > 0) {
            error = update_by_ucx(peer, &group);
        }
        if (MPI_SUCCESS == error && words < group.count) {
            error = update_by_host(peer, &group, host);
        }
        for (size_t i = 0; i < group.count && newrma_fetches(group.action) && MPI_SUCCESS == error;
             i++) {
            newrma_cursor_write(&operation->result, group.elements[i].result.bytes, group.size,
                                newrma_action_copier(group.action));
        }
    }
    return error;
}

/* Whether no element at all can go by UCX, as far as that is quick to see. */
static int is_all_for_host(newrma_peer_t *peer, const newrma_operation_t *operation, bool *answer)
{
    newrma_remote_t remote;
    size_t size = newrma_element_size(operation->action);
    int error = newrma_keys_locate(
        peer, (newrma_range_t){operation->hull_start, operation->hull_size}, &remote);
    bool in_one_region = MPI_SUCCESS == error && NULL != remote.connection;
    *answer =
        in_one_region
        && (NULL == remote.key
            || (newrma_cursor_is_dense(&operation->target) && 0 != (remote.address & (size - 1))));
    return error;
}

int newrma_atomics_issue(newrma_peer_t *peer, newrma_operation_t *operation,
                         newrma_host_route_t *host)
{
    bool for_host = false;
    newrma_engine_lock();
    int error = is_all_for_host(peer, operation, &for_host);
    if (MPI_SUCCESS == error && !for_host) {
        peer->native->keyring.users++;
        await_posted(peer->native, operation->action);
        error = issue_groups(peer, operation, host);
        peer->native->keyring.users--;
    }
    if (MPI_SUCCESS == error && !for_host) {
        newrma_count_operation(&peer->window->counters.traffic[NEWRMA_ROUTE_ATOMIC],
                               operation->bytes);
    }
    newrma_engine_unlock();
    return for_host ? host(peer, operation, true) : error;
}
