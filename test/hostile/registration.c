/* Registration on a network with real keys: one that is refused, and UCX's cache of them. */
#include "support.h"

#include <string.h>
#include <sys/mman.h>

/* The job must be unable to register this much. */
#define TOO_MUCH ((size_t) 64 << 20)
#define TRANSFER ((size_t) 256 << 10)

enum { REMAPS = 4 };

static int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (; NULL != (text = strstr(text, part)); text++) {
        count++;
    }
    return count;
}

/* Its routes are not declared, since they are not those that the settings ask for. */
static void use_unregistered_window(const variant_t *variant)
{
    window_t *window = window_open(variant, TOO_MUCH);
    word_t value = window->rank + 1;
    word_t fetched = 0;
    MPI_Aint first = window_at(window, window->next, 0);
    epoch_begin(window, window->next);
    MPI_Put(&value, 1, MPI_INT64_T, window->next, first, 1, MPI_INT64_T, window->win);
    MPI_Win_flush(window->next, window->win);
    MPI_Accumulate(&value, 1, MPI_INT64_T, window->next, first, 1, MPI_INT64_T, MPI_SUM,
                   window->win);
    MPI_Win_flush(window->next, window->win);
    MPI_Get(&fetched, 1, MPI_INT64_T, window->next, first, 1, MPI_INT64_T, window->win);
    epoch_end(window);
    CHECK_EQUAL(2 * value, fetched);
    CHECK_EQUAL(3, route_counter(window->counters, ROUTE_AM, "operations"));
    window_expect(window, window->next, TRAFFIC_SPARSE);
    window_close(window);
}

/* For one rank a node. */
static void refusal_falls_back_and_says_so_once(const variant_t *variant)
{
    const flavor_t flavors[] = {FLAVOR_CREATE_MALLOC, FLAVOR_ALLOCATE, FLAVOR_DYNAMIC_MALLOC};
    capture_begin();
    for (int i = 0; i < COUNT_OF(flavors); i++) {
        use_unregistered_window(&(variant_t){flavors[i], SYNC_SHARED, variant->comm});
    }
    const char *said = capture_end();
    CHECK(1 == occurrences(said, "cannot register") && NULL == strstr(said, "FAILED"),
          "the process said:\n%s", said);
}

static char *map_anew(char *place)
{
    REQUIRE(NULL == place || 0 == munmap(place, 3 * TRANSFER));
    char *memory =
        mmap(place, 3 * TRANSFER, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | (NULL == place ? 0 : MAP_FIXED_NOREPLACE), -1, 0);
    REQUIRE(MAP_FAILED != memory);
    return memory;
}

/* A stale entry of the cache would still name the old pages: of the window, source or result. */
static void new_pages_at_an_old_address_are_used(const variant_t *variant)
{
    window_t *window = window_open(variant, 0);
    char *memory = NULL;
    for (unsigned round = 0; round < REMAPS; round++) {
        memory = map_anew(memory);
        char *source = memory + TRANSFER;
        char *result = source + TRANSFER;
        pattern_fill(source, TRANSFER, round);
        MPI_Win_attach(window->win, memory, TRANSFER);
        operation_t transfer = {CALL_PUT, window->next, .layout = {TRANSFER, MPI_BYTE}, source,
                                result};
        MPI_Sendrecv(&memory, 1, MPI_AINT, window->previous, 0, &transfer.offset, 1, MPI_AINT,
                     window->next, 0, window->comm, MPI_STATUS_IGNORE);
        for (; transfer.call <= CALL_GET; transfer.call++) {
            epoch_begin(window, window->next);
            operation_issue(window, transfer, NULL);
            epoch_end(window);
        }
        CHECK_BYTES(source, memory, TRANSFER);
        CHECK_BYTES(source, result, TRANSFER);
        MPI_Win_detach(window->win, memory);
    }
    CHECK_EQUAL(2 * REMAPS, route_counter(window->counters, ROUTE_NATIVE, "operations"));
    window_close(window);
    munmap(memory, 3 * TRANSFER);
}

static const test_case_t cases[] = {
    {"refusal-falls-back-and-says-so-once", refusal_falls_back_and_says_so_once,
     .needs = NEEDS_NODES | NEEDS_OWN_JOB},
    {"new-pages-at-an-old-address-are-used", new_pages_at_an_old_address_are_used,
     .flavors = FLAVOR_DYNAMIC_MALLOC, .syncs = SYNC_SHARED, .needs = NEEDS_NODES | NEEDS_OWN_JOB},
};

const test_suite_t registration_suite = TEST_SUITE("registration", cases);
