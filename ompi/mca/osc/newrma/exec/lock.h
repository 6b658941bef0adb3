/*
 * The lock of MPI_Win_lock: one word for each target, which only its node's CPUs touch. Claiming
 * never blocks, so a message handler can claim for a remote origin and try again later.
 *
 * Invariant: HELD is set only while no reader is counted, and a counted reader proceeds only while
 * HELD is clear.
 *
 * Nobody starves. Writers take tickets. A reader that finds writers queued waits for one of them
 * to have its turn, then counts itself in, which keeps the next writer out until it has read.
 *
 * That alone could deadlock: the readers whom a writer waits for may wait for one who is queued
 * behind it. So while one writer stays blocked, spells in which new readers wait alternate with
 * spells in which they pass. The spells double, so the writer gets in however long epochs last.
 */
#ifndef NEWRMA_EXEC_LOCK_H
#define NEWRMA_EXEC_LOCK_H

#include "base/spin.h"

typedef enum {
    NEWRMA_UNLOCKED,
    NEWRMA_SHARED,
    NEWRMA_EXCLUSIVE,
    NEWRMA_LOCK_MODE_COUNT
} newrma_lock_mode_t;

/* All zero at first. */
typedef struct {
    /* From the lowest bit: the readers, HELD, the next ticket, and the ticket being served. */
    _Atomic uint64_t word;
    /* The millisecond when readers first waited behind a writer; its ticket is where the word's is.
     */
    _Atomic uint64_t blocked_since;
} newrma_lock_t;

#define NEWRMA_LOCK_FIELD_BITS 21
#define NEWRMA_LOCK_FIELD ((UINT64_C(1) << NEWRMA_LOCK_FIELD_BITS) - 1)
#define NEWRMA_LOCK_HELD (UINT64_C(1) << NEWRMA_LOCK_FIELD_BITS)
#define NEWRMA_LOCK_NEXT_SHIFT (NEWRMA_LOCK_FIELD_BITS + 1)
#define NEWRMA_LOCK_SERVING_SHIFT (NEWRMA_LOCK_NEXT_SHIFT + NEWRMA_LOCK_FIELD_BITS)

/* One origin's progress towards a lock. Starts as all zero but for the mode. */
typedef struct {
    uint8_t mode;
    enum { NEWRMA_CLAIM_NEW, NEWRMA_CLAIM_QUEUED, NEWRMA_CLAIM_COUNTED } stage;
    uint64_t ticket; /* a writer's own; for a reader, the one being served when it came */
} newrma_claim_t;

NEWRMA_INLINE uint64_t newrma_lock_next(uint64_t word)
{
    return word >> NEWRMA_LOCK_NEXT_SHIFT & NEWRMA_LOCK_FIELD;
}

NEWRMA_INLINE uint64_t newrma_lock_serving(uint64_t word)
{
    return word >> NEWRMA_LOCK_SERVING_SHIFT;
}

NEWRMA_INLINE uint64_t newrma_lock_with_ticket_taken(uint64_t word)
{
    uint64_t field = NEWRMA_LOCK_FIELD << NEWRMA_LOCK_NEXT_SHIFT;
    return (word & ~field) | ((word + (UINT64_C(1) << NEWRMA_LOCK_NEXT_SHIFT)) & field);
}

/* Takes the lock if that needs no waiting. Leaves no trace otherwise. */
NEWRMA_INLINE bool newrma_lock_try(newrma_lock_t *lock, newrma_lock_mode_t mode)
{
    /* Asks for the line to write it, or another core would give it up in two steps. */
    newrma_prefetch_to_write(&lock->word);
    uint64_t word = NEWRMA_PEEK(&lock->word);
    bool exclusive = NEWRMA_EXCLUSIVE == mode;
    return newrma_lock_next(word) == newrma_lock_serving(word)
           && !(exclusive && 0 != (word & NEWRMA_LOCK_FIELD))
           && atomic_compare_exchange_strong(
               &lock->word, &word,
               exclusive ? newrma_lock_with_ticket_taken(word) | NEWRMA_LOCK_HELD : word + 1);
}

/* Advances a claim. Once begun, it must be repeated until it returns true. */
bool newrma_lock_claim(newrma_lock_t *lock, newrma_claim_t *claim);

/* Also a full fence: the epoch's accesses are complete before the lock is seen free. */
NEWRMA_INLINE void newrma_lock_release(newrma_lock_t *lock, newrma_lock_mode_t mode)
{
    atomic_fetch_add(&lock->word,
                     NEWRMA_EXCLUSIVE == mode
                         ? (UINT64_C(1) << NEWRMA_LOCK_SERVING_SHIFT) - NEWRMA_LOCK_HELD
                         : UINT64_MAX);
}

#endif
