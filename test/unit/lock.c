/* The lock word. Claims never block, so one thread can play several origins. */
#include "unit.h"

#include "base/spin.h"
#include "exec/lock.h"

#include <sched.h>

enum { THREADS = 4, EPOCHS = 3000 };

static newrma_lock_t lock;

/* The tickets are about to wrap. */
static void start_over(void)
{
    uint64_t ticket = NEWRMA_LOCK_FIELD - 1;
    lock.word = ticket << NEWRMA_LOCK_NEXT_SHIFT | ticket << NEWRMA_LOCK_SERVING_SHIFT;
    lock.blocked_since = 0;
}

static bool is_granted(newrma_claim_t *claim)
{
    return newrma_lock_claim(&lock, claim);
}

static void test_turns(void)
{
    start_over();
    newrma_claim_t writers[3] = {
        {.mode = NEWRMA_EXCLUSIVE}, {.mode = NEWRMA_EXCLUSIVE}, {.mode = NEWRMA_EXCLUSIVE}};
    CHECK(newrma_lock_try(&lock, NEWRMA_SHARED) && newrma_lock_try(&lock, NEWRMA_SHARED),
          "sharing");
    for (int i = 0; i < 3; i++) {
        CHECK(!is_granted(&writers[i]), "writer %d passes the readers", i);
    }
    CHECK(!newrma_lock_try(&lock, NEWRMA_SHARED), "a new reader passes the writers");
    newrma_lock_release(&lock, NEWRMA_SHARED);
    for (int i = 0; i < 3; i++) {
        CHECK(!is_granted(&writers[i]), "writer %d passes the last reader", i);
        newrma_lock_release(&lock, NEWRMA_SHARED);
        CHECK(2 == i || !is_granted(&writers[2]), "the last writer passes writer %d", i);
        CHECK(is_granted(&writers[i]), "writer %d misses its turn", i);
        newrma_claim_t reader = {.mode = NEWRMA_SHARED};
        CHECK(!is_granted(&reader), "a reader joins writer %d", i);
        newrma_lock_release(&lock, NEWRMA_EXCLUSIVE);
        CHECK(is_granted(&reader), "a reader misses its turn after writer %d", i);
    }
    newrma_lock_release(&lock, NEWRMA_SHARED);
    CHECK(newrma_lock_try(&lock, NEWRMA_EXCLUSIVE), "the lock is not free in the end");
}

static void acquire(newrma_lock_mode_t mode)
{
    newrma_claim_t claim = {.mode = (uint8_t) mode};
    for (unsigned turns = 0; !is_granted(&claim);) {
        newrma_spin(&turns);
    }
}

static void test_passing(void)
{
    start_over();
    newrma_claim_t writer = {.mode = NEWRMA_EXCLUSIVE};
    acquire(NEWRMA_SHARED);
    CHECK(!is_granted(&writer), "a writer passes a reader");
    acquire(NEWRMA_SHARED);
    newrma_lock_release(&lock, NEWRMA_SHARED);
    CHECK(!is_granted(&writer), "the reader that passed is not counted");
    newrma_lock_release(&lock, NEWRMA_SHARED);
    CHECK(is_granted(&writer), "the writer has lost its place");
}

static volatile unsigned before, after; /* equal, but inside an exclusive epoch */

static void contend(unsigned thread)
{
    for (unsigned epoch = 0; epoch < EPOCHS; epoch++) {
        newrma_lock_mode_t mode = 0 == (epoch + thread) % 3 ? NEWRMA_EXCLUSIVE : NEWRMA_SHARED;
        acquire(mode);
        if (NEWRMA_EXCLUSIVE == mode) {
            before++;
        }
        unsigned seen = before;
        if (0 == epoch % 64) {
            sched_yield();
        }
        if (NEWRMA_EXCLUSIVE == mode) {
            after++;
        }
        CHECK_EQUAL(seen, after);
        newrma_lock_release(&lock, mode);
    }
}

static void test_threads(void)
{
    start_over();
    unit_in_threads(THREADS, contend);
    CHECK_EQUAL(THREADS * EPOCHS / 3, after);
}

const unit_test_t lock_tests[] = {
    {"lock: writers go in order, with readers between them", test_turns},
    {"lock: a reader passes a writer that cannot get in", test_passing},
    {"lock: threads exclude each other", test_threads},
    {0}};
