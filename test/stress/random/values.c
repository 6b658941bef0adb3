#include "values.h"

enum { LARGEST_SMALL = 4 };

static element_t mixed = {.fields = {{FIELD_SIGNED, sizeof(char)}, {FIELD_REAL, sizeof(double)}}};

void values_open(void)
{
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, sizeof(double)},
                           (MPI_Datatype[]){MPI_SIGNED_CHAR, MPI_DOUBLE}, &mixed.type);
    MPI_Type_set_name(mixed.type, "char and double");
    MPI_Type_commit(&mixed.type);
}

void values_close(void)
{
    MPI_Type_free(&mixed.type);
}

const element_t *choose_element(dice_t *dice)
{
    long index = roll(dice, element_count + 1);
    return index < element_count && element_exists(&elements[index]) ? &elements[index] : &mixed;
}

const reduction_t *choose_reduction(dice_t *dice, const element_t *element)
{
    const reduction_t *reduction;
    do {
        reduction = &reductions[roll(dice, reduction_count)];
    } while (0 != element->group && 0 == (element->group & reduction->groups));
    return reduction;
}

void choose_value(dice_t *dice, const element_t *element, void *at)
{
    long long values[2];
    for (int i = 0; i < 2; i++) {
        long small = roll_between(dice, -LARGEST_SMALL, LARGEST_SMALL - 1);
        if (FIELD_REAL == element->fields[i].kind) {
            values[i] = small < 0 ? small : small + 1; /* MPI_MAX may take 0 or -0 */
        } else if (GROUP_LOGICAL == element->group) {
            values[i] = small & 1;
        } else {
            values[i] = one_in(dice, 2) ? small : (long long) (roll(dice, 1L << 48) * 65537ULL);
        }
    }
    element_set(element, at, values[0], values[1]);
    element_normalize(element, at);
}

void value_apply(const element_t *element, MPI_Op op, const void *operand, void *target)
{
    element_reduce(element, op, operand, target);
    element_normalize(element, target);
}
