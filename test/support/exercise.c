#include "exercise.h"

#include "check.h"
#include "epoch.h"

void exercise(window_t *window)
{
    const word_t mark = 1 + window->rank;
    own_words(window)[0] = -1;
    own_words(window)[1] = 1000;
    epoch_begin(window, window->next);
    word_put(window, window->next, 0, &mark);
    word_accumulate(window, window->next, 1, &mark, MPI_SUM);
    epoch_end(window);
    CHECK_EQUAL(1 + window->previous, own_words(window)[0]);
    CHECK_EQUAL(1001 + window->previous, own_words(window)[1]);
}

void exercise_new_window(const variant_t *variant)
{
    window_t *window = words_open(variant, EXERCISE_WORDS);
    exercise(window);
    window_close(window);
}
