/*
 * The format of stream messages, the same on both links. Both ends are the same build on the same
 * architecture.
 *
 * A request is a head, then records. Its body holds them all; or one record ends the head, and the
 * body is that record's operand. A reply's body is the fetched bytes, in the order of the requests.
 *
 * Invariant: a record holds one span and all else needed to apply it, so it can be checked alone.
 */
#ifndef NEWRMA_ROUTE_RECORD_H
#define NEWRMA_ROUTE_RECORD_H

#include "exec/action.h"

#include <string.h>

typedef enum {
    NEWRMA_REQUEST,
    NEWRMA_REPLY,
    NEWRMA_NOTICE,
    NEWRMA_MESSAGE_KINDS
} newrma_message_kind_t;

/* Given after a request's records are applied. */
typedef enum {
    NEWRMA_SIGNAL_NONE,
    NEWRMA_SIGNAL_UNLOCK,
    NEWRMA_SIGNAL_COMPLETE,
    NEWRMA_SIGNAL_BARRIER, /* plus the round */
} newrma_signal_t;

/* In a notice's head, in the place of a signal. A record with the offset ends the head. */
typedef enum {
    NEWRMA_NOTICE_POSTED,
    NEWRMA_NOTICE_DETACHED,
    NEWRMA_NOTICE_DROPPED, /* the answer to that */
} newrma_notice_t;

typedef enum {
    NEWRMA_WANTS_REPLY = 1, /* in a request */
    NEWRMA_REFUSED = 2,     /* in a reply: a record that fetches nothing was not applied */
    /* An early request may arrive before its target has opened the epoch, and then waits there. */
    NEWRMA_AFTER_POST = 4,
    NEWRMA_AFTER_EVEN_FENCE = 8, /* counting the fences that skipped their barrier */
    NEWRMA_AFTER_ODD_FENCE = 16,
    NEWRMA_IS_EARLY = NEWRMA_AFTER_POST | NEWRMA_AFTER_EVEN_FENCE | NEWRMA_AFTER_ODD_FENCE,
} newrma_head_flag_t;

/* No rank gets two skipped barriers ahead of another, so the parity names the fence. */
NEWRMA_INLINE uint8_t newrma_after_fence(uint64_t skips)
{
    return 0 == skips % 2 ? NEWRMA_AFTER_EVEN_FENCE : NEWRMA_AFTER_ODD_FENCE;
}

typedef struct {
    uint64_t window;
    uint32_t source;
    uint32_t sequence; /* among this source's messages of this kind on this window */
    uint32_t position; /* the origin's running charge: a request states it, a reply echoes it */
    uint8_t kind;
    uint8_t lock; /* newrma_lock_mode_t, taken before the records are applied */
    uint8_t signal;
    uint8_t flags;
} newrma_head_t;

typedef enum {
    NEWRMA_RECORD_BLOCK,
    NEWRMA_RECORD_STRIDED,  /* a newrma_series_t follows */
    NEWRMA_RECORD_INDEXED,  /* that, and the index */
    NEWRMA_RECORD_DESCRIBE, /* fetches the description of the memory at the offset */
    NEWRMA_RECORD_MISSING,  /* ends the head of a reply: so many fetched bytes will not come */
} newrma_record_kind_t;

/* The operand comes last. Index and operand are padded to 8 bytes. */
typedef struct {
    uint8_t op, element, fetches; /* the action */
    uint8_t kind;
    uint32_t length;
    uint64_t offset;
} newrma_record_t;

NEWRMA_INLINE newrma_record_t newrma_record(newrma_action_t action, unsigned kind, uintptr_t offset,
                                            size_t length)
{
    return (newrma_record_t){(uint8_t) newrma_op(action), (uint8_t) newrma_element(action),
                             newrma_fetches(action),      (uint8_t) kind,
                             (uint32_t) length,           offset};
}

typedef struct {
    uint64_t count;
    int64_t stride;
} newrma_series_t;

/* A plain get of one block this long is answered straight from the window, with no copy. */
#define NEWRMA_LONG_GET ((size_t) 4 << 10)

NEWRMA_INLINE bool newrma_is_long_get(newrma_action_t action, size_t length)
{
    return NEWRMA_RAW == newrma_element(action) && newrma_fetches(action)
           && length >= NEWRMA_LONG_GET;
}

NEWRMA_INLINE size_t newrma_padded(size_t bytes)
{
    return newrma_round_up(bytes, 8);
}

/* The bytes that are left to parse. */
typedef struct {
    const char *at;
    size_t left;
} newrma_reader_t;

typedef struct {
    newrma_action_t action;
    uint8_t kind;
    newrma_span_t span;
    size_t bytes;
    const char *operand;
} newrma_parsed_t;

/* NULL if there are not that many. */
NEWRMA_INLINE const char *newrma_reader_take(newrma_reader_t *reader, size_t bytes)
{
    if (bytes > reader->left) {
        return NULL;
    }
    const char *taken = reader->at;
    size_t step = newrma_min(newrma_padded(bytes), reader->left);
    reader->at += step;
    reader->left -= step;
    return taken;
}

NEWRMA_INLINE bool newrma_action_is_valid(newrma_action_t action, size_t length, size_t count)
{
    if (NULL == newrma_action_kernel(action) || 0 == length
        || (NEWRMA_RAW == newrma_element(action)
            && (NEWRMA_NO_OP == newrma_op(action)) != newrma_fetches(action))) {
        return false;
    }
    size_t size = newrma_element_size(action);
    return (size == length && 1 == count)
           || (NEWRMA_COMPARE_SWAP != newrma_op(action) && (1 == size || 0 == length % size));
}

NEWRMA_INLINE bool newrma_parse_series(newrma_reader_t *reader, newrma_parsed_t *parsed)
{
    newrma_series_t series;
    const char *at = newrma_reader_take(reader, sizeof series);
    if (NULL == at) {
        return false;
    }
    memcpy(&series, at, sizeof series);
    if (0 == series.count || series.count > UINT32_MAX) {
        return false;
    }
    parsed->span.count = series.count;
    parsed->span.stride = series.stride;
    if (NEWRMA_RECORD_INDEXED == parsed->kind) {
        parsed->span.index =
            (const void *) newrma_reader_take(reader, series.count * sizeof(newrma_index_t));
        return NULL != parsed->span.index;
    }
    return true;
}

/* Parses one record, whose operand comes from `operands`. False if it is malformed. */
NEWRMA_INLINE bool newrma_parse_record(newrma_reader_t *reader, newrma_reader_t *operands,
                                       newrma_parsed_t *parsed)
{
    newrma_record_t record;
    const char *at = newrma_reader_take(reader, sizeof record);
    if (NULL == at) {
        return false;
    }
    memcpy(&record, at, sizeof record);
    if (record.element >= NEWRMA_ELEMENT_COUNT || record.op >= NEWRMA_OP_COUNT) {
        return false;
    }
    parsed->action = newrma_action(record.op, record.element, 0 != record.fetches);
    parsed->kind = record.kind;
    parsed->span = newrma_span_dense(record.offset, record.length, 1);
    bool has_series = NEWRMA_RECORD_STRIDED == record.kind || NEWRMA_RECORD_INDEXED == record.kind;
    if (record.kind > NEWRMA_RECORD_DESCRIBE || (has_series && !newrma_parse_series(reader, parsed))
        || !newrma_action_is_valid(parsed->action, record.length, parsed->span.count)) {
        return false;
    }
    parsed->bytes = newrma_span_bytes(&parsed->span);
    parsed->operand =
        newrma_reader_take(operands, newrma_action_operand_bytes(parsed->action, parsed->bytes));
    return NULL != parsed->operand;
}

#endif
