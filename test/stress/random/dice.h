/* Seeded choices that come out the same on every rank. C leaves the order of a call's arguments
 * open, so no expression rolls twice: a seed then means the same to every compiler. */
#ifndef STRESS_DICE_H
#define STRESS_DICE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    unsigned short state[3];
} dice_t;

/* Neighbouring seeds would give the linear generator related sequences, so they are scrambled. */
static inline dice_t dice_from(uint64_t seed)
{
    for (int round = 0; round < 3; round++) {
        seed = (seed ^ seed >> 29) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    }
    return (dice_t){{seed >> 16, seed >> 32, seed >> 48}};
}

/* From 0 to sides - 1. */
static inline long roll(dice_t *dice, long sides)
{
    return (long) (erand48(dice->state) * (double) sides);
}

static inline long roll_between(dice_t *dice, long least, long most)
{
    return least + roll(dice, most - least + 1);
}

static inline bool one_in(dice_t *dice, long times)
{
    return 0 == roll(dice, times);
}

/* Dice for choices that only some ranks make. */
static inline dice_t dice_fork(dice_t *dice)
{
    return dice_from(roll(dice, INT64_C(1) << 48));
}

#define PICK(dice, array) ((array)[roll(dice, sizeof(array) / sizeof((array)[0]))])

#endif
