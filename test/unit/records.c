/* The record parser. */
#include "unit.h"

#include "route/record.h"

#include <string.h>

typedef struct {
    uint8_t op, element, fetches;
} action_t;

#define PUT ((action_t){NEWRMA_REPLACE, NEWRMA_RAW, false})
#define GET ((action_t){NEWRMA_NO_OP, NEWRMA_RAW, true})
#define SUM_OF(type) ((action_t){NEWRMA_SUM, type, false})
#define COMPARE_SWAP ((action_t){NEWRMA_COMPARE_SWAP, NEWRMA_INT32, true})

/* What follows the record is a series only if its kind says so. */
typedef struct {
    newrma_record_t record;
    newrma_series_t series;
    char rest[256];
} request_t;

static request_t request_of(action_t action, uint8_t kind, uint32_t length, uint64_t count)
{
    return (request_t){
        {action.op, action.element, action.fetches, kind, length, 1000}, {count, -24}, {0}};
}

static bool parses(const request_t *request, size_t bytes, newrma_parsed_t *parsed, size_t *left)
{
    newrma_reader_t reader = {(const char *) request, bytes};
    bool is_valid = newrma_parse_record(&reader, &reader, parsed);
    *left = reader.left;
    return is_valid;
}

static void test_valid(void)
{
    const struct {
        request_t request;
        size_t bytes, operand_at, end;
    } cases[] = {
        {request_of(PUT, NEWRMA_RECORD_BLOCK, 5, 0), 5, 16, 21},
        {request_of(GET, NEWRMA_RECORD_BLOCK, UINT32_MAX, 0), UINT32_MAX, 16, 16},
        {request_of(COMPARE_SWAP, NEWRMA_RECORD_BLOCK, 4, 0), 4, 16, 24},
        {request_of(SUM_OF(NEWRMA_INT16), NEWRMA_RECORD_STRIDED, 6, 3), 18, 32, 50},
        {request_of(SUM_OF(NEWRMA_DOUBLE), NEWRMA_RECORD_INDEXED, 8, 3), 24, 48, 72},
    };
    for (size_t i = 0; i < NEWRMA_COUNT_OF(cases); i++) {
        check_context("case %zu", i);
        const request_t *request = &cases[i].request;
        newrma_parsed_t parsed;
        size_t left;
        for (size_t bytes = 0; bytes < cases[i].end; bytes++) {
            CHECK(!parses(request, bytes, &parsed, &left), "cut to %zu bytes, it passes", bytes);
        }
        CHECK(parses(request, cases[i].end, &parsed, &left) && 0 == left, "with no padding");
        REQUIRE(parses(request, sizeof *request, &parsed, &left));
        CHECK_EQUAL((cases[i].end + 7) / 8 * 8, sizeof *request - left);
        CHECK_EQUAL(cases[i].bytes, parsed.bytes);
        CHECK_EQUAL(cases[i].operand_at, parsed.operand - (const char *) request);
        CHECK_EQUAL(NEWRMA_RECORD_STRIDED == parsed.kind ? 1000 - 24 : 1000,
                    newrma_span_block(&parsed.span, parsed.span.count > 1));
    }
}

static void test_malformed(void)
{
    const struct {
        const char *fault;
        request_t request;
    } cases[] = {
        {"no such op", request_of((action_t){NEWRMA_OP_COUNT, NEWRMA_INT8, 0}, 0, 1, 0)},
        {"no such element", request_of(SUM_OF(NEWRMA_ELEMENT_COUNT), 0, 1, 0)},
        {"an op that its element lacks", request_of(SUM_OF(NEWRMA_BOOL), 0, 1, 0)},
        {"a put that fetches", request_of((action_t){NEWRMA_REPLACE, NEWRMA_RAW, 1}, 0, 1, 0)},
        {"a get that does not", request_of((action_t){NEWRMA_NO_OP, NEWRMA_RAW, 0}, 0, 1, 0)},
        {"no bytes", request_of(PUT, NEWRMA_RECORD_BLOCK, 0, 0)},
        {"part of an element", request_of(SUM_OF(NEWRMA_INT32), NEWRMA_RECORD_BLOCK, 6, 0)},
        {"two elements to swap", request_of(COMPARE_SWAP, NEWRMA_RECORD_BLOCK, 8, 0)},
        {"two blocks to swap", request_of(COMPARE_SWAP, NEWRMA_RECORD_STRIDED, 4, 2)},
        {"no blocks", request_of(PUT, NEWRMA_RECORD_STRIDED, 1, 0)},
        {"a size that wraps", request_of(PUT, NEWRMA_RECORD_STRIDED, 2, UINT64_C(1) << 63)},
        {"an index that wraps", request_of(GET, NEWRMA_RECORD_INDEXED, 1, UINT64_C(1) << 62)},
        {"a reply's kind", request_of(GET, NEWRMA_RECORD_MISSING, 1, 0)},
    };
    for (size_t i = 0; i < NEWRMA_COUNT_OF(cases); i++) {
        CHECK(!parses(&cases[i].request, sizeof(request_t), &(newrma_parsed_t){0}, &(size_t){0}),
              "a record with %s passes", cases[i].fault);
    }
}

const unit_test_t record_tests[] = {
    {"records: each kind parses, unless it is cut short", test_valid},
    {"records: malformed ones are refused", test_malformed},
    {0}};
