/* Fence, and post, start, complete and wait. No barrier stands in for what they must ensure. */
#include "suites.h"

enum { ROUNDS = 60 };

/* Holds up a different rank now and then, so that epochs overlap in different ways. */
static void stagger(const window_t *window, int round)
{
    if (0 == round % 20 && window->rank == round / 20 % window->size) {
        dawdle();
    }
}

static void fence_waits_for_the_target(const variant_t *variant)
{
    const int assertions[][2] = {
        {0, 0}, {MPI_MODE_NOPRECEDE, MPI_MODE_NOSUCCEED | MPI_MODE_NOSTORE | MPI_MODE_NOPUT}};
    enum { PUT, GOT, WORDS };
    window_t *window = words_open(variant, WORDS);
    for (int i = 0; i < 2 * COUNT_OF(assertions); i++) {
        if (window->rank % 2 == i % 2) {
            dawdle();
        }
        own_words(window)[PUT] = 5;
        own_words(window)[GOT] = 100 + i;
        word_t seen = 0;
        const word_t nine = 9;
        MPI_Win_fence(assertions[i / 2][0], window->win);
        word_put(window, window->next, PUT, &nine);
        word_get(window, window->next, GOT, &seen);
        MPI_Win_fence(assertions[i / 2][1], window->win);
        CHECK_EQUAL(9, own_words(window)[PUT]);
        CHECK_EQUAL(100 + i, seen);
    }
    window_close(window);
}

/* A third rank reads, in the next epoch, the end of what one rank put to another. */
static void fence_completes_for_everyone(const variant_t *variant)
{
    enum { WORDS = 4096 };
    window_t *window = words_open(variant, WORDS);
    word_t *source = guarded_alloc(WORDS * sizeof *source);
    word_t seen = 0;
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
    for (int round = 1; round <= ROUNDS; round++) {
        stagger(window, round);
        source[WORDS - 1] = round;
        operation_issue(
            window,
            (operation_t){CALL_PUT, window->next, 0, {WORDS, MPI_INT64_T}, .source = source}, NULL);
        MPI_Win_fence(MPI_MODE_NOPUT, window->win);
        word_get(window, (window->rank + round) % window->size, WORDS - 1, &seen);
        MPI_Win_fence(MPI_MODE_NOSTORE, window->win);
        CHECK_EQUAL(round, seen);
    }
    guarded_free(source);
    window_close(window);
}

/* What a get brings into the window is there for the next epoch's gets. */
static void fence_completes_gets_into_the_window(const variant_t *variant)
{
    enum { SOURCE, COPY, WORDS };
    window_t *window = words_open(variant, WORDS);
    for (int round = 1; round <= ROUNDS; round++) {
        word_t seen = 0;
        own_words(window)[SOURCE] = round;
        MPI_Win_fence(0, window->win);
        bool copies = round % window->size == window->rank;
        if (copies) {
            word_get(window, window->next, SOURCE, (word_t *) window->base + COPY);
        }
        MPI_Win_fence(0, window->win);
        word_get(window, round % window->size, COPY, &seen);
        MPI_Win_fence(0, window->win);
        CHECK_EQUAL(round, seen);
    }
    window_close(window);
}

/* The last rank posts at once, and rank 0 must not take that for the late post of another. */
static void start_matches_its_own_post(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    if (0 != window->rank) {
        if (window->size - 1 != window->rank) {
            dawdle();
        }
        own_words(window)[0] = 100 + window->rank;
        epoch_post(window, 1, (int[]){0}, MPI_MODE_NOPUT);
        MPI_Win_wait(window->win);
    }
    for (int target = 1; 0 == window->rank && target < window->size; target++) {
        word_t seen = 0;
        epoch_start(window, 1, &target, 0);
        word_get(window, target, 0, &seen);
        MPI_Win_complete(window->win);
        CHECK_EQUAL(100 + target, seen);
    }
    window_close(window);
}

static void ring_of_epochs(const variant_t *variant)
{
    enum { GOT, PUT, WORDS };
    window_t *window = words_open(variant, WORDS);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    for (word_t round = 1; round <= ROUNDS; round++) {
        stagger(window, (int) round);
        own_words(window)[GOT] = round;
        word_t seen = 0;
        epoch_post(window, 1, &window->previous, 0);
        epoch_start(window, 1, &window->next, 0);
        word_get(window, window->next, GOT, &seen);
        word_put(window, window->next, PUT, &round);
        MPI_Win_complete(window->win);
        MPI_Win_wait(window->win);
        CHECK_EQUAL(round, seen);
        CHECK_EQUAL(round, own_words(window)[PUT]);
    }
    window_close(window);
}

/* Whether rank 0 opens an epoch on the last rank without hearing from it. */
static bool first_rank_may_run_ahead(const window_t *window)
{
    reach_t reach = window_reach(window, window->size - 1 - window->rank);
    return NULL != window->counters && 1U << ROUTE_AM == routes_for(reach, TRAFFIC_DENSE)
           && 1U << ROUTE_AM == routes_for(reach, TRAFFIC_WORDS);
}

/* Each epoch adds to the last rank's word, but for some that are empty. */
static void origin_runs_ahead(const variant_t *variant)
{
    enum { EPOCHS = 400 }; /* more than a target keeps */
    window_t *window = words_open(variant, 1);
    atomic_int *started = board_open(window->comm);
    int target = window->size - 1;
    for (word_t epoch = 0; 0 == window->rank && epoch < EPOCHS; epoch++) {
        epoch_start(window, 1, &target, 0);
        ++*started;
        if (0 != epoch % 3) {
            word_accumulate(window, target, 0, &epoch, MPI_SUM);
        }
        MPI_Win_complete(window->win);
    }
    if (target == window->rank && first_rank_may_run_ahead(window)) {
        board_await(started, 1);
        dawdle();
        CHECK(*started < EPOCHS, "nothing holds the origin back");
    }
    for (word_t epoch = 0; target == window->rank && epoch < EPOCHS; epoch++) {
        own_words(window)[0] = EPOCHS;
        epoch_post(window, 1, (int[]){0}, 0);
        MPI_Win_wait(window->win);
        CHECK_EQUAL(EPOCHS + (0 != epoch % 3 ? epoch : 0), own_words(window)[0]);
    }
    board_close(started);
    window_close(window);
}

/* More than a target keeps arrives, and some of it before the target's fence. */
static void bulk_after_an_opening_fence(const variant_t *variant)
{
    enum { WORDS = 40000, EPOCHS = 4 };
    window_t *window = words_open(variant, WORDS);
    word_t *source = guarded_alloc(WORDS * sizeof *source);
    for (int epoch = 1; epoch <= EPOCHS; epoch++) {
        if (window->rank % 2 == epoch / 2 % 2) {
            dawdle();
        }
        for (int i = 0; i < WORDS; i++) {
            own_words(window)[i] = -1;
            source[i] = epoch + i;
        }
        MPI_Win_fence(MPI_MODE_NOPRECEDE, window->win);
        operation_issue(
            window,
            (operation_t){CALL_PUT, window->next, 0, {WORDS, MPI_INT64_T}, .source = source}, NULL);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
        CHECK_BYTES(source, own_words(window), WORDS * sizeof *source);
    }
    guarded_free(source);
    window_close(window);
}

/* Every rank is in both groups, itself included, but is sent something only in some rounds. */
static void whole_groups(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    MPI_Group all;
    MPI_Comm_group(window->comm, &all);
    const word_t one = 1;
    for (int round = 0; round < ROUNDS / 2; round++) {
        int promise = round % 3 ? 0 : MPI_MODE_NOCHECK;
        int target = round % window->size;
        stagger(window, round);
        own_words(window)[0] = 0;
        MPI_Win_post(all, promise, window->win);
        if (0 != promise) {
            MPI_Barrier(window->comm);
        }
        MPI_Win_start(all, promise, window->win);
        word_accumulate(window, target, 0, &one, MPI_SUM);
        MPI_Win_complete(window->win);
        MPI_Win_wait(window->win);
        CHECK_EQUAL(target == window->rank ? window->size : 0, own_words(window)[0]);
    }
    MPI_Group_free(&all);
    window_close(window);
}

static void empty_groups(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    CHECK_ERROR(MPI_SUCCESS, MPI_Win_post(MPI_GROUP_EMPTY, MPI_MODE_NOSTORE, window->win));
    CHECK_ERROR(MPI_SUCCESS, MPI_Win_start(MPI_GROUP_EMPTY, 0, window->win));
    CHECK_ERROR(MPI_SUCCESS, MPI_Win_complete(window->win));
    int done = 0;
    MPI_Win_test(window->win, &done);
    CHECK(done, "an exposure to nobody is over at once");
    window_close(window);
}

static void test_tells_the_truth(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    const word_t seven = 7;
    epoch_post(window, 1, &window->previous, 0);
    epoch_start(window, 1, &window->next, 0);
    word_put(window, window->next, 0, &seven);
    MPI_Barrier(window->comm);
    int done = 1;
    MPI_Win_test(window->win, &done);
    CHECK(!done, "the origin has not completed yet");
    MPI_Barrier(window->comm);
    MPI_Win_complete(window->win);
    while (!done) {
        MPI_Win_test(window->win, &done);
    }
    CHECK_EQUAL(7, own_words(window)[0]);
    window_close(window);
}

static void one_kind_after_another(const variant_t *variant)
{
    const sync_t kinds[] = {SYNC_FENCE,  SYNC_PSCW, SYNC_EXCLUSIVE, SYNC_FENCE,
                            SYNC_SHARED, SYNC_PSCW, SYNC_FENCE,     SYNC_LOCK_ALL};
    window_t *window = words_open(variant, EXERCISE_WORDS);
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        window->sync = kinds[i];
        exercise(window);
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"fence-waits-for-the-target", fence_waits_for_the_target, .flavors = FLAVORS_ALL},
    {"fence-completes-for-everyone", fence_completes_for_everyone, .flavors = FLAVORS_BY_ROUTE},
    {"fence-completes-gets-into-the-window", fence_completes_gets_into_the_window,
     .flavors = FLAVORS_BY_ROUTE},
    {"start-matches-its-own-post", start_matches_its_own_post, .flavors = FLAVORS_ALL,
     .min_ranks = 2},
    {"ring-of-epochs", ring_of_epochs, .flavors = FLAVORS_ALL},
    {"origin-runs-ahead", origin_runs_ahead, .flavors = FLAVORS_BY_ROUTE, .min_ranks = 2},
    {"bulk-after-an-opening-fence", bulk_after_an_opening_fence, .flavors = FLAVORS_BY_ROUTE},
    {"whole-groups", whole_groups, .flavors = FLAVORS_ALL},
    {"empty-groups", empty_groups, .flavors = FLAVORS_ALL},
    {"test-tells-the-truth", test_tells_the_truth, .flavors = FLAVORS_ALL},
    {"one-kind-after-another", one_kind_after_another, .flavors = FLAVORS_ALL},
};

const test_suite_t active_target_suite = TEST_SUITE("active-target", cases);
