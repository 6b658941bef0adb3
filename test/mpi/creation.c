/* Every legal window can be made, described and freed. */
#include "suites.h"

static void check_attributes(const window_t *window)
{
    void *base;
    MPI_Aint *bytes;
    int *unit;
    int *flavor;
    int *model;
    int found[5];
    MPI_Win_get_attr(window->win, MPI_WIN_BASE, &base, &found[0]);
    MPI_Win_get_attr(window->win, MPI_WIN_SIZE, &bytes, &found[1]);
    MPI_Win_get_attr(window->win, MPI_WIN_DISP_UNIT, &unit, &found[2]);
    MPI_Win_get_attr(window->win, MPI_WIN_CREATE_FLAVOR, &flavor, &found[3]);
    MPI_Win_get_attr(window->win, MPI_WIN_MODEL, &model, &found[4]);
    REQUIRE(found[0] && found[1] && found[2] && found[3] && found[4]);

    bool dynamic = window->flavor & FLAVORS_DYNAMIC;
    int allocated =
        FLAVOR_SHARED == window->flavor ? MPI_WIN_FLAVOR_SHARED : MPI_WIN_FLAVOR_ALLOCATE;
    int supplied = dynamic ? MPI_WIN_FLAVOR_DYNAMIC : MPI_WIN_FLAVOR_CREATE;
    CHECK_EQUAL(dynamic ? MPI_BOTTOM : window->base, base);
    CHECK_EQUAL(dynamic ? 0 : window->bytes, *bytes);
    CHECK_EQUAL(window->peers[window->rank].unit, *unit);
    CHECK_EQUAL(window->flavor & (FLAVOR_ALLOCATE | FLAVOR_SHARED) ? allocated : supplied, *flavor);
    CHECK_EQUAL(MPI_WIN_UNIFIED, *model);
}

typedef enum { SIZES_ALL_EMPTY, SIZES_ONLY_FIRST, SIZES_GROWING, SIZES_COUNT } sizes_t;

static void use_sizes(const variant_t *variant, sizes_t sizes)
{
    int rank = variant_rank(variant);
    int size = variant_size(variant);
    size_t words = SIZES_GROWING == sizes                   ? (rank + 1) * size
                   : SIZES_ONLY_FIRST == sizes && 0 == rank ? size
                                                            : 0;
    window_t *window = words_open(variant, words);
    check_attributes(window);
    int target = SIZES_GROWING == sizes ? window->next : 0;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window->win);
    if (SIZES_ALL_EMPTY != sizes) {
        word_write(window, target, rank, 100 + rank);
        CHECK_EQUAL(100 + rank, word_read(window, target, rank));
    }
    MPI_Win_unlock(target, window->win);
    window_settle(window);
    if (0 != words) {
        CHECK_EQUAL(100 + window->previous, own_words(window)[window->previous]);
    }
    window_close(window);
}

static void any_communicator_and_size(const variant_t *variant)
{
    int rank = variant_rank(variant);
    const int colors[] = {0, rank, rank / 2, rank / 3, rank % 2};
    for (int i = 0; i < COUNT_OF(colors); i++) {
        variant_t part = variant_split(variant, colors[i], -rank);
        for (sizes_t sizes = 0; sizes < SIZES_COUNT; sizes++) {
            check_context("split %d, sizes %d", i, sizes);
            use_sizes(&part, sizes);
        }
        MPI_Comm_free(&part.comm);
    }
}

static void on_comm_self(const variant_t *variant)
{
    variant_t alone = *variant;
    alone.comm = MPI_COMM_SELF;
    use_sizes(&alone, SIZES_GROWING);
}

/* Sibling communicators may share a context id, which is then no name for a window. */
static void siblings_stay_apart(const variant_t *variant)
{
    int color = variant_rank(variant) % 2;
    variant_t half = variant_split(variant, color, 0);
    for (int round = 0; round < 30; round++) {
        window_t *window = words_open(&half, 1);
        own_words(window)[0] = 1000 * color + round;
        word_t seen = -1;
        epoch_begin(window, window->next);
        word_get(window, window->next, 0, &seen);
        epoch_end(window);
        CHECK_EQUAL(1000 * color + round, seen);
        window_close(window);
    }
    MPI_Comm_free(&half.comm);
}

static void outlives_its_communicator(const variant_t *variant)
{
    variant_t copy = variant_split(variant, 0, 0);
    window_t *window = words_open(&copy, EXERCISE_WORDS);
    MPI_Comm_free(&copy.comm);
    window->comm = variant->comm;
    exercise(window);
    window_close(window);
}

static void free_waits_for_late_origins(const variant_t *variant)
{
    word_t *sum = flavor_alloc(variant->flavor, sizeof *sum);
    window_t *window =
        window_open_with(variant, (window_spec_t){.bytes = sizeof *sum, .memory = sum});
    int origins = window->size - 1;
    bool is_target = 0 == window->rank;
    if (!is_target) {
        dawdle();
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window->win);
        word_accumulate(window, 0, 0, &(word_t){9}, MPI_SUM);
        MPI_Win_unlock(0, window->win);
    }
    window_close(window);
    CHECK_EQUAL(is_target ? 9 * origins : 0, *sum);
    guarded_free(sum);
}

/* The window has no memory, and closing it checks that no route counted anything. */
static void empty_operations_succeed(const variant_t *variant)
{
    window_t *window = window_open(variant, 0);
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    epoch_begin(window, window->next);
    for (call_t call = 0; call < CALL_COUNT; call++) {
        check_context("%s", call_traits[call].name);
        if (call_traits[call].has_request && variant->sync & SYNCS_ACTIVE) {
            continue;
        }
        int unused = 0;
        operation_issue(
            window,
            (operation_t){
                call, MPI_PROC_NULL, 0, {1, MPI_INT}, &unused, &unused, .compare = &unused},
            NULL);
        if (!call_traits[call].single) {
            CHECK_ERROR(MPI_SUCCESS,
                        operation_issue(window,
                                        (operation_t){call, window->next, .layout = {0, MPI_INT}},
                                        NULL));
            CHECK_ERROR(MPI_SUCCESS,
                        operation_issue(
                            window, (operation_t){call, window->next, .layout = {3, empty}}, NULL));
        }
    }
    epoch_end(window);
    MPI_Type_free(&empty);
    window_close(window);
}

static const test_case_t cases[] = {
    {"any-communicator-and-size", any_communicator_and_size, .flavors = FLAVORS_ALL},
    {"on-comm-self", on_comm_self, .flavors = FLAVORS_ALL},
    {"siblings-stay-apart", siblings_stay_apart, .flavors = FLAVORS_STATIC, .syncs = SYNC_FENCE},
    {"outlives-its-communicator", outlives_its_communicator, .flavors = FLAVORS_ALL,
     .syncs = SYNCS_ALL},
    {"free-waits-for-late-origins", free_waits_for_late_origins,
     .flavors = FLAVORS_CREATE | FLAVORS_DYNAMIC, .min_ranks = 2},
    {"empty-operations-succeed", empty_operations_succeed, .flavors = FLAVORS_ALL,
     .syncs = SYNCS_ALL},
};

const test_suite_t creation_suite = TEST_SUITE("creation", cases);
