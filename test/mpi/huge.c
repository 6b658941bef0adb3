/* Sizes, displacements and strides that do not fit in 32 bits. */
#include "suites.h"

static const size_t gib = (size_t) 1 << 30;

/* Only rank 0 has memory, and only the last rank uses it. */
static window_t *open_huge(const variant_t *variant, size_t bytes, int unit)
{
    window_t *window = window_open_with(
        variant, (window_spec_t){0 == variant_rank(variant) ? bytes : 0, .unit = unit});
    window_lock_all(window);
    return window;
}

static bool is_origin(const window_t *window)
{
    return window->size - 1 == window->rank;
}

static void far_displacements(const variant_t *variant)
{
    size_t far = 4 * gib / sizeof(word_t);
    for (int unit = 1; unit <= 8; unit *= 8) {
        window_t *window = open_huge(variant, (far + 3) * sizeof(word_t), unit);
        if (is_origin(window)) {
            word_write(window, 0, far, 11);
            CHECK_EQUAL(11, word_fetch(window, 0, far, 1, MPI_SUM));
            CHECK_EQUAL(12, word_read(window, 0, far));

            operation_t strided = word_operation(CALL_PUT, 0, 1);
            strided.source = (word_t[]){21, 22};
            strided.source_layout = (layout_t){2, MPI_INT64_T};
            MPI_Type_create_hvector(2, 1, (MPI_Aint) ((far + 1) * sizeof(word_t)), MPI_INT64_T,
                                    &strided.layout.type);
            MPI_Type_commit(&strided.layout.type);
            operation_issue(window, strided, NULL);
            MPI_Win_flush(0, window->win);
            MPI_Type_free(&strided.layout.type);
        }
        window_settle(window);
        if (0 == window->rank) {
            _Atomic word_t *words = own_words(window);
            CHECK(0 == words[0] && 21 == words[1] && 0 == words[2], "the start is wrong");
            CHECK(12 == words[far] && 22 == words[far + 2], "the end is wrong");
        }
        window_close(window);
    }
}

static void check_counts_up(const word_t *words, size_t count)
{
    size_t right = 0;
    while (right < count && (word_t) right == words[right]) {
        right++;
    }
    CHECK_EQUAL(count, right);
}

static void transfer_over_two_gibibytes(const variant_t *variant)
{
    size_t count = 2 * gib / sizeof(word_t) + 1;
    window_t *window = open_huge(variant, count * sizeof(word_t), 1);
    if (is_origin(window)) {
        word_t *words = guarded_alloc(count * sizeof *words);
        for (size_t i = 0; i < count; i++) {
            words[i] = (word_t) i;
        }
        operation_t operation = {CALL_RPUT, 0, 0, {.count = 1}, words, .result = words};
        MPI_Type_contiguous((int) count, MPI_INT64_T, &operation.layout.type);
        MPI_Type_commit(&operation.layout.type);
        operation_issue(window, operation, NULL);
        MPI_Win_flush(0, window->win);
        pattern_fill(words, count * sizeof *words, 1);
        operation.call = CALL_RGET;
        operation_issue(window, operation, NULL);
        check_counts_up(words, count);
        MPI_Type_free(&operation.layout.type);
        guarded_free(words);
    }
    window_settle(window);
    check_counts_up(window->base, window->bytes / sizeof(word_t));
    window_close(window);
}

static const test_case_t cases[] = {
    /* Untouched malloc memory costs nothing, so this much can always run. */
    {"far-displacements", far_displacements, .flavors = FLAVORS_MALLOC},
    {"far-displacements-when-mapped", far_displacements, .flavors = FLAVOR_ALLOCATE | FLAVOR_SHARED,
     .needs = NEEDS_HEAVY},
    {"transfer-over-two-gibibytes", transfer_over_two_gibibytes, .flavors = FLAVORS_BY_ROUTE,
     .needs = NEEDS_HEAVY},
};

const test_suite_t huge_suite = TEST_SUITE("huge", cases);
