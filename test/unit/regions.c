/* The tree of attached regions. It never touches them, so their addresses are made up. */
#include "unit.h"

#include "window/regions.h"

#include <errno.h>
#include <string.h>

enum { BASE = 4096, SPACE = 4000, LONGEST = 40, STEPS = 40000, MANY = 100000 };

static newrma_directory_t directory;
static newrma_regions_t regions;

static void start_over(void)
{
    directory = (newrma_directory_t){0};
    newrma_regions_init(&regions, &directory);
}

/* The model: for each address, the start of its region, or 0. */
static uintptr_t owner[BASE + 2 * SPACE];

static size_t owned(uintptr_t start, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size; i++) {
        count += 0 != owner[start + i];
    }
    return count;
}

static void try_attach(uintptr_t start, size_t size)
{
    bool is_free = 0 == owned(start, size);
    CHECK_EQUAL(is_free ? 0 : EEXIST, newrma_regions_add(&regions, start, size));
    for (size_t i = 0; is_free && i < size; i++) {
        owner[start + i] = start;
    }
}

static void try_detach(uintptr_t start)
{
    size_t expected = 0;
    while (start == owner[start + expected]) {
        owner[start + expected++] = 0;
    }
    size_t size = 0;
    CHECK_EQUAL(expected > 0, newrma_regions_remove(&regions, start, &size));
    CHECK_EQUAL(expected, size);
}

static void look_up(uintptr_t address)
{
    newrma_region_t region;
    uint64_t version;
    CHECK_EQUAL(owner[address], newrma_regions_find(&regions, address, &region) ? region.start : 0);
    CHECK_EQUAL(owner[address],
                newrma_directory_find(&directory, address, &region, &version) ? region.start : 0);
    newrma_span_t span = {address, 1 + unit_below(LONGEST), 1 + unit_below(3),
                          (ptrdiff_t) unit_below(2 * LONGEST) - LONGEST, NULL};
    size_t covered = 0;
    for (size_t block = 0; block < span.count; block++) {
        covered += owned(newrma_span_block(&span, block), span.length);
    }
    CHECK_EQUAL(newrma_span_bytes(&span) == covered, newrma_regions_cover(&regions, &span));
}

static void test_random(void)
{
    start_over();
    for (int step = 0; step < STEPS; step++) {
        check_context("step %d", step);
        try_attach(BASE + unit_below(SPACE), 1 + unit_below(1 + unit_below(LONGEST)));
        try_detach(BASE + unit_below(SPACE));
        look_up(BASE + unit_below(SPACE));
    }
    newrma_regions_destroy(&regions);
}

/* Enough to fill several levels, in an order that empties nodes all over the tree. */
static void test_fill_and_drain(void)
{
    enum { COPRIME = 2311, CYCLES = 4 };
    start_over();
    memset(owner, 0, sizeof owner);
    uint32_t used = 0;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        for (size_t i = 0; i < 2 * SPACE; i++) {
            uintptr_t start = BASE + (SPACE - 1 - i % SPACE) * (i < SPACE ? COPRIME : 1) % SPACE;
            check_context("cycle %d, step %zu", cycle, i);
            if (i < SPACE) {
                try_attach(start, 1);
            } else {
                try_detach(0 == cycle % 2 ? start : BASE + i * COPRIME % SPACE);
            }
            look_up(start);
            look_up(BASE + unit_below(SPACE));
        }
        used = 0 == cycle ? regions.used : used;
    }
    CHECK_EQUAL(used, regions.used);
    newrma_regions_destroy(&regions);
}

static void test_empty(void)
{
    start_over();
    const size_t sizes[] = {0, 0, 8};
    size_t size;
    for (size_t i = 0; i < NEWRMA_COUNT_OF(sizes); i++) {
        CHECK_EQUAL(0, newrma_regions_add(&regions, BASE, sizes[i]));
    }
    for (size_t i = 0; i < NEWRMA_COUNT_OF(sizes); i++) {
        CHECK(newrma_regions_remove(&regions, BASE, &size) && sizes[i] == size, "detach %zu", i);
    }
    CHECK(!newrma_regions_remove(&regions, BASE, &size), "one too many");
    newrma_regions_destroy(&regions);
}

/* The reader races on purpose, as another process does, which ThreadSanitizer cannot know. */
#if defined(__SANITIZE_THREAD__)
enum { THREADS = 1 };
#else
enum { THREADS = 2 };
#endif

static _Atomic bool is_changing;

static void change_or_read(unsigned thread)
{
    newrma_region_t region = {0};
    uint64_t version;
    for (size_t i = 1; 0 == thread && i <= MANY; i++) {
        CHECK_EQUAL(0, newrma_regions_add(&regions, BASE + i * LONGEST, LONGEST));
        is_changing = i < MANY;
    }
    do {
        CHECK(newrma_directory_find(&directory, BASE + 1, &region, &version) && BASE == region.start
                  && LONGEST == region.size,
              "a region that never changed is lost");
    } while (is_changing);
}

static void test_reader(void)
{
    start_over();
    CHECK_EQUAL(0, newrma_regions_add(&regions, BASE, LONGEST));
    is_changing = true;
    unit_in_threads(THREADS, change_or_read);
    newrma_span_t all = newrma_span_dense(BASE, (MANY + 1) * LONGEST, 1);
    CHECK(newrma_regions_cover(&regions, &all), "adjacent regions do not cover their union");
    all.length++;
    CHECK(!newrma_regions_cover(&regions, &all), "they cover more");
    newrma_regions_destroy(&regions);
}

const unit_test_t region_tests[] = {
    {"regions: random attaches, detaches and look-ups", test_random},
    {"regions: filling and draining reuses the nodes", test_fill_and_drain},
    {"regions: empty ones are counted, and go first", test_empty},
    {"regions: a reader with no lock, while 100,000 are attached in order", test_reader},
    {0}};
