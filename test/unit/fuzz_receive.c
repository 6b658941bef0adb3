/*
 * A libFuzzer target that feeds newrma_receive. All memory round the window is poisoned, so
 * AddressSanitizer stops at any access outside it, and UCX is a mock that checks what it is given.
 *
 * An input is a byte that picks the window's flavor, and then steps, each with its bytes.
 */
#include "base/system.h"
#include "memory/heap.h"
#include "route/batch.h"
#include "route/keys.h"
#include "route/receive.h"
#include "route/route.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

/* At a fixed, low address, so that inputs for a dynamic window are easy to find and replay. */
#define AREA ((char *) 0x1000000)
#define AREA_BYTES ((size_t) 1 << 20)

enum { RANKS = 3, RESULT_BYTES = 100 };

/* Two adjacent regions, and one after a gap that comes and goes. A fixed window is the first. */
static const struct {
    char *start;
    size_t size;
} pieces[] = {{AREA + 256, 70000}, {AREA + 70256, 61}, {AREA + 70336, 203}};

enum { SUBJECT, EMPTY, FREED, FOREIGN };

typedef enum { MESSAGE, TOGGLE_LOCK, TOGGLE_REGION, EXPECT_REPLY } step_kind_t;

typedef struct {
    uint8_t kind : 2;
    uint8_t window : 2;
    uint8_t is_verbatim : 1; /* otherwise the source is valid, and the sequence number is near */
    uint8_t ahead : 2;
    uint8_t is_stretched : 1; /* the body gets zeros up to 256 times its length */
    uint8_t head_length;
    uint8_t body_length;
} step_t;

static struct {
    newrma_window_t *windows[FREED];
    newrma_endpoint_t *endpoints[RANKS]; /* as by a ring and by UCX, but none to this rank */
    bool holds_lock, has_last_region;
    char *results;
    size_t served[2]; /* replies with data, by whether the window is dynamic */
} run;

static bool is_dynamic(void)
{
    return MPI_WIN_FLAVOR_DYNAMIC == run.windows[SUBJECT]->flavor;
}

static void require_accessible(const void *start, size_t size)
{
    if (NULL != __asan_region_is_poisoned((void *) start, size)) {
        newrma_abort("UCX was given %zu bytes at %p", size, start);
    }
}

static void mock_send(newrma_connection_t connection, newrma_message_t *message)
{
    if (message->body_length > ((newrma_endpoint_t *) connection)->max_body) {
        newrma_abort("a reply of %u bytes does not fit its link", message->body_length);
    }
    require_accessible(message->body, message->body_length);
    run.served[is_dynamic()] +=
        message->body_length > 0 && sizeof(newrma_description_t) != message->body_length;
    message->sent.done(&message->sent, true);
}

static const char *mock_expose(void *start, size_t size, newrma_registration_t *registration,
                               char packed_key[NEWRMA_MAX_PACKED_KEY])
{
    (void) registration, (void) packed_key;
    require_accessible(start, size);
    return "a mock registers nothing";
}

static const newrma_ucx_t mock_ucx = {.send = mock_send, .expose = mock_expose};

static uint64_t key_of(unsigned window)
{
    return newrma_scramble(window + 1);
}

/* What creation leaves behind on rank 0, alone on its node. */
static newrma_window_t *open_window(unsigned number, uint8_t flavor, char *memory, size_t size)
{
    static ompi_win_t handle;
    newrma_window_t *window = newrma_allocated(aligned_alloc(NEWRMA_CACHE_LINE, sizeof *window));
    *window = (newrma_window_t){
        .win = &handle,
        .key = key_of(number),
        .size = RANKS,
        .flavor = flavor,
        .memory = memory,
        .common_shape = {size, 1},
        .peers = newrma_allocated(calloc(RANKS, sizeof *window->peers)),
        .control = newrma_allocated(
            newrma_heap_allocate(sizeof(newrma_control_t) + RANKS, NEWRMA_HEAP_ZEROED)),
        .neighbours = newrma_allocated(calloc(1, sizeof(newrma_neighbour_t))),
        .neighbour_count = 1,
    };
    window->neighbours->control = window->control;
    newrma_regions_init(&window->regions, &window->control->directory);
    for (int rank = 0; rank < RANKS; rank++) {
        newrma_peer_locked(window, rank)->endpoint = run.endpoints[rank];
    }
    newrma_window_listen(window);
    return window;
}

static void close_window(newrma_window_t *window)
{
    newrma_route_close(window, false);
    newrma_window_destroy(window);
}

static void set_piece(size_t piece, bool is_there)
{
    newrma_regions_t *regions = &run.windows[SUBJECT]->regions;
    if (!is_there) {
        newrma_regions_remove(regions, (uintptr_t) pieces[piece].start, &(size_t){0});
        __asan_poison_memory_region(pieces[piece].start, pieces[piece].size);
    } else if (0 == piece || is_dynamic()) {
        newrma_regions_add(regions, (uintptr_t) pieces[piece].start, pieces[piece].size);
        __asan_unpoison_memory_region(pieces[piece].start, pieces[piece].size);
    }
}

/* A block of `length` bytes and no more, at an odd address, that starts with the input's next. */
static char *take(newrma_reader_t *input, size_t bytes, size_t length)
{
    char *block = (char *) newrma_allocated(calloc(1, length + 1)) + 1;
    bytes = newrma_min(bytes, input->left);
    memcpy(block, input->at, bytes);
    input->at += bytes;
    input->left -= bytes;
    return block;
}

static void address(char *bytes, step_t step)
{
    newrma_head_t head;
    memcpy(&head, bytes, sizeof head);
    head.window = FOREIGN == step.window ? head.window : key_of(step.window);
    if (!step.is_verbatim && step.window < FREED) {
        head.source = 1 + head.source % 2;
        head.kind %= NEWRMA_MESSAGE_KINDS;
        newrma_channel_t *channel = newrma_channel(run.windows[step.window]->peers[head.source]);
        head.sequence = channel->next_to_receive[head.kind] + step.ahead;
    }
    memcpy(bytes, &head, sizeof head);
}

static void send_message(newrma_reader_t *input, step_t step)
{
    size_t head_length =
        step.is_verbatim ? step.head_length
                         : sizeof(newrma_head_t) + step.head_length % 2 * sizeof(newrma_record_t);
    size_t body_length = (size_t) step.body_length << (step.is_stretched ? 8 : 0);
    char *head = take(input, head_length, head_length);
    char *body = take(input, step.body_length, body_length);
    if (head_length >= sizeof(newrma_head_t)) {
        address(head, step);
    }
    newrma_receive(head, head_length, body, body_length);
    free(head - 1);
    free(body - 1);
}

/* Makes this rank an origin too, with a result buffer that is dense or runs backwards. */
static void expect_reply(step_t step)
{
    newrma_operation_t get;
    newrma_layout_t backwards;
    newrma_operation_init_dense(&get, newrma_action(NEWRMA_NO_OP, NEWRMA_RAW, true), 0,
                                RESULT_BYTES, NULL, run.results);
    if (step.is_stretched) {
        newrma_layout_init(&backwards, 0);
        newrma_layout_append(&backwards, RESULT_BYTES - 5, 5, RESULT_BYTES / 5, -5);
        backwards.extent = RESULT_BYTES;
        newrma_cursor_init(&get.result, (uintptr_t) run.results, &backwards);
    }
    newrma_batch_expect(newrma_channel(run.windows[SUBJECT]->peers[1]), &get);
}

static void toggle_lock(void)
{
    newrma_lock_t *lock = &run.windows[SUBJECT]->control->lock;
    if (run.holds_lock) {
        newrma_lock_release(lock, NEWRMA_EXCLUSIVE);
    }
    run.holds_lock = !run.holds_lock && newrma_lock_try(lock, NEWRMA_EXCLUSIVE);
}

static void take_step(newrma_reader_t *input)
{
    step_t step;
    memcpy(&step, input->at, sizeof step);
    input->at += sizeof step;
    input->left -= sizeof step;
    if (MESSAGE == step.kind) {
        send_message(input, step);
    } else if (TOGGLE_LOCK == step.kind) {
        toggle_lock();
    } else if (TOGGLE_REGION == step.kind) {
        run.has_last_region = !run.has_last_region;
        set_piece(NEWRMA_COUNT_OF(pieces) - 1, run.has_last_region);
    } else {
        expect_reply(step);
    }
    newrma_retry_claims();
}

/* A run that never got past the checks would prove nothing. */
static void report(void)
{
    printf("fetches served: %zu fixed, %zu dynamic\n", run.served[false], run.served[true]);
}

static size_t below(uint64_t *seed, size_t bound)
{
    return newrma_scramble(++*seed) % bound;
}

typedef struct __attribute__((packed)) {
    step_t step;
    newrma_head_t head;
    newrma_record_t record;
    newrma_series_t series;
    int32_t index[4];
} near_miss_t;

/* A request that blind mutation would seldom make: nearly valid, and near an edge of the window. */
static near_miss_t near_miss(uint64_t seed, bool for_dynamic)
{
    newrma_action_t action = newrma_action(
        below(&seed, 2) ? below(&seed, 2) : below(&seed, NEWRMA_OP_COUNT),
        below(&seed, 4) ? below(&seed, NEWRMA_ELEMENT_COUNT) : NEWRMA_RAW, below(&seed, 2));
    size_t length = newrma_element_size(action) * (1 + below(&seed, below(&seed, 4) ? 2 : 9000));
    size_t piece = for_dynamic ? below(&seed, NEWRMA_COUNT_OF(pieces)) : 0;
    size_t edge = below(&seed, 2) * (pieces[piece].size - length)
                  + (for_dynamic ? (uintptr_t) pieces[piece].start : 0);
    near_miss_t request = {
        .step = {.is_stretched = 1, .body_length = sizeof request - offsetof(near_miss_t, record)},
        .record = newrma_record(action, below(&seed, NEWRMA_RECORD_MISSING),
                                edge + below(&seed, 3) - 1, length),
        .series = {1 + below(&seed, 8), (int64_t) below(&seed, 81) - 40},
    };
    for (size_t i = 0; i < NEWRMA_COUNT_OF(request.index); i++) {
        request.index[i] = (int32_t) below(&seed, 81) - 40;
    }
    return request;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    if (0 != seed % 4 || 0 == size || most <= sizeof(near_miss_t)) {
        return LLVMFuzzerMutate(data, size, most);
    }
    near_miss_t request = near_miss(seed, 0 != data[0] % 2);
    size = newrma_min(size, most - sizeof request);
    memmove(data + 1 + sizeof request, data + 1, size - 1);
    memcpy(data + 1, &request, sizeof request);
    return size + sizeof request;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void) argc, (void) argv;
    if (AREA
            != mmap(AREA, AREA_BYTES, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0)
        || !newrma_inbox_create(&newrma_engine.own, 0)) {
        newrma_abort("cannot map the fuzzer's memory");
    }
    __asan_poison_memory_region(AREA, AREA_BYTES);
    newrma_engine.ucx = &mock_ucx;
    for (int rank = 1; rank < RANKS; rank++) {
        run.endpoints[rank] = newrma_endpoint_by_ucx("", 0);
        run.endpoints[rank]->connection = (newrma_connection_t) run.endpoints[rank];
    }
    run.endpoints[1]->max_body = NEWRMA_RING_MAX_BODY;
    run.results = newrma_allocated(malloc(RESULT_BYTES));
    return atexit(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (0 == size) {
        return 0;
    }
    run.windows[SUBJECT] = 0 == data[0] % 2 ? open_window(SUBJECT, MPI_WIN_FLAVOR_CREATE,
                                                          pieces[0].start, pieces[0].size)
                                            : open_window(SUBJECT, MPI_WIN_FLAVOR_DYNAMIC, NULL, 0);
    run.windows[EMPTY] = open_window(EMPTY, MPI_WIN_FLAVOR_CREATE, AREA, 0);
    open_window(FREED, MPI_WIN_FLAVOR_CREATE, AREA + AREA_BYTES / 2, AREA_BYTES / 2);
    close_window(newrma_window_find(key_of(FREED)));
    for (size_t piece = 0; piece < NEWRMA_COUNT_OF(pieces); piece++) {
        set_piece(piece, true);
    }
    run.holds_lock = false;
    run.has_last_region = true;

    for (newrma_reader_t input = {(const char *) data + 1, size - 1};
         input.left >= sizeof(step_t);) {
        take_step(&input);
    }

    for (size_t piece = 0; piece < NEWRMA_COUNT_OF(pieces); piece++) {
        set_piece(piece, false);
    }
    close_window(run.windows[EMPTY]);
    close_window(run.windows[SUBJECT]);
    return 0;
}
