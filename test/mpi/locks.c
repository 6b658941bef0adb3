/* Locks exclude whom they must, admit whom they may, and starve nobody. */
#include "contention.h"
#include "suites.h"

typedef enum { HOLD_EXCLUSIVE, HOLD_SHARED, HOLD_ALL, HOLD_COUNT } hold_t;

static void lock(const window_t *window, hold_t hold, int target)
{
    if (HOLD_ALL == hold) {
        MPI_Win_lock_all(0, window->win);
    } else {
        MPI_Win_lock(HOLD_SHARED == hold ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0,
                     window->win);
    }
}

static void unlock(const window_t *window, hold_t hold, int target)
{
    if (HOLD_ALL == hold) {
        MPI_Win_unlock_all(window->win);
    } else {
        MPI_Win_unlock(target, window->win);
    }
}

/* A whole epoch with no flush, so that lock, operation and unlock can travel together. */
static word_t locked_read(window_t *window, hold_t hold, int target)
{
    word_t seen = -1;
    lock(window, hold, target);
    word_get(window, target, 0, &seen);
    unlock(window, hold, target);
    return seen;
}

static void locked_add(window_t *window, hold_t hold, int target, word_t amount)
{
    lock(window, hold, target);
    word_accumulate(window, target, 0, &amount, MPI_SUM);
    unlock(window, hold, target);
}

/* Writers step two words apart, which readers must always find equal. */
static void writers_and_readers(const variant_t *variant)
{
    window_t *window = words_open(variant, 2);
    int rounds = contention_rounds(variant) / 4;
    for (int round = 0; round < rounds; round++) {
        lock(window, HOLD_EXCLUSIVE, 0);
        word_t value = word_read(window, 0, 0) + 1;
        word_write(window, 0, 0, value);
        word_put(window, 0, 1, &value);
        unlock(window, HOLD_EXCLUSIVE, 0);

        hold_t hold = round % 2 ? HOLD_SHARED : HOLD_ALL;
        lock(window, hold, 0);
        word_t first = word_read(window, 0, 0);
        CHECK_EQUAL(first, word_read(window, 0, 1));
        unlock(window, hold, 0);
    }
    MPI_Barrier(window->comm);
    CHECK_EQUAL(rounds * window->size, locked_read(window, HOLD_SHARED, 0));
    window_close(window);
}

/* The holder is the target itself, a rank near it, or a rank far from it. */
static void exclusive_keeps_out_all(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    for (int holder = 0; holder < window->size; holder++) {
        if (holder == window->rank) {
            lock(window, HOLD_EXCLUSIVE, 0);
            word_write(window, 0, 0, -1);
        }
        MPI_Barrier(window->comm);
        if (holder == window->rank) {
            dawdle();
            word_write(window, 0, 0, 100 + holder);
            unlock(window, HOLD_EXCLUSIVE, 0);
        } else {
            CHECK_EQUAL(100 + holder, locked_read(window, (holder + window->rank) % HOLD_COUNT, 0));
        }
        MPI_Barrier(window->comm);
    }
    window_close(window);
}

/* All readers hold the lock at a barrier, which shows that they share it. */
static void readers_keep_out_a_writer(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    hold_t hold = window->rank % 2 ? HOLD_SHARED : HOLD_ALL;
    for (int writer = 0; writer < window->size; writer++) {
        if (writer == window->rank) {
            MPI_Barrier(window->comm);
            locked_add(window, HOLD_EXCLUSIVE, 0, 1);
        } else {
            lock(window, hold, 0);
            CHECK_EQUAL(writer, word_read(window, 0, 0));
            MPI_Barrier(window->comm);
            dawdle();
            CHECK_EQUAL(writer, word_read(window, 0, 0));
            unlock(window, hold, 0);
        }
        MPI_Barrier(window->comm);
    }
    window_close(window);
}

/* The first reader lets go only once the second is in, though a writer has queued between them. */
static void queued_writer_deadlocks_no_readers(const variant_t *variant)
{
    enum { FIRST_READER, SECOND_READER };
    window_t *window = words_open(variant, 1);
    for (int target = 0; target < window->size; target += window->size - 1) {
        if (FIRST_READER == window->rank) {
            lock(window, HOLD_SHARED, target);
            CHECK_EQUAL(0, word_read(window, target, 0));
        }
        MPI_Barrier(window->comm);
        if (FIRST_READER == window->rank) {
            MPI_Recv(NULL, 0, MPI_BYTE, SECOND_READER, 0, window->comm, MPI_STATUS_IGNORE);
            unlock(window, HOLD_SHARED, target);
        } else if (SECOND_READER == window->rank) {
            dawdle();
            CHECK_EQUAL(0, locked_read(window, HOLD_SHARED, target));
            MPI_Send(NULL, 0, MPI_BYTE, FIRST_READER, 0, window->comm);
        } else {
            locked_add(window, HOLD_EXCLUSIVE, target, 1);
        }
        MPI_Barrier(window->comm);
    }
    window_close(window);
}

static void own_lock_guards_loads_and_stores(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    int rounds = contention_rounds(variant);
    volatile word_t *counter = window->base;
    for (int round = 0; round < rounds; round++) {
        lock(window, HOLD_EXCLUSIVE, window->rank);
        word_t before = *counter;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, window->comm, &(int){0}, MPI_STATUS_IGNORE);
        *counter = before + 1;
        unlock(window, HOLD_EXCLUSIVE, window->rank);
        locked_add(window, round % HOLD_COUNT, window->next, 1);
    }
    MPI_Barrier(window->comm);
    CHECK_EQUAL(2 * rounds, locked_read(window, HOLD_SHARED, window->rank));
    window_close(window);
}

static void empty_epoch_still_acquires(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    atomic_int *released = board_open(window->comm);
    if (0 == window->rank) {
        lock(window, HOLD_EXCLUSIVE, 0);
        MPI_Barrier(window->comm);
        dawdle();
        *released = 1;
        unlock(window, HOLD_EXCLUSIVE, 0);
    } else if (window->rank % 2) {
        MPI_Barrier(window->comm);
        lock(window, HOLD_SHARED, 0);
        unlock(window, HOLD_SHARED, 0);
        CHECK_EQUAL(1, *released);
    } else {
        MPI_Barrier(window->comm);
        lock(window, HOLD_EXCLUSIVE, 0);
        MPI_Win_flush(0, window->win);
        CHECK_EQUAL(1, *released);
        unlock(window, HOLD_EXCLUSIVE, 0);
    }
    board_close(released);
    window_close(window);
}

/* The crowd keeps locking until it sees the loner's mark, so a starved loner hangs the case. */
static void loner_gets_through(const variant_t *variant, hold_t crowd, hold_t loner)
{
    window_t *window = words_open(variant, 1);
    for (int rank = 0; rank < window->size; rank++) {
        if (rank == window->rank) {
            dawdle();
            locked_add(window, loner, 0, 1);
        }
        for (word_t seen = rank; rank != window->rank && seen == rank;) {
            lock(window, crowd, 0);
            seen = word_fetch(window, 0, 0, 0, MPI_NO_OP);
            unlock(window, crowd, 0);
        }
        MPI_Barrier(window->comm);
    }
    CHECK_EQUAL(window->size, locked_read(window, HOLD_SHARED, 0));
    window_close(window);
}

static void nobody_starves(const variant_t *variant)
{
    loner_gets_through(variant, HOLD_SHARED, HOLD_EXCLUSIVE);
    loner_gets_through(variant, HOLD_EXCLUSIVE, HOLD_SHARED);
    loner_gets_through(variant, HOLD_EXCLUSIVE, HOLD_ALL);
}

/* Locking in rank order cannot deadlock, unless locks are acquired in the order of first use. */
static void many_targets_in_call_order(const variant_t *variant)
{
    enum { ROUNDS = 15 };
    window_t *window = words_open(variant, 1);
    for (int round = 0; round < ROUNDS; round++) {
        for (int target = 0; target < window->size; target++) {
            lock(window, HOLD_EXCLUSIVE, target);
        }
        for (int step = 0; step < window->size; step++) {
            int target = (window->rank + window->size - step) % window->size;
            word_write(window, target, 0, word_read(window, target, 0) + 1);
            unlock(window, HOLD_EXCLUSIVE, target);
        }
    }
    MPI_Barrier(window->comm);
    CHECK_EQUAL(ROUNDS * window->size, locked_read(window, HOLD_SHARED, window->rank));
    window_close(window);
}

/* Releasing a lock that was never taken would spoil it for the exclusive epoch that follows. */
static void nocheck_beside_a_real_lock(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    const int targets[] = {window->next, window->rank};
    const word_t one = 1;
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 2; i++) {
            MPI_Win_lock(MPI_LOCK_SHARED, targets[i], i == round % 2 ? MPI_MODE_NOCHECK : 0,
                         window->win);
            word_accumulate(window, targets[i], 0, &one, MPI_SUM);
        }
        MPI_Win_unlock(targets[round / 2], window->win);
        MPI_Win_unlock(targets[1 - round / 2], window->win);
    }
    MPI_Barrier(window->comm);
    CHECK_EQUAL(8, locked_read(window, HOLD_EXCLUSIVE, window->next));
    window_close(window);
}

/* How OpenCoarrays waits for an event. */
static void nocheck_takes_no_lock(const variant_t *variant)
{
    window_t *window = words_open(variant, 1);
    if (0 == window->rank) {
        MPI_Win_lock_all(MPI_MODE_NOCHECK, window->win);
        MPI_Barrier(window->comm);
        while (own_words(window)[0] < window->size - 1) {
            MPI_Win_sync(window->win);
            MPI_Win_flush(0, window->win);
        }
        MPI_Win_unlock_all(window->win);
    } else {
        MPI_Barrier(window->comm);
        locked_add(window, HOLD_EXCLUSIVE, 0, 1);
    }
    MPI_Barrier(window->comm);
    CHECK_EQUAL(window->size - 1, locked_read(window, HOLD_EXCLUSIVE, 0));
    window_close(window);
}

/* The holder releases one window only after using another, on which requests must not queue. */
static void queue_holds_up_no_other_window(const variant_t *variant)
{
    window_t *contended = words_open(variant, 1);
    window_t *other = words_open(variant, 1);
    bool holds = contended->size - 1 == contended->rank;
    if (holds) {
        lock(contended, HOLD_EXCLUSIVE, 0);
        word_write(contended, 0, 0, 1);
    }
    MPI_Barrier(variant->comm);
    if (holds) {
        dawdle();
        for (int target = 0; target < other->size; target++) {
            locked_add(other, HOLD_EXCLUSIVE, target, 1);
        }
        unlock(contended, HOLD_EXCLUSIVE, 0);
    } else {
        CHECK_EQUAL(1, locked_read(contended, HOLD_EXCLUSIVE, 0));
    }
    CHECK_EQUAL(1, locked_read(other, HOLD_SHARED, other->rank));
    window_close(other);
    window_close(contended);
}

/* Readers that take their targets lazily, in different orders, while writers queue at each. */
static void lock_all_among_writers(const variant_t *variant)
{
    enum { ROUNDS = 25 };
    window_t *window = words_open(variant, 1);
    for (int round = 0; round < ROUNDS; round++) {
        locked_add(window, HOLD_EXCLUSIVE, (window->rank + round) % window->size, 1);
        lock(window, HOLD_ALL, 0);
        for (int step = 0; step < window->size; step++) {
            word_fetch(window, (window->rank + step) % window->size, 0, 1, MPI_SUM);
        }
        unlock(window, HOLD_ALL, 0);
    }
    MPI_Barrier(window->comm);
    CHECK_EQUAL(ROUNDS * (1 + window->size), locked_read(window, HOLD_SHARED, window->rank));
    window_close(window);
}

static const test_case_t cases[] = {
    {"writers-and-readers", writers_and_readers, .flavors = FLAVORS_ALL},
    {"exclusive-keeps-out-all", exclusive_keeps_out_all, .flavors = FLAVORS_ALL, .min_ranks = 2},
    {"readers-keep-out-a-writer", readers_keep_out_a_writer, .flavors = FLAVORS_BY_ROUTE,
     .min_ranks = 2},
    {"queued-writer-deadlocks-no-readers", queued_writer_deadlocks_no_readers, .min_ranks = 3},
    {"own-lock-guards-loads-and-stores", own_lock_guards_loads_and_stores,
     .flavors = FLAVORS_BY_ROUTE},
    {"empty-epoch-still-acquires", empty_epoch_still_acquires, .flavors = FLAVORS_BY_ROUTE,
     .min_ranks = 2, .needs = NEEDS_NEWRMA},
    {"nobody-starves", nobody_starves, .flavors = FLAVORS_BY_ROUTE, .min_ranks = 3},
    {"many-targets-in-call-order", many_targets_in_call_order, .flavors = FLAVORS_BY_ROUTE,
     .needs = NEEDS_NEWRMA},
    {"nocheck-beside-a-real-lock", nocheck_beside_a_real_lock, .flavors = FLAVORS_ALL,
     .min_ranks = 2},
    {"nocheck-takes-no-lock", nocheck_takes_no_lock, .flavors = FLAVORS_ALL, .min_ranks = 2},
    {"queue-holds-up-no-other-window", queue_holds_up_no_other_window, .flavors = FLAVORS_BY_ROUTE,
     .min_ranks = 2},
    {"lock-all-among-writers", lock_all_among_writers, .flavors = FLAVORS_BY_ROUTE},
};

const test_suite_t locks_suite = TEST_SUITE("locks", cases);
