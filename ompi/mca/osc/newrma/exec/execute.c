#include "exec/execute.h"

typedef struct {
    const newrma_target_t *target;
    newrma_action_t action;
    newrma_cursor_t *operand, *result;
} job_t;

NEWRMA_INLINE void run(const job_t *job, newrma_span_t span)
{
    span.start += job->target->base;
    if (newrma_fetches(job->action)) {
        newrma_cursor_pair(job->result, NEWRMA_TO_CURSOR, &span, newrma_action_copier(job->action));
    }
    if (NEWRMA_NO_OP != newrma_op(job->action)) {
        newrma_cursor_pair(job->operand, NEWRMA_FROM_CURSOR, &span,
                           newrma_action_kernel(job->action));
    }
}

/* For a span whose elements all start in one stripe. */
NEWRMA_INLINE void run_in_stripe(const job_t *job, newrma_span_t span)
{
    newrma_stripe_t *stripe = newrma_gate_stripe(job->target->gate, newrma_span_block(&span, 0));
    newrma_gate_take(job->target->gate, stripe, job->target->visitor);
    run(job, span);
    newrma_stripe_release(stripe, NEWRMA_STRIPE_FREE);
}

NEWRMA_INLINE void run_across_stripes(const job_t *job, size_t offset, size_t length)
{
    size_t size = newrma_element_size(job->action);
    while (length > 0) {
        size_t room = NEWRMA_STRIPE_BYTES - offset % NEWRMA_STRIPE_BYTES;
        size_t piece = length <= room ? length : newrma_round_up(room, size);
        run_in_stripe(job, newrma_span_dense(offset, piece, 1));
        offset += piece;
        length -= piece;
    }
}

void newrma_execute_array(const newrma_target_t *target, newrma_action_t action, size_t offset,
                          size_t bytes, const void *operand, void *result)
{
    newrma_cursor_t operands;
    newrma_cursor_t results;
    newrma_cursor_init_dense(&operands, (uintptr_t) operand);
    newrma_cursor_init_dense(&results, (uintptr_t) result);
    run_across_stripes(&(job_t){target, action, &operands, &results}, offset, bytes);
}

/* How many leading blocks lie wholly in the stretch of the window where the first one starts. */
NEWRMA_INLINE size_t blocks_in_stripe(const newrma_span_t *span)
{
    size_t first = newrma_span_block(span, 0);
    size_t within = first % NEWRMA_STRIPE_BYTES;
    if (within + span->length > NEWRMA_STRIPE_BYTES) {
        return 0;
    }
    size_t last_start = NEWRMA_STRIPE_BYTES - span->length;
    if (NULL != span->index) {
        size_t blocks = 1;
        while (blocks < span->count
               && newrma_span_block(span, blocks) - (first - within) <= last_start) {
            blocks++;
        }
        return blocks;
    }
    if (1 == span->count || 0 == span->stride) {
        return span->count;
    }
    size_t more = span->stride > 0 ? (last_start - within) / (size_t) span->stride
                                   : within / -(size_t) span->stride;
    return newrma_min(span->count, more + 1);
}

void newrma_execute(const newrma_target_t *target, newrma_action_t action,
                    const newrma_span_t *offsets, newrma_cursor_t *operand, newrma_cursor_t *result)
{
    job_t job = {target, action, operand, result};
    if (NEWRMA_RAW == newrma_element(action)) {
        run(&job, *offsets);
        return;
    }
    newrma_span_t rest = *offsets;
    while (rest.count > 0) {
        size_t blocks = blocks_in_stripe(&rest);
        if (blocks > 0) {
            run_in_stripe(&job, newrma_span_split(&rest, blocks));
        } else {
            run_across_stripes(&job, newrma_span_block(&rest, 0), rest.length);
            newrma_span_split(&rest, 1);
        }
    }
}
