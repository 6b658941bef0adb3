#include "exec/execute.h"

#define SCAN 32

typedef struct {
    newrma_target_t target;
    newrma_action_t action;
    const newrma_kernel_t *kernel, *copier;
    newrma_cursor_t *operand, *result;
    newrma_stripe_t *held;
    unsigned held_number;
} job_t;

NEWRMA_INLINE job_t begin(const newrma_target_t *target, newrma_action_t action,
                          newrma_cursor_t *operand, newrma_cursor_t *result)
{
    return (job_t){{target->base, target->gate, target->visitor},
                   action,
                   newrma_action_kernel(action),
                   newrma_action_copier(action),
                   operand,
                   result,
                   NULL,
                   0};
}

NEWRMA_INLINE void run(const job_t *job, newrma_span_t span)
{
    span.start += job->target.base;
    if (newrma_fetches(job->action)) {
        newrma_cursor_pair(job->result, NEWRMA_TO_CURSOR, &span, job->copier);
    }
    if (NEWRMA_NO_OP != newrma_op(job->action)) {
        newrma_cursor_pair(job->operand, NEWRMA_FROM_CURSOR, &span, job->kernel);
    }
}

NEWRMA_INLINE void leave_stripe(job_t *job)
{
    if (NULL != job->held) {
        newrma_stripe_release(job->held);
    }
}

/* For a span whose elements all start in one stripe. That stays held, as the next may need it. */
NEWRMA_INLINE void run_in_stripe(job_t *job, newrma_span_t span)
{
    unsigned number = newrma_stripe_of(newrma_span_block(&span, 0));
    if (NULL == job->held || number != job->held_number) {
        leave_stripe(job);
        job->held = newrma_gate_take(job->target.gate, number, job->target.visitor);
        job->held_number = number;
    }
    run(job, span);
}

NEWRMA_INLINE void run_across_stripes(job_t *job, size_t offset, size_t length)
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

/* Whether the next indexes all lie from `low` to `low + range`. It has no branch, so it vectorizes.
 */
NEWRMA_INLINE bool all_within(const newrma_index_t *index, int64_t low, size_t range)
{
    int outside = low != (int32_t) low || low > INT32_MAX - (int64_t) range;
    for (size_t i = 0; i < SCAN; i++) {
        outside |= (uint32_t) index[i] - (uint32_t) low > (uint32_t) range;
    }
    return 0 == outside;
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
        while (blocks + SCAN <= span->count
               && all_within(span->index + blocks, (int64_t) (first - within - span->start),
                             last_start)) {
            blocks += SCAN;
        }
        while (blocks < span->count
               && newrma_span_block(span, blocks) - (first - within) <= last_start) {
            blocks++;
        }
        return blocks;
    }
    /* Spares the division where all fit. */
    if (newrma_span_block(span, span->count - 1) - (first - within) <= last_start) {
        return span->count;
    }
    size_t more = span->stride > 0 ? (last_start - within) / (size_t) span->stride
                                   : within / -(size_t) span->stride;
    return newrma_min(span->count, more + 1);
}

NEWRMA_INLINE void run_span(job_t *job, newrma_span_t span)
{
    if (NEWRMA_RAW == newrma_element(job->action)) {
        run(job, span);
        return;
    }
    while (span.count > 0) {
        size_t blocks = blocks_in_stripe(&span);
        if (blocks > 0) {
            run_in_stripe(job, newrma_span_split(&span, blocks));
        } else {
            run_across_stripes(job, newrma_span_block(&span, 0), span.length);
            newrma_span_split(&span, 1);
        }
    }
}

void newrma_execute(const newrma_target_t *target, newrma_action_t action, newrma_cursor_t *offsets,
                    size_t bytes, newrma_cursor_t *operand, newrma_cursor_t *result)
{
    job_t job = begin(target, action, operand, result);
    while (bytes > 0) {
        size_t passed = newrma_cursor_pass_repeats(offsets, bytes);
        size_t stride = 0 == passed ? 0 : (size_t) offsets->layout->repeat_stride;
        newrma_span_t span = newrma_cursor_take(offsets, bytes);
        bytes -= (passed + 1) * newrma_span_bytes(&span);
        span.start -= passed * stride;
        for (size_t i = 0; i <= passed; i++, span.start += stride) {
            run_span(&job, span);
        }
    }
    leave_stripe(&job);
}

void newrma_execute_span(const newrma_target_t *target, newrma_action_t action,
                         const newrma_span_t *offsets, const void *operand, void *result)
{
    newrma_cursor_t operands;
    newrma_cursor_t results;
    newrma_cursor_init_dense(&operands, (uintptr_t) operand);
    newrma_cursor_init_dense(&results, (uintptr_t) result);
    job_t job = begin(target, action, &operands, &results);
    run_span(&job, NEWRMA_SPAN_FIELDS(*offsets));
    leave_stripe(&job);
}
