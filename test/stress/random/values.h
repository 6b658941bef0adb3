/* Random choices among the predefined types, their ops and their values. */
#ifndef STRESS_VALUES_H
#define STRESS_VALUES_H

#include "dice.h"
#include "support.h"

/* Between these calls the choices include a struct of two types. It is in no group, so only put
 * and get take it. */
void values_open(void);
void values_close(void);

const element_t *choose_element(dice_t *dice);
const reduction_t *choose_reduction(dice_t *dice, const element_t *element);

/* Floating-point values are small whole numbers, so that results are exact in any order. */
void choose_value(dice_t *dice, const element_t *element, void *at);

/* element_reduce, with a result that can be compared byte by byte. */
void value_apply(const element_t *element, MPI_Op op, const void *operand, void *target);

#endif
