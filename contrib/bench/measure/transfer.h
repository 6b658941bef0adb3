/*
 * The cases that combine a data call (calls.c), a synchronization (epochs.c) and a layout.
 * The target's memory is a row of slots; each operation of an epoch, or thread, has its own.
 */
#ifndef BENCH_TRANSFER_H
#define BENCH_TRANSFER_H

#include "layout.h"
#include "window.h"

/* The arguments of one data call. Aligned so that two threads share no cache line. */
typedef struct {
    _Alignas(128) uint64_t *origin;
    uint64_t *result;
    uint64_t compare; /* compare_and_swap counts upwards in these two */
    uint64_t swap;
    int count;
    int target;
    int target_count;
    MPI_Aint displacement;
    MPI_Datatype type;
    MPI_Datatype target_type;
    MPI_Op op;
    MPI_Win win;
} slot_t;

typedef enum { EFFECT_NONE, EFFECT_REPLACE, EFFECT_SUM } effect_t;

typedef struct {
    const char *word;
    void (*issue)(slot_t *slot);
    effect_t effect; /* on the target, unless the case names an op */
    unsigned traits;
} call_t;

enum {
    CALL_FETCHES = 1 << 0,
    CALL_BYTES = 1 << 1, /* moves any number of bytes */
    CALL_TAKES_OP = 1 << 2,
    CALL_ONE_WORD = 1 << 3,
    CALL_REQUEST = 1 << 4,
};

typedef struct transfer transfer_t;

typedef struct {
    const char *word;
    void (*run)(const transfer_t *transfer, slot_t *slots, long iterations);
    int slots;
    enum { WITHIN_LOCK_ALL, TAKES_LOCKS, ACTIVE_TARGET } kind;
} epoch_t;

struct transfer {
    const call_t *call;
    const epoch_t *epoch;
    void (*issue)(slot_t *slot);
    window_t window;
    layout_t layout;
    size_t bytes;
    effect_t effect;
    bool doubles;
    bool is_origin;
    bool is_target;
    int origins_per_target;
    MPI_Group origins; /* of this rank, for post */
    MPI_Group targets; /* for start */
    int threads;
    int slot_count;
    size_t slot_words;
    slot_t *slots;
    long iterations; /* so far */
};

const call_t *call_choose(case_t *spec);
const epoch_t *epoch_choose(case_t *spec);

/* Collective, outside any epoch (contents.c). */
void transfer_fill(const transfer_t *transfer);
bool transfer_verify(const transfer_t *transfer);

#endif
