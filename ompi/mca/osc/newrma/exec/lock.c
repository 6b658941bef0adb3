#include "exec/lock.h"

#include "base/system.h"

#define FIRST_SPELL_MS 50

static bool claim_to_write(newrma_lock_t *lock, newrma_claim_t *claim)
{
    uint64_t word = lock->word;
    if (NEWRMA_CLAIM_NEW == claim->stage) {
        while (!atomic_compare_exchange_weak(&lock->word, &word,
                                             newrma_lock_with_ticket_taken(word))) {
        }
        claim->ticket = newrma_lock_next(word);
        claim->stage = NEWRMA_CLAIM_QUEUED;
        word = newrma_lock_with_ticket_taken(word);
    }
    while (newrma_lock_serving(word) == claim->ticket && 0 == (word & NEWRMA_LOCK_FIELD)) {
        if (atomic_compare_exchange_weak(&lock->word, &word, word | NEWRMA_LOCK_HELD)) {
            NEWRMA_POKE(&lock->blocked_since, 0);
            return true;
        }
    }
    return false;
}

static bool is_spell_to_pass(newrma_lock_t *lock, uint64_t ticket)
{
    uint64_t now = ticket << NEWRMA_LOCK_SERVING_SHIFT | newrma_now() / NEWRMA_MILLISECOND;
    uint64_t since = NEWRMA_PEEK(&lock->blocked_since);
    if (0 == since || newrma_lock_serving(since) != ticket) {
        atomic_compare_exchange_strong(&lock->blocked_since, &since, now);
        return false;
    }
    uint64_t spells = now > since ? (now - since) / FIRST_SPELL_MS : 0;
    return 0 != spells && 1 == __builtin_clzll(spells) % 2;
}

static bool is_readers_turn(newrma_lock_t *lock, uint64_t word, const newrma_claim_t *claim)
{
    return 0 != (word & NEWRMA_LOCK_HELD) || newrma_lock_next(word) == newrma_lock_serving(word)
           || newrma_lock_serving(word) != claim->ticket || is_spell_to_pass(lock, claim->ticket);
}

static bool claim_to_read(newrma_lock_t *lock, newrma_claim_t *claim)
{
    uint64_t word = lock->word;
    if (NEWRMA_CLAIM_NEW == claim->stage) {
        claim->ticket = newrma_lock_serving(word);
        claim->stage = NEWRMA_CLAIM_QUEUED;
    }
    if (NEWRMA_CLAIM_QUEUED == claim->stage) {
        if (!is_readers_turn(lock, word, claim)) {
            return false;
        }
        word = atomic_fetch_add(&lock->word, 1);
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
