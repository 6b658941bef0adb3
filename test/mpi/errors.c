/* A wrong call gives its error class, changes nothing, and leaves the window usable. */
#include "suites.h"

#include <string.h>

enum { BYTES = EXERCISE_BYTES };

static window_t *open_lenient(const variant_t *variant)
{
    window_t *window = window_open(variant, BYTES);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    return window;
}

static void check_unharmed_and_close(window_t *window)
{
    static const char untouched[BYTES];
    window_settle(window);
    check_context("the use of the window afterwards");
    CHECK_BYTES(untouched, window->base, BYTES);
    exercise(window);
    window_close(window);
}

/* An operation on the next rank that would change its memory. */
static operation_t harmful(const window_t *window, call_t call)
{
    static const word_t ones[4] = {-1, -1, -1, -1};
    static const word_t zero;
    static word_t result[4];
    return (operation_t){call, window->next, 0, {1, MPI_INT}, ones, result, .compare = &zero};
}

static void check_each_call(window_t *window, int target, int expected_class)
{
    for (call_t call = 0; call < CALL_COUNT; call++) {
        check_context("%s on rank %d", call_traits[call].name, target);
        operation_t operation = harmful(window, call);
        operation.target = target;
        CHECK_ERROR(expected_class, operation_issue(window, operation, NULL));
    }
}

static void outside_any_epoch(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    check_each_call(window, window->next, MPI_ERR_RMA_SYNC);
    MPI_Win win = window->win;
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_unlock(window->next, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_unlock_all(win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_complete(win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_wait(win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_test(win, &(int){0}));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_flush(window->next, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_flush_local(window->next, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_flush_all(win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_flush_local_all(win));
    MPI_Win_fence(0, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    check_each_call(window, window->next, MPI_ERR_RMA_SYNC);
    check_unharmed_and_close(window);
}

static void target_not_in_the_epoch(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    epoch_begin(window, window->rank);
    check_each_call(window, window->next, MPI_ERR_RMA_SYNC);
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_flush(window->next, window->win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_unlock(window->next, window->win));
    epoch_end(window);
    check_each_call(window, window->rank, MPI_ERR_RMA_SYNC);
    check_unharmed_and_close(window);
}

static void epoch_within_an_epoch(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    MPI_Win win = window->win;
    epoch_begin(window, window->next);
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_lock(MPI_LOCK_SHARED, window->next, 0, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_lock_all(0, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_start(MPI_GROUP_EMPTY, 0, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_fence(0, win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, SYNC_LOCK_ALL == window->sync ? MPI_Win_unlock(window->next, win)
                                                                : MPI_Win_unlock_all(win));
    CHECK_ERROR(MPI_ERR_RMA_SYNC, SYNC_PSCW == window->sync ? MPI_Win_post(MPI_GROUP_EMPTY, 0, win)
                                                            : MPI_Win_complete(win));
    epoch_end(window);
    check_unharmed_and_close(window);
}

static void free_within_an_epoch(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    epoch_begin(window, window->next);
    REQUIRE(CHECK_ERROR(MPI_ERR_RMA_SYNC, MPI_Win_free(&window->win)));
    epoch_end(window);
    check_unharmed_and_close(window);
}

static void no_such_rank(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    epoch_begin(window, window->next);
    check_each_call(window, window->size, MPI_ERR_RANK);
    CHECK_ERROR(MPI_ERR_RANK, MPI_Win_flush(window->size, window->win));
    CHECK_ERROR(MPI_ERR_RANK, MPI_Win_flush_local(-7, window->win));
    CHECK_ERROR(MPI_SUCCESS, MPI_Win_flush(MPI_PROC_NULL, window->win));
    epoch_end(window);
    check_unharmed_and_close(window);
}

/* On a dynamic window it may be the target that finds the fault, and the flush that reports it. */
static int issue_and_flush(window_t *window, operation_t operation)
{
    unsigned long long required = window->claim.required;
    int code = operation_issue(window, operation, NULL);
    int flushed = MPI_Win_flush(operation.target, window->win);
    /* Whether a refused operation counts is not settled, so its route is allowed but not needed. */
    window_expect(window, operation.target, TRAFFIC_ANY);
    window->claim.required = required;
    window->claim.streams_may_stand_in = window->flavor & FLAVORS_DYNAMIC;
    return MPI_SUCCESS == code ? flushed : code;
}

static void beyond_the_window(const variant_t *variant)
{
    const size_t offsets[] = {BYTES - sizeof(int) + 1, BYTES, (size_t) 1 << 32, (size_t) 1 << 62};
    window_t *window = open_lenient(variant);
    epoch_begin(window, window->next);
    for (call_t call = 0; call < CALL_COUNT; call++) {
        operation_t operation = harmful(window, call);
        for (int i = 0; i < COUNT_OF(offsets); i++) {
            check_context("%s at byte %zu", call_traits[call].name, offsets[i]);
            operation.offset = offsets[i];
            CHECK_ERROR(MPI_ERR_RMA_RANGE, issue_and_flush(window, operation));
        }
    }
    epoch_end(window);
    check_unharmed_and_close(window);
}

/* The first element is inside the window; the second lies after it, or before. */
static void datatype_beyond_the_window(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    epoch_begin(window, window->next);
    for (int i = 0; i < 2 * (CALL_GET_ACCUMULATE + 1); i++) {
        operation_t operation = harmful(window, i / 2);
        int stride = i % 2 ? -1 : BYTES / (int) sizeof(int);
        check_context("%s, stride %d", call_traits[operation.call].name, stride);
        operation.source_layout = operation.result_layout = (layout_t){2, MPI_INT};
        MPI_Type_vector(2, 1, stride, MPI_INT, &operation.layout.type);
        MPI_Type_commit(&operation.layout.type);
        CHECK_ERROR(MPI_ERR_RMA_RANGE, issue_and_flush(window, operation));
        MPI_Type_free(&operation.layout.type);
    }
    epoch_end(window);
    if (window->flavor & FLAVORS_DYNAMIC) {
        /* Blocks are checked one by one there, so the first may have landed. */
        memset(window->base, 0, sizeof(int));
    }
    check_unharmed_and_close(window);
}

/* Multiplied by the unit, the displacement wraps round to zero. */
static void displacement_overflows(const variant_t *variant)
{
    window_t *window = words_open(variant, EXERCISE_WORDS);
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    epoch_begin(window, window->next);
    CHECK_ERROR(MPI_ERR_RMA_RANGE, MPI_Put(&(int){1}, 1, MPI_INT, window->next, (MPI_Aint) 1 << 61,
                                           1, MPI_INT, window->win));
    epoch_end(window);
    check_unharmed_and_close(window);
}

static void detached_address(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    exercise(window);
    memset(window->base, 0, BYTES);
    MPI_Win_detach(window->win, window->base);
    epoch_begin(window, window->next);
    for (call_t call = 0; call < CALL_COUNT; call++) {
        check_context("%s", call_traits[call].name);
        CHECK_ERROR(MPI_ERR_RMA_RANGE, issue_and_flush(window, harmful(window, call)));
    }
    epoch_end(window);
    MPI_Win_attach(window->win, window->base, BYTES);
    check_unharmed_and_close(window);
}

static void wrong_attachments(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    char *base = window->base;
    bool dynamic = window->flavor & FLAVORS_DYNAMIC;
    CHECK_ERROR(dynamic ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR,
                MPI_Win_attach(window->win, base + 1, 4));
    if (dynamic) {
        CHECK_ERROR(MPI_ERR_RMA_ATTACH, MPI_Win_attach(window->win, base - 4, 8));
        CHECK(MPI_SUCCESS != MPI_Win_attach(window->win, base + BYTES, -1), "a negative size");
        CHECK_ERROR(MPI_ERR_BASE, MPI_Win_detach(window->win, base + 1));
        CHECK_ERROR(MPI_ERR_RMA_FLAVOR,
                    MPI_Win_shared_query(window->win, 0, &(MPI_Aint){0}, &(int){0}, &base));
    } else {
        CHECK_ERROR(MPI_ERR_RMA_FLAVOR, MPI_Win_detach(window->win, base));
    }
    check_unharmed_and_close(window);
}

static void missing_buffers(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    epoch_begin(window, window->next);
    for (call_t call = 0; call < CALL_COUNT; call++) {
        check_context("%s", call_traits[call].name);
        operation_t operation = harmful(window, call);
        operation.source = operation.result = NULL;
        CHECK_ERROR(MPI_ERR_BUFFER, operation_issue(window, operation, NULL));
    }
    epoch_end(window);
    check_unharmed_and_close(window);
}

static void user_function(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void) in, (void) in_out, (void) count, (void) type;
    CHECK(false, "a user's operation was called");
}

static void wrong_type_or_operation(const variant_t *variant)
{
    MPI_Op user_op;
    MPI_Op_create(user_function, 1, &user_op);
    MPI_Datatype two_ints;
    MPI_Type_contiguous(2, MPI_INT, &two_ints);
    MPI_Type_commit(&two_ints);
    const struct {
        int expected_class;
        call_t call;
        MPI_Op op;
        layout_t layout, source, result;
    } rows[] = {
        {MPI_ERR_TYPE, CALL_COMPARE_AND_SWAP, .layout = {1, MPI_DOUBLE}},
        {MPI_ERR_TYPE, CALL_COMPARE_AND_SWAP, .layout = {1, two_ints}},
        {MPI_ERR_TYPE, CALL_FETCH_AND_OP, MPI_SUM, .layout = {1, two_ints}},
        {MPI_ERR_OP, CALL_FETCH_AND_OP, user_op, .layout = {1, MPI_INT}},
        {MPI_ERR_OP, CALL_FETCH_AND_OP, MPI_OP_NULL, .layout = {1, MPI_INT}},
        {MPI_ERR_OP, CALL_FETCH_AND_OP, MPI_BAND, .layout = {1, MPI_DOUBLE}},
        {MPI_ERR_OP, CALL_FETCH_AND_OP, MPI_MAXLOC, .layout = {1, MPI_INT}},
        {MPI_ERR_OP, CALL_FETCH_AND_OP, MPI_MAX, .layout = {1, MPI_C_FLOAT_COMPLEX}},
        {MPI_ERR_TYPE, CALL_PUT, .layout = {1, MPI_INT}, .source = {2, MPI_INT}},
        {MPI_ERR_TYPE, CALL_GET, .layout = {2, MPI_INT}, .result = {1, MPI_INT}},
        {MPI_ERR_TYPE, CALL_ACCUMULATE, MPI_SUM, {1, MPI_INT}, .source = {1, two_ints}},
        {MPI_ERR_TYPE, CALL_GET_ACCUMULATE, MPI_SUM, {2, MPI_INT}, .result = {1, MPI_INT}},
    };
    window_t *window = open_lenient(variant);
    epoch_begin(window, window->next);
    for (int i = 0; i < COUNT_OF(rows); i++) {
        check_context("row %d", i);
        operation_t operation = harmful(window, rows[i].call);
        operation.op = rows[i].op;
        operation.layout = rows[i].layout;
        operation.source_layout = rows[i].source;
        operation.result_layout = rows[i].result;
        CHECK_ERROR(rows[i].expected_class, operation_issue(window, operation, NULL));
    }
    epoch_end(window);
    check_unharmed_and_close(window);
    MPI_Type_free(&two_ints);
    MPI_Op_free(&user_op);
}

static void one_rank_asks_for_too_much(const variant_t *variant)
{
    variant_t lenient = variant_split(variant, 0, 0);
    MPI_Comm_set_errhandler(lenient.comm, MPI_ERRORS_RETURN);
    MPI_Aint bytes = 0 == variant_rank(variant) ? (MPI_Aint) 1 << 60 : 8;
    void *base;
    MPI_Win win;
    int code = (FLAVOR_SHARED == variant->flavor ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        bytes, 1, MPI_INFO_NULL, lenient.comm, &base, &win);
    CHECK(MPI_SUCCESS != code, "this rank has a window that another lacks");
    exercise_new_window(&lenient);
    MPI_Comm_free(&lenient.comm);
}

static void messages_name_the_cause(const variant_t *variant)
{
    window_t *window = open_lenient(variant);
    operation_t put = harmful(window, CALL_PUT);
    capture_begin();
    operation_issue(window, put, NULL);
    CHECK(NULL != strstr(capture_end(), "epoch"), "the missing epoch is not named");

    epoch_begin(window, window->next);
    put.offset = 12345;
    capture_begin();
    operation_issue(window, put, NULL);
    CHECK(NULL != strstr(capture_end(), "12345"), "the displacement is not named");
    epoch_end(window);
    check_unharmed_and_close(window);
}

enum { SYNCS_NAMING_TARGETS = SYNC_PSCW | SYNC_EXCLUSIVE | SYNC_SHARED };

static const test_case_t cases[] = {
    {"outside-any-epoch", outside_any_epoch, .flavors = FLAVORS_ALL, .syncs = SYNC_EXCLUSIVE},
    {"target-not-in-the-epoch", target_not_in_the_epoch, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNCS_NAMING_TARGETS, .min_ranks = 2},
    {"epoch-within-an-epoch", epoch_within_an_epoch, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_PSCW | SYNCS_PASSIVE},
    {"free-within-an-epoch", free_within_an_epoch, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_PSCW | SYNCS_PASSIVE},
    {"no-such-rank", no_such_rank, .syncs = SYNC_LOCK_ALL},
    {"beyond-the-window", beyond_the_window, .flavors = FLAVORS_ALL, .syncs = SYNC_SHARED},
    {"datatype-beyond-the-window", datatype_beyond_the_window, .flavors = FLAVORS_ALL,
     .syncs = SYNC_LOCK_ALL},
    {"displacement-overflows", displacement_overflows, .flavors = FLAVORS_STATIC,
     .syncs = SYNC_FENCE},
    {"detached-address", detached_address, .flavors = FLAVORS_DYNAMIC, .syncs = SYNCS_PASSIVE},
    {"wrong-attachments", wrong_attachments, .flavors = FLAVORS_ALL, .syncs = SYNC_FENCE},
    {"wrong-type-or-operation", wrong_type_or_operation, .flavors = FLAVORS_BY_ROUTE,
     .syncs = SYNC_FENCE},
    {"missing-buffers", missing_buffers, .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_LOCK_ALL},
    {"one-rank-asks-for-too-much", one_rank_asks_for_too_much,
     .flavors = FLAVOR_ALLOCATE | FLAVOR_SHARED, .syncs = SYNC_FENCE},
    {"messages-name-the-cause", messages_name_the_cause, .syncs = SYNC_SHARED,
     .needs = NEEDS_NEWRMA},
};

const test_suite_t errors_suite = TEST_SUITE("errors", cases);
