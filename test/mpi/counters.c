/* The MPI_T performance variables count exactly what they say. */
#include "suites.h"

enum { COUNT = 3, MAX_BYTES = COUNT * sizeof(word_t) };

typedef struct {
    unsigned long long operations[ROUTE_COUNT];
    unsigned long long bytes[ROUTE_COUNT];
} totals_t;

static totals_t read_totals(const window_t *window)
{
    totals_t totals;
    for (route_t route = 0; route < ROUTE_COUNT; route++) {
        totals.operations[route] = route_counter(window->counters, route, "operations");
        totals.bytes[route] = route_counter(window->counters, route, "bytes");
    }
    return totals;
}

static void check_counted_once(window_t *window, operation_t operation, traffic_t kind)
{
    int size;
    MPI_Type_size(operation.layout.type, &size);
    static const word_t source[MAX_BYTES];
    word_t result[MAX_BYTES];
    operation.source = operation.compare = source;
    operation.result = result;
    totals_t before = read_totals(window);
    operation_issue(window, operation, NULL);
    MPI_Win_flush(operation.target, window->win);
    totals_t after = read_totals(window);

    unsigned routes = routes_for(window_reach(window, operation.target), kind);
    unsigned long long total = 0;
    for (route_t route = 0; route < ROUTE_COUNT; route++) {
        check_context("%s of kind %d on rank %d, route %s", call_traits[operation.call].name, kind,
                      operation.target, route_name(route));
        unsigned long long operations = after.operations[route] - before.operations[route];
        CHECK(0 == operations || routes & 1U << route, "the wrong route served it");
        CHECK_EQUAL(operations * size * operation.layout.count,
                    after.bytes[route] - before.bytes[route]);
        total += operations;
    }
    CHECK_EQUAL(1, total);
}

static void each_operation_on_its_route(const variant_t *variant)
{
    size_t share = 2 * MAX_BYTES;
    window_t *window = window_open(variant, variant_size(variant) * share);
    MPI_Datatype sparse;
    MPI_Type_vector(COUNT, 1, 2, MPI_INT, &sparse);
    MPI_Type_commit(&sparse);
    window_lock_all(window);
    for (int i = 0; i < window->size * CALL_COUNT; i++) {
        operation_t operation = {i % CALL_COUNT, i / CALL_COUNT, .offset = window->rank * share};
        const call_traits_t *traits = &call_traits[operation.call];
        operation.layout = (layout_t){traits->single ? 1 : COUNT, MPI_INT64_T};
        check_counted_once(window, operation, traits->atomic ? TRAFFIC_WORDS : TRAFFIC_DENSE);
        operation.layout = (layout_t){1, traits->atomic ? MPI_SHORT : sparse};
        check_counted_once(window, operation, traits->atomic ? TRAFFIC_ELEMENTS : TRAFFIC_SPARSE);
    }
    MPI_Type_free(&sparse);
    window_close(window);
}

static unsigned long long batches(const window_t *window)
{
    return route_counter(window->counters, ROUTE_RING, "batches")
           + route_counter(window->counters, ROUTE_AM, "batches");
}

/* Bytes take the stream under every setting. */
static void add_a_byte(window_t *window)
{
    static const uint8_t one = 1;
    operation_issue(
        window,
        (operation_t){CALL_ACCUMULATE, window->next, 0, {1, MPI_UINT8_T}, &one, .op = MPI_SUM},
        NULL);
}

static void small_operations_are_batched(const variant_t *variant)
{
    enum { OPERATIONS = 10000 };
    window_t *window = window_open(variant, 1);
    window_lock_all(window);
    for (int i = 0; i < OPERATIONS; i++) {
        add_a_byte(window);
    }
    window_settle(window);
    unsigned long long sent = batches(window);
    CHECK(0 < sent && sent < OPERATIONS / 4, "%llu batches", sent);

    MPI_Win_flush(window->next, window->win);
    MPI_Win_flush_all(window->win);
    CHECK_EQUAL(sent, batches(window));
    CHECK_EQUAL((uint8_t) OPERATIONS, *(uint8_t *) window->base);
    window_close(window);
}

static void lock_and_operation_make_one_round_trip(const variant_t *variant)
{
    enum { EPOCHS = 10 };
    window_t *window = window_open(variant, 1);
    for (int i = 0; i < EPOCHS; i++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, window->next, 0, window->win);
        add_a_byte(window);
        MPI_Win_unlock(window->next, window->win);
    }
    bool remote = ROUTE_AM == window_reach(window, window->next).plain;
    unsigned long long trips = counters_read(window->counters, "round_trips");
    CHECK(trips <= (remote ? EPOCHS : 0) && remote == (0 < trips), "%llu round trips", trips);
    window_close(window);
}

static void lock_all_sends_nothing(const variant_t *variant)
{
    window_t *window = window_open(variant, 1);
    MPI_Win_lock_all(0, window->win);
    MPI_Win_flush_all(window->win);
    MPI_Win_unlock_all(window->win);
    CHECK_EQUAL(0, batches(window));
    CHECK(0 < counters_read(window->counters, "state_bytes"), "a window has some state");
    window_close(window);
}

/* No rank can know that the other has begun to wait, so they try until it has. */
static void waits_for_locks(const variant_t *variant)
{
    window_t *window = window_open(variant, 1);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, window->rank, 0, window->win);
    MPI_Win_unlock(window->rank, window->win);
    CHECK_EQUAL(0, counters_read(window->counters, "lock_waits"));
    MPI_Barrier(window->comm);
    for (int waited = 0; !waited;) {
        if (0 != window->rank) {
            MPI_Barrier(window->comm);
        }
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        if (0 == window->rank) {
            MPI_Barrier(window->comm);
            dawdle();
        }
        MPI_Win_unlock(0, window->win);
        waited = 0 < counters_read(window->counters, "lock_waits");
        MPI_Allreduce(MPI_IN_PLACE, &waited, 1, MPI_INT, MPI_LOR, window->comm);
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"each-operation-on-its-route", each_operation_on_its_route, .flavors = FLAVORS_ALL,
     .needs = NEEDS_NEWRMA},
    {"small-operations-are-batched", small_operations_are_batched, .flavors = FLAVOR_CREATE_MALLOC,
     .min_ranks = 2, .needs = NEEDS_NEWRMA},
    {"lock-and-operation-make-one-round-trip", lock_and_operation_make_one_round_trip,
     .needs = NEEDS_NEWRMA},
    {"lock-all-sends-nothing", lock_all_sends_nothing, .flavors = FLAVORS_BY_ROUTE,
     .needs = NEEDS_NEWRMA},
    {"waits-for-locks", waits_for_locks, .flavors = FLAVOR_SHARED, .min_ranks = 2,
     .needs = NEEDS_NEWRMA},
};

const test_suite_t counters_suite = TEST_SUITE("counters", cases);
