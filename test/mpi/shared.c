/* MPI_Win_shared_query, and loads and stores through what it returns. */
#include "suites.h"

typedef struct {
    MPI_Aint bytes;
    int unit;
    char *base;
} segment_t;

static segment_t query(const window_t *window, int rank)
{
    segment_t segment = {-1, -1, NULL};
    CHECK_ERROR(MPI_SUCCESS, MPI_Win_shared_query(window->win, rank, &segment.bytes, &segment.unit,
                                                  &segment.base));
    return segment;
}

static size_t uneven_bytes(int rank)
{
    return rank % 2 ? 8 + 4 * rank : 0;
}

static void contiguous_by_default(const variant_t *variant)
{
    int own = variant_rank(variant);
    window_t *window =
        window_open_with(variant, (window_spec_t){uneven_bytes(own), .unit = 1 + own});
    char *end = query(window, 1).base;
    for (int rank = 0; rank < window->size; rank++) {
        segment_t segment = query(window, rank);
        CHECK_EQUAL(uneven_bytes(rank), segment.bytes);
        CHECK_EQUAL(1 + rank, segment.unit);
        if (0 != segment.bytes) {
            CHECK_EQUAL(end, segment.base);
            CHECK(own != rank || window->base == segment.base, "not the allocated address");
        }
        end += segment.bytes;
    }
    segment_t first_with_memory = query(window, MPI_PROC_NULL);
    CHECK_EQUAL(uneven_bytes(1), first_with_memory.bytes);
    CHECK_EQUAL(query(window, 1).base, first_with_memory.base);
    window_close(window);
}

static void all_empty(const variant_t *variant)
{
    window_t *window = window_open(variant, 0);
    CHECK_EQUAL(0, query(window, window->next).bytes);
    CHECK_EQUAL(0, query(window, MPI_PROC_NULL).bytes);
    window_close(window);
}

static void noncontiguous_and_aligned(const variant_t *variant)
{
    enum { ALIGNMENT = 16384 };
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "16384");
    window_t *window =
        window_open_with(variant, (window_spec_t){12 + variant_rank(variant), .info = info});
    CHECK_EQUAL(0, (uintptr_t) window->base % ALIGNMENT);
    for (int rank = 0; FLAVOR_SHARED == window->flavor && rank < window->size; rank++) {
        CHECK_EQUAL(12 + rank, query(window, rank).bytes);
    }
    window_close(window);
    MPI_Info_free(&info);
}

/* A mapped peer is loaded from and stored to; any other has no size. */
static void load_and_store(const variant_t *variant)
{
    int size = variant_size(variant);
    window_t *window = words_open(variant, size + 1);
    window_lock_all(window);
    own_words(window)[size] = 100 + window->rank;
    window_settle(window);
    for (int rank = 0; rank < size; rank++) {
        segment_t segment = query(window, rank);
        bool mapped = ROUTE_MAPPED == window_reach(window, rank).plain;
        if (CHECK_EQUAL(mapped ? window->bytes : 0, segment.bytes) && mapped) {
            word_t *words = (word_t *) segment.base;
            CHECK_EQUAL(100 + rank, words[size]);
            words[window->rank] = 200 + window->rank;
        } else {
            word_write(window, rank, window->rank, 200 + window->rank);
        }
    }
    window_settle(window);
    for (int rank = 0; rank < size; rank++) {
        CHECK_EQUAL(200 + rank, own_words(window)[rank]);
        CHECK_EQUAL(200 + rank, word_read(window, window->next, rank));
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"contiguous-by-default", contiguous_by_default, .flavors = FLAVOR_SHARED, .min_ranks = 2},
    {"all-empty", all_empty, .flavors = FLAVOR_SHARED},
    {"noncontiguous-and-aligned", noncontiguous_and_aligned,
     .flavors = FLAVOR_SHARED | FLAVOR_ALLOCATE},
    {"load-and-store", load_and_store, .flavors = FLAVOR_SHARED},
    {"query-on-other-flavors", load_and_store, .flavors = FLAVORS_CREATE | FLAVOR_ALLOCATE,
     .needs = NEEDS_NEWRMA},
};

const test_suite_t shared_suite = TEST_SUITE("shared", cases);
