/* What a transfer's buffers hold at first, and what they must hold after all its iterations. */
#include "transfer.h"

#include <string.h>

typedef union {
    uint64_t bits;
    double real;
} word_t;

static uint64_t encode(const transfer_t *transfer, uint64_t number)
{
    return transfer->doubles ? (word_t){.real = (double) number}.bits : number;
}

static uint64_t decode(const transfer_t *transfer, uint64_t bits)
{
    return transfer->doubles ? (uint64_t) (word_t){.bits = bits}.real : bits;
}

/* The numbers of a sum are small enough to stay exact; a copy uses all 64 bits. */
static uint64_t target_number(const transfer_t *transfer, size_t index)
{
    bool small = transfer->doubles || EFFECT_SUM == transfer->effect;
    return scramble(2, index) >> (small ? 32 : 0);
}

static uint64_t origin_number(const transfer_t *transfer, size_t index)
{
    bool small = transfer->doubles || EFFECT_SUM == transfer->effect;
    return 1 + (scramble(3, index) >> (small ? 56 : 0));
}

void transfer_fill(const transfer_t *transfer)
{
    uint64_t *memory = transfer->window.base;
    size_t words = (size_t) transfer->slot_count * transfer->slot_words;
    window_begin_local(&transfer->window);
    for (size_t i = 0; transfer->is_target && i < words; i++) {
        memory[i] = encode(transfer, target_number(transfer, i));
    }
    for (int k = 0; transfer->is_origin && k < transfer->slot_count; k++) {
        slot_t *slot = &transfer->slots[k];
        size_t first = (size_t) k * transfer->slot_words;
        for (int i = 0; NULL != slot->origin && i < transfer->layout.words; i++) {
            slot->origin[i] = encode(transfer, origin_number(transfer, first + (size_t) i));
        }
        slot->swap = target_number(transfer, first);
    }
    window_end_local(&transfer->window);
}

/* A word of the target after a number of updates by the origin's word. */
static uint64_t updated(const transfer_t *transfer, size_t target, size_t origin, uint64_t updates)
{
    uint64_t number = target_number(transfer, target);
    if (EFFECT_SUM == transfer->effect) {
        number += updates * origin_number(transfer, origin);
    } else if (EFFECT_REPLACE == transfer->effect && 0 < updates) {
        number = origin_number(transfer, origin);
    }
    return encode(transfer, number);
}

/* The last word of an odd size is written in part, and keeps the rest of its old value. */
static uint64_t clip(const transfer_t *transfer, size_t position, uint64_t new, uint64_t old)
{
    size_t left = transfer->bytes - position * sizeof(uint64_t);
    if (left >= sizeof(uint64_t)) {
        return new;
    }
    memcpy(&old, &new, left);
    return old;
}

/* With rivals at the same word, the last fetch may have come after any of their updates. */
static uint64_t updates_seen(const transfer_t *transfer, uint64_t fetched, size_t target,
                             size_t origin, uint64_t total)
{
    uint64_t own = (uint64_t) transfer->iterations - 1;
    if (1 == transfer->origins_per_target || EFFECT_SUM != transfer->effect) {
        return own;
    }
    uint64_t seen = (decode(transfer, fetched) - target_number(transfer, target))
                    / origin_number(transfer, origin);
    return own <= seen && seen < total ? seen : own;
}

static bool verify_slot(const transfer_t *transfer, int k, uint64_t total)
{
    const layout_t *layout = &transfer->layout;
    const uint64_t *memory = transfer->is_target ? transfer->window.base : NULL;
    const uint64_t *result = transfer->slots[k].result;
    size_t first = (size_t) k * transfer->slot_words;
    size_t position = 0;
    int block = 0;
    bool right = true;
    for (size_t i = 0; i < transfer->slot_words; i++) {
        uint64_t expected = updated(transfer, first + i, 0, 0);
        if (block < layout->block_count && (int) i >= layout->starts[block]) {
            size_t origin = first + position;
            if (NULL != result) {
                uint64_t seen = updates_seen(transfer, result[position], first + i, origin, total);
                uint64_t fetched = updated(transfer, first + i, origin, seen);
                right &= result[position] == clip(transfer, position, fetched, 0);
            }
            expected =
                clip(transfer, position, updated(transfer, first + i, origin, total), expected);
            position++;
            block += (int) i + 1 == layout->starts[block] + layout->lengths[block];
        }
        right &= NULL == memory || expected == memory[first + i];
    }
    return right;
}

bool transfer_verify(const transfer_t *transfer)
{
    /* A busy target has not counted the iterations. */
    long iterations = transfer->iterations;
    MPI_Bcast(&iterations, 1, MPI_LONG, 0, MPI_COMM_WORLD);
    uint64_t total = (uint64_t) iterations * (uint64_t) transfer->origins_per_target;
    bool right = true;
    window_begin_local(&transfer->window);
    for (int k = 0; k < transfer->slot_count; k++) {
        if (transfer->is_target || NULL != transfer->slots[k].result) {
            right &= verify_slot(transfer, k, total);
        }
    }
    window_end_local(&transfer->window);
    return right;
}
