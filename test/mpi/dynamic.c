/* Attaching and detaching. Each window starts with no memory, so offsets are addresses. */
#include "suites.h"

#include <sys/mman.h>

static window_t *open_locked(const variant_t *variant)
{
    window_t *window = window_open(variant, 0);
    window_lock_all(window);
    return window;
}

/* Tells the previous rank of this rank's memory, and returns the next rank's as a word index. */
static size_t exchange(const window_t *window, const void *memory)
{
    MPI_Aint address;
    MPI_Get_address(memory, &address);
    window_settle(window);
    MPI_Sendrecv_replace(&address, 1, MPI_AINT, window->previous, 0, window->next, 0, window->comm,
                         MPI_STATUS_IGNORE);
    return address / sizeof(word_t);
}

enum { REGIONS = 2000, REGION_STEP = 3 };

static void read_regions(window_t *window, size_t first, int step)
{
    word_t *seen = guarded_alloc(REGIONS * sizeof *seen);
    for (int i = 0; i < REGIONS; i += step) {
        word_get(window, window->next, first + i * REGION_STEP, &seen[i]);
    }
    window_settle(window);
    for (int i = 0; i < REGIONS; i += step) {
        CHECK_EQUAL(window->next * REGIONS + i + 1, seen[i]);
    }
    guarded_free(seen);
}

/* The window is freed with half of them still attached. */
static void thousands_of_regions(const variant_t *variant)
{
    window_t *window = open_locked(variant);
    word_t *words = flavor_alloc(variant->flavor, REGIONS * REGION_STEP * sizeof *words);
    for (int turn = 0; turn < REGIONS; turn++) {
        int i = turn * 769 % REGIONS;
        words[i * REGION_STEP] = window->rank * REGIONS + i + 1;
        MPI_Win_attach(window->win, &words[i * REGION_STEP], 2 * sizeof *words);
    }
    size_t first = exchange(window, words);
    read_regions(window, first, 1);
    for (int i = 1; i < REGIONS; i += 2) {
        MPI_Win_detach(window->win, &words[i * REGION_STEP]);
    }
    window_settle(window);
    read_regions(window, first, 2);
    window_close(window);
    guarded_free(words);
}

static void access_spans_adjacent_regions(const variant_t *variant)
{
    enum { PARTS = 3, PART_BYTES = 5000, BYTES = PARTS * PART_BYTES };
    window_t *window = open_locked(variant);
    window->claim.streams_may_stand_in = true;
    char *memory = flavor_alloc(variant->flavor, BYTES);
    for (int part = PARTS - 1; part >= 0; part--) {
        MPI_Win_attach(window->win, memory + part * PART_BYTES, PART_BYTES);
    }
    size_t address = exchange(window, memory) * sizeof(word_t);
    char *fetched = guarded_alloc(BYTES);
    for (int atomic = 0; atomic <= 1; atomic++) {
        char *source = pattern_alloc(BYTES, atomic);
        operation_t operation = {atomic ? CALL_ACCUMULATE : CALL_PUT,
                                 window->next,
                                 address,
                                 {BYTES, MPI_BYTE},
                                 source,
                                 .result = fetched};
        operation_issue(window, operation, NULL);
        window_settle(window);
        CHECK_BYTES(source, memory, BYTES);
        operation.call = CALL_GET;
        operation_issue(window, operation, NULL);
        window_settle(window);
        CHECK_BYTES(source, fetched, BYTES);
        guarded_free(source);
    }
    window_close(window);
    guarded_free(fetched);
    guarded_free(memory);
}

/* The datatype's gap, between two regions, is not attached. */
static void datatype_skips_a_hole(const variant_t *variant)
{
    enum { STRIDE = 100 };
    window_t *window = open_locked(variant);
    window->claim.streams_may_stand_in = true;
    word_t *words = flavor_alloc(variant->flavor, (STRIDE + 1) * sizeof *words);
    MPI_Win_attach(window->win, &words[0], sizeof *words);
    MPI_Win_attach(window->win, &words[STRIDE], sizeof *words);
    const word_t source[] = {11, 22};
    operation_t put = word_operation(CALL_PUT, window->next, exchange(window, words));
    put.source = source;
    put.source_layout = (layout_t){2, MPI_INT64_T};
    MPI_Type_vector(2, 1, STRIDE, MPI_INT64_T, &put.layout.type);
    MPI_Type_commit(&put.layout.type);
    operation_issue(window, put, NULL);
    window_settle(window);
    CHECK_EQUAL(11, words[0]);
    CHECK_EQUAL(22, words[STRIDE]);
    MPI_Type_free(&put.layout.type);
    window_close(window);
    guarded_free(words);
}

static void use_once(window_t *window, word_t *word, word_t value)
{
    *word = value;
    MPI_Win_attach(window->win, word, sizeof *word);
    size_t remote = exchange(window, word);
    CHECK_EQUAL(value, word_read(window, window->next, remote));
    CHECK_EQUAL(value, word_fetch(window, window->next, remote, 1, MPI_SUM));
    window_settle(window);
    MPI_Win_detach(window->win, word);
    CHECK_EQUAL(value + 1, *word);
}

/* New pages at the old address, which a cached key or mapping would miss. */
static void remapped_at_the_same_address(const variant_t *variant)
{
    window_t *window = open_locked(variant);
    word_t *word = NULL;
    for (int round = 0; round < 4; round++) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | (NULL == word ? 0 : MAP_FIXED);
        word = mmap(word, sizeof *word, PROT_READ | PROT_WRITE, flags, -1, 0);
        REQUIRE(MAP_FAILED != word);
        use_once(window, word, 77 * round);
    }
    munmap(word, sizeof *word);
    window_close(window);
}

static void freed_and_allocated_again(const variant_t *variant)
{
    const size_t sizes[] = {8, 8, 3 << 20, 8, 3 << 20, 70000};
    window_t *window = open_locked(variant);
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        word_t *words = flavor_alloc(variant->flavor, sizes[i]);
        use_once(window, &words[sizes[i] / sizeof *words - 1], 77 * i);
        guarded_free(words);
    }
    window_close(window);
}

static void table_changes_under_traffic(const variant_t *variant)
{
    enum { ROUNDS = 60, CHURN = 40 };
    window_t *window = open_locked(variant);
    window->claim.streams_may_stand_in = true;
    word_t *words = flavor_alloc(variant->flavor, (2 * CHURN + 1) * sizeof *words);
    MPI_Win_attach(window->win, &words[CHURN], sizeof *words);
    size_t counter = exchange(window, &words[CHURN]);
    const word_t one = 1;
    for (int turn = 0; turn < ROUNDS * CHURN; turn++) {
        word_t *other = &words[(2 * turn + 1) % (2 * CHURN)];
        if (turn / CHURN % 2) {
            MPI_Win_detach(window->win, other);
        } else {
            MPI_Win_attach(window->win, other, sizeof *other);
        }
        word_accumulate(window, window->next, counter, &one, MPI_SUM);
    }
    window_settle(window);
    CHECK_EQUAL(ROUNDS * CHURN, words[CHURN]);
    window_close(window);
    guarded_free(words);
}

static void empty_region(const variant_t *variant)
{
    window_t *window = open_locked(variant);
    word_t *words = flavor_alloc(variant->flavor, 2 * sizeof *words);
    CHECK_ERROR(MPI_SUCCESS, MPI_Win_attach(window->win, &words[1], 0));
    use_once(window, &words[0], 5);
    CHECK_ERROR(MPI_SUCCESS, MPI_Win_detach(window->win, &words[1]));
    window_close(window);
    guarded_free(words);
}

/* One target, reached by a different route for each region. */
static void regions_of_both_kinds(const variant_t *variant)
{
    window_t *window = open_locked(variant);
    for (int round = 0; round < 4; round++) {
        flavor_t kind = round % 2 ? FLAVOR_DYNAMIC_MALLOC : FLAVOR_DYNAMIC_ALLOC_MEM;
        word_t *word = flavor_alloc(kind, sizeof *word);
        window->peers[window->next].private_memory = kind & FLAVORS_MALLOC;
        use_once(window, word, round);
        guarded_free(word);
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"thousands-of-regions", thousands_of_regions, .flavors = FLAVORS_DYNAMIC},
    {"access-spans-adjacent-regions", access_spans_adjacent_regions, .flavors = FLAVORS_DYNAMIC},
    {"datatype-skips-a-hole", datatype_skips_a_hole, .flavors = FLAVORS_DYNAMIC},
    {"remapped-at-the-same-address", remapped_at_the_same_address,
     .flavors = FLAVOR_DYNAMIC_MALLOC},
    {"freed-and-allocated-again", freed_and_allocated_again, .flavors = FLAVORS_DYNAMIC},
    {"table-changes-under-traffic", table_changes_under_traffic, .flavors = FLAVORS_DYNAMIC},
    {"empty-region", empty_region, .flavors = FLAVORS_DYNAMIC},
    {"regions-of-both-kinds", regions_of_both_kinds, .flavors = FLAVOR_DYNAMIC_MALLOC},
};

const test_suite_t dynamic_suite = TEST_SUITE("dynamic", cases);
