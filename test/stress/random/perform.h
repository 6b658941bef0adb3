/* Takes a rank through the epochs of a program, and checks every result. */
#ifndef STRESS_PERFORM_H
#define STRESS_PERFORM_H

#include "stage.h"

/* The dice must be the same on all ranks. */
void perform(stage_t *stage, dice_t *dice);

#endif
