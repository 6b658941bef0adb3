/* Updates of one aligned 4- or 8-byte element by the CPU's atomics. */
#ifndef NEWRMA_EXEC_WORD_H
#define NEWRMA_EXEC_WORD_H

#include "exec/action.h"

#include <string.h>

typedef struct {
    void *target;
    const void *operand;
    void *result;
    newrma_action_t action;
} newrma_update_t;

NEWRMA_INLINE bool newrma_is_aligned(newrma_update_t update)
{
    return 0 == ((uintptr_t) update.target & (newrma_element_size(update.action) - 1));
}

#define NEWRMA_DEFINE_WORD_UPDATE(bits)                                                            \
    NEWRMA_INLINE void newrma_update_##bits(newrma_update_t update, bool has_instruction)          \
    {                                                                                              \
        _Atomic uint##bits##_t *word = update.target;                                              \
        newrma_action_t action = update.action;                                                    \
        uint##bits##_t old;                                                                        \
        uint##bits##_t next;                                                                       \
        if (!has_instruction) {                                                                    \
            uint##bits##_t combined;                                                               \
            old = NEWRMA_PEEK(word);                                                               \
            do {                                                                                   \
                combined = old;                                                                    \
                newrma_action_kernel(action)->dense(&combined, update.operand, sizeof combined);   \
            } while (!atomic_compare_exchange_weak(word, &old, combined));                         \
        } else if (NEWRMA_SUM == newrma_op(action)) {                                              \
            memcpy(&next, update.operand, sizeof next);                                            \
            old = atomic_fetch_add(word, next);                                                    \
        } else if (NEWRMA_NO_OP == newrma_op(action)) {                                            \
            old = *word;                                                                           \
        } else if (NEWRMA_REPLACE == newrma_op(action)) {                                          \
            memcpy(&next, update.operand, sizeof next);                                            \
            old = atomic_exchange(word, next);                                                     \
        } else {                                                                                   \
            memcpy(&next, update.operand, sizeof next);                                            \
            memcpy(&old, (const char *) update.operand + sizeof next, sizeof old);                 \
            atomic_compare_exchange_strong(word, &old, next);                                      \
        }                                                                                          \
        if (newrma_fetches(action)) {                                                              \
            memcpy(update.result, &old, sizeof old);                                               \
        }                                                                                          \
    }

NEWRMA_DEFINE_WORD_UPDATE(32)
NEWRMA_DEFINE_WORD_UPDATE(64)

NEWRMA_INLINE void newrma_update_word(newrma_update_t update, bool has_instruction)
{
    if (NEWRMA_LIKELY(8 == newrma_element_size(update.action))) {
        newrma_update_64(update, has_instruction);
    } else {
        newrma_update_32(update, has_instruction);
    }
}

#endif
