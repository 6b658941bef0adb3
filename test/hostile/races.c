/* Programs that go wrong on the hostile network if the native route breaks one of its rules. */
#include "support.h"

#include <string.h>

enum { OWNER = 0, SLOTS = 16, ROUNDS = 40, UPDATES = 150 };

static bool is_remote(const window_t *window)
{
    return ROUTE_AM == window_reach(window, OWNER).plain;
}

/* Completes when every rank has called this. */
static MPI_Request arrive(const window_t *window)
{
    MPI_Request request;
    MPI_Ibarrier(window->comm, &request);
    return request;
}

static bool have_all_arrived(MPI_Request *request)
{
    int all;
    MPI_Test(request, &all, MPI_STATUS_IGNORE);
    return all;
}

static bool are_all_equal(const word_t words[SLOTS])
{
    return 0 == memcmp(words, words + 1, (SLOTS - 1) * sizeof *words);
}

static void put_slots(window_t *window, word_t value)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, OWNER, 0, window->win);
    for (int slot = 0; slot < SLOTS; slot++) {
        word_put(window, OWNER, slot, &value);
    }
    MPI_Win_unlock(OWNER, window->win);
}

/* The owner polls while it holds its lock, so that a put that comes too early or late can land. */
static void watch_slots(window_t *window)
{
    bool torn = false;
    bool disturbed = false;
    MPI_Request writers = arrive(window);
    for (bool done = false; !done;) {
        word_t before[SLOTS];
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, OWNER, 0, window->win);
        memcpy(before, window->base, sizeof before);
        for (int poll = 0; poll < SLOTS; poll++) {
            done = have_all_arrived(&writers);
        }
        torn |= !are_all_equal(before);
        disturbed |= 0 != memcmp(before, window->base, sizeof before);
        MPI_Win_unlock(OWNER, window->win);
    }
    CHECK(!torn && !disturbed, "a put landed outside its lock");
}

static void puts_stay_inside_their_lock(const variant_t *variant)
{
    window_t *window = words_open(variant, SLOTS);
    if (OWNER == window->rank) {
        watch_slots(window);
    } else {
        for (int round = 1; is_remote(window) && round <= ROUNDS; round++) {
            put_slots(window, round * window->size + window->rank);
        }
        for (MPI_Request writers = arrive(window); !have_all_arrived(&writers);) {
        }
    }
    window_close(window);
}

/* Each accumulate is a batch of its own, and the last must win. */
static void batches_keep_their_order(const variant_t *variant)
{
    window_t *window = window_open(variant, 1);
    for (int round = 0; round < ROUNDS; round++) {
        char values[SLOTS];
        char previous[SLOTS];
        MPI_Request requests[SLOTS];
        epoch_begin(window, window->next);
        for (int i = 0; i < SLOTS; i++) {
            values[i] = (char) (i + 1);
            operation_issue(window,
                            (operation_t){CALL_RGET_ACCUMULATE, window->next, 0,
                                          .layout = {1, MPI_INT8_T}, &values[i], &previous[i]},
                            &requests[i]);
            MPI_Iprobe(MPI_ANY_SOURCE, 0, window->comm, &(int){0}, MPI_STATUS_IGNORE);
        }
        MPI_Waitall(SLOTS, requests, MPI_STATUSES_IGNORE);
        epoch_end(window);
        CHECK_BYTES(values, previous + 1, SLOTS - 1);
    }
    window_close(window);
}

/* The owner's node counts for as long as the other nodes do. */
static void near_and_far_origins_share_a_counter(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    word_t updates = 0;
    epoch_begin(window, OWNER);
    for (; is_remote(window) && updates < UPDATES; updates++) {
        word_fetch(window, OWNER, 0, 1, MPI_SUM);
    }
    for (MPI_Request far = arrive(window); !have_all_arrived(&far) || 0 == updates; updates++) {
        word_fetch(window, OWNER, 0, 1, MPI_SUM);
    }
    epoch_end(window);
    MPI_Allreduce(MPI_IN_PLACE, &updates, 1, MPI_INT64_T, MPI_SUM, window->comm);
    if (OWNER == window->rank) {
        CHECK(updates == *own_words(window), "updates were lost: %lld of %lld remain",
              (long long) *own_words(window), (long long) updates);
    }
    window_close(window);
}

static void reads_follow_the_sums_before_them(const variant_t *variant)
{
    enum { READS = 20, SUMS = 10 };
    const word_t one = 1;
    window_t *window = words_open(variant, 1);
    epoch_begin(window, window->next);
    for (word_t round = 1; round <= READS; round++) {
        for (int i = 0; i < SUMS; i++) {
            word_accumulate(window, window->next, 0, &one, MPI_SUM);
        }
        CHECK(round * SUMS == word_fetch(window, window->next, 0, 0, MPI_NO_OP),
              "a read overtook a sum");
    }
    epoch_end(window);
    window_close(window);
}

static void keys_end_with_their_attachment(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    for (word_t round = 1; round <= 3; round++) {
        epoch_begin(window, window->next);
        word_put(window, window->next, 0, &round);
        epoch_end(window);
        CHECK_EQUAL(round, *own_words(window));
        MPI_Win_detach(window->win, window->base);
        MPI_Win_attach(window->win, window->base, sizeof round);
        MPI_Barrier(window->comm);
    }
    window_close(window);
}

static void sources_are_free_after_local_completion(const variant_t *variant)
{
    window_t *window = words_open(variant, SLOTS);
    epoch_begin(window, window->next);
    for (word_t slot = 0; slot < SLOTS; slot++) {
        operation_t put = word_operation(slot % 2 ? CALL_PUT : CALL_RPUT, window->next, slot);
        put.source = &slot;
        operation_issue(window, put, NULL);
        if (CALL_PUT == put.call) {
            MPI_Win_flush_local(window->next, window->win);
        }
    }
    epoch_end(window);
    for (int slot = 0; slot < SLOTS; slot++) {
        CHECK_EQUAL(slot, own_words(window)[slot]);
    }
    window_close(window);
}

static const test_case_t cases[] = {
    {"puts-stay-inside-their-lock", puts_stay_inside_their_lock, .flavors = FLAVORS_BY_ROUTE,
     .needs = NEEDS_NODES},
    {"batches-keep-their-order", batches_keep_their_order, .syncs = SYNC_LOCK_ALL,
     .needs = NEEDS_NODES},
    {"near-and-far-origins-share-a-counter", near_and_far_origins_share_a_counter,
     .flavors = FLAVORS_BY_ROUTE, .syncs = SYNC_LOCK_ALL, .needs = NEEDS_NODES},
    {"reads-follow-the-sums-before-them", reads_follow_the_sums_before_them, .syncs = SYNC_LOCK_ALL,
     .needs = NEEDS_NODES},
    {"keys-end-with-their-attachment", keys_end_with_their_attachment, .flavors = FLAVORS_DYNAMIC,
     .syncs = SYNCS_ALL, .needs = NEEDS_NODES},
    {"sources-are-free-after-local-completion", sources_are_free_after_local_completion,
     .syncs = SYNCS_PASSIVE, .needs = NEEDS_NODES},
};

const test_suite_t races_suite = TEST_SUITE("races", cases);
