#include "words.h"

#include "check.h"
#include "guard.h"

window_t *words_open(const variant_t *variant, size_t count)
{
    return window_open_with(
        variant, (window_spec_t){.bytes = count * sizeof(word_t), .unit = sizeof(word_t)});
}

operation_t word_operation(call_t call, int target, size_t slot)
{
    return (operation_t){call, target, slot * sizeof(word_t), .layout = {1, MPI_INT64_T}};
}

static void start(window_t *window, operation_t operation, const word_t *source, word_t *result)
{
    operation.source = source;
    operation.result = result;
    CHECK_ERROR(MPI_SUCCESS, operation_issue(window, operation, NULL));
}

static word_t finish(window_t *window, operation_t operation, word_t source)
{
    word_t result = INT64_MIN;
    start(window, operation, &source, &result);
    CHECK_ERROR(MPI_SUCCESS, MPI_Win_flush(operation.target, window->win));
    return result;
}

void word_put(window_t *window, int target, size_t slot, const word_t *value)
{
    start(window, word_operation(CALL_PUT, target, slot), value, NULL);
}

void word_get(window_t *window, int target, size_t slot, word_t *result)
{
    start(window, word_operation(CALL_GET, target, slot), NULL, result);
}

void word_accumulate(window_t *window, int target, size_t slot, const word_t *value, MPI_Op op)
{
    operation_t operation = word_operation(CALL_ACCUMULATE, target, slot);
    operation.op = op;
    start(window, operation, value, NULL);
}

void word_write(window_t *window, int target, size_t slot, word_t value)
{
    finish(window, word_operation(CALL_PUT, target, slot), value);
}

word_t word_read(window_t *window, int target, size_t slot)
{
    return finish(window, word_operation(CALL_GET, target, slot), 0);
}

word_t word_fetch(window_t *window, int target, size_t slot, word_t operand, MPI_Op op)
{
    operation_t operation = word_operation(CALL_FETCH_AND_OP, target, slot);
    operation.op = op;
    return finish(window, operation, operand);
}

word_t word_swap_if(window_t *window, int target, size_t slot, word_t expected, word_t desired)
{
    operation_t operation = word_operation(CALL_COMPARE_AND_SWAP, target, slot);
    operation.compare = &expected;
    return finish(window, operation, desired);
}

void words_check_permutation(MPI_Comm comm, const word_t *values, int count)
{
    int total;
    MPI_Allreduce(&count, &total, 1, MPI_INT, MPI_SUM, comm);
    int *seen = guarded_alloc(total * sizeof *seen);
    for (int i = 0; i < count; i++) {
        if (CHECK(0 <= values[i] && values[i] < total, "stray value %lld", (long long) values[i])) {
            seen[values[i]]++;
        }
    }
    MPI_Allreduce(MPI_IN_PLACE, seen, total, MPI_INT, MPI_SUM, comm);
    for (int value = 0; value < total; value++) {
        CHECK(1 == seen[value], "the value %d was seen %d times", value, seen[value]);
    }
    guarded_free(seen);
}
