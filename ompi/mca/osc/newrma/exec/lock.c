#include "exec/lock.h"

#include "base/system.h"

#define PATIENCE (100 * NEWRMA_MILLISECOND)

static bool claim_to_write(newrma_lock_t *lock, newrma_claim_t *claim)
{
    uint64_t word = *lock;
    if (NEWRMA_CLAIM_NEW == claim->stage) {
        while (!atomic_compare_exchange_weak(lock, &word, newrma_lock_with_ticket_taken(word))) {
        }
        claim->ticket = newrma_lock_next(word);
        claim->stage = NEWRMA_CLAIM_QUEUED;
        word = newrma_lock_with_ticket_taken(word);
    }
    while (newrma_lock_serving(word) == claim->ticket && 0 == (word & NEWRMA_LOCK_FIELD)) {
        if (atomic_compare_exchange_weak(lock, &word, word | NEWRMA_LOCK_HELD)) {
            return true;
        }
    }
    return false;
}

static bool readers_turn(uint64_t word, const newrma_claim_t *claim)
{
    return 0 != (word & NEWRMA_LOCK_HELD) || newrma_lock_next(word) == newrma_lock_serving(word)
           || newrma_lock_serving(word) != claim->ticket
           || (NEWRMA_SHARED_IMPATIENT == claim->mode && newrma_now() > claim->patience_ends);
}

static bool claim_to_read(newrma_lock_t *lock, newrma_claim_t *claim)
{
    uint64_t word = *lock;
    if (NEWRMA_CLAIM_NEW == claim->stage) {
        claim->ticket = newrma_lock_serving(word);
        claim->patience_ends = newrma_now() + PATIENCE;
        claim->stage = NEWRMA_CLAIM_QUEUED;
    }
    if (NEWRMA_CLAIM_QUEUED == claim->stage) {
        if (!readers_turn(word, claim)) {
            return false;
        }
        word = atomic_fetch_add(lock, 1);
        claim->stage = NEWRMA_CLAIM_COUNTED;
    }
    return 0 == (word & NEWRMA_LOCK_HELD);
}

bool newrma_lock_claim(newrma_lock_t *lock, newrma_claim_t *claim)
{
    if (NEWRMA_CLAIM_NEW == claim->stage && newrma_lock_try(lock, claim->mode)) {
        return true;
    }
    return NEWRMA_EXCLUSIVE == claim->mode ? claim_to_write(lock, claim)
                                           : claim_to_read(lock, claim);
}
