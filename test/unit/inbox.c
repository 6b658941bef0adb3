/* The rings and the doorbell. */
#include "unit.h"

#include "link/inbox.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

enum { SENDERS = 2, MESSAGES = 6000 };

typedef struct {
    uint32_t sender, number;
} label_t;

static newrma_inbox_reader_t reader;
static newrma_outbox_t outboxes[SENDERS];
static uint32_t received[SENDERS];

static void open_all(void)
{
    REQUIRE(newrma_inbox_create(&reader, SENDERS));
    newrma_place_t place = newrma_arena_place(reader.inbox, sizeof *reader.inbox);
    for (unsigned i = 0; i < SENDERS; i++) {
        REQUIRE(newrma_outbox_open(&outboxes[i], place));
        received[i] = 0;
    }
    CHECK(!newrma_outbox_open(&(newrma_outbox_t){0}, place) && EUSERS == errno, "a ring too many");
}

static void close_all(void)
{
    for (unsigned i = 0; i < SENDERS; i++) {
        newrma_outbox_close(&outboxes[i]);
    }
    newrma_inbox_destroy(&reader);
}

/* The label alone decides the lengths and the contents. */
static void compose(label_t label, newrma_message_t *message, char *body)
{
    uint64_t random = newrma_scramble((uint64_t) label.sender << 32 | label.number);
    message->head_length =
        (uint32_t) (sizeof label + random % (NEWRMA_MAX_HEAD - sizeof label + 1));
    message->body_length =
        (uint32_t) ((random >> 32) % ((NEWRMA_RING_MAX_BODY >> (random >> 8) % 16) + 1));
    message->body = body;
    pattern_fill(message->head, message->head_length, (unsigned) random);
    pattern_fill(body, message->body_length, (unsigned) ~random);
    memcpy(message->head, &label, sizeof label);
}

static bool try_send(label_t label)
{
    char body[NEWRMA_RING_MAX_BODY];
    newrma_message_t message = {0};
    compose(label, &message, body);
    return newrma_outbox_try_send(&outboxes[label.sender], &message);
}

static void receive(const void *head, size_t head_length, const void *body, size_t body_length)
{
    label_t label;
    memcpy(&label, head, sizeof label);
    REQUIRE(label.sender < SENDERS);
    CHECK_EQUAL(received[label.sender]++, label.number);
    static char expected_body[NEWRMA_RING_MAX_BODY];
    newrma_message_t expected;
    compose(label, &expected, expected_body);
    REQUIRE(expected.head_length == head_length && expected.body_length == body_length);
    CHECK_BYTES(expected.head, head, head_length);
    CHECK_BYTES(expected_body, body, body_length);
}

static void test_full_ring(void)
{
    open_all();
    for (uint32_t sent = 0; sent < MESSAGES;) {
        while (try_send((label_t){0, sent})) {
            sent++;
        }
        CHECK(outboxes[0].written - outboxes[0].consumed
                  > NEWRMA_RING_BYTES - 2 * (NEWRMA_RING_MAX_BODY + NEWRMA_CACHE_LINE),
              "a message is refused though there is room");
        while (newrma_inbox_poll(reader.inbox, receive) > 0) {
        }
        REQUIRE(sent == received[0]);
    }
    close_all();
}

/* It sleeps with no time limit, so a lost wake-up is a hang. */
static void receive_all(void)
{
    while (received[0] + received[1] < SENDERS * MESSAGES) {
        reader.inbox->asleep = true;
        if (0 == newrma_inbox_poll(reader.inbox, receive)) {
            char rings[64];
            REQUIRE(1 == poll(&(struct pollfd){reader.doorbell, POLLIN, 0}, 1, -1));
            REQUIRE(read(reader.doorbell, rings, sizeof rings) > 0);
        }
    }
}

static void send_or_receive(unsigned thread)
{
    if (SENDERS == thread) {
        receive_all();
        return;
    }
    for (uint32_t number = 0; number < MESSAGES; number++) {
        while (!try_send((label_t){thread, number})) {
            sched_yield();
        }
    }
}

static void test_sleeping_reader(void)
{
    open_all();
    unit_in_threads(SENDERS + 1, send_or_receive);
    CHECK_EQUAL(0, newrma_inbox_poll(reader.inbox, receive));
    close_all();
}

static newrma_outbox_t way_back;
static char heard[8];

static newrma_message_t *letter(char name)
{
    static newrma_message_t message = {.head_length = 1};
    message.head[0] = name;
    return &message;
}

/* Notes each letter, and answers a 'q' with an 'a'. */
static void hear(const void *head, size_t head_length, const void *body, size_t body_length)
{
    (void) body;
    REQUIRE(1 == head_length && 0 == body_length && strlen(heard) + 1 < sizeof heard);
    if ('q' == *(const char *) head) {
        REQUIRE(newrma_outbox_try_send(&way_back, letter('a')));
    }
    heard[strlen(heard)] = *(const char *) head;
}

static void test_express_line(void)
{
    newrma_inbox_reader_t own;
    open_all();
    REQUIRE(newrma_inbox_create(&own, 1));
    REQUIRE(newrma_outbox_open(&way_back, newrma_arena_place(own.inbox, sizeof *own.inbox)));
    for (const char *question = "qx"; '\0' != *question; question++) {
        memset(heard, 0, sizeof heard);
        REQUIRE(newrma_outbox_try_send(&outboxes[0], letter('1')));
        REQUIRE(newrma_outbox_try_ask(&outboxes[0], own.inbox, letter(*question)));
        REQUIRE(newrma_outbox_try_send(&outboxes[0], letter('2')));
        CHECK(!newrma_outbox_poll_answer(&outboxes[0], hear), "vacant before it was read");
        while (newrma_inbox_poll(reader.inbox, hear) > 0) {
        }
        CHECK(newrma_outbox_poll_answer(&outboxes[0], hear), "not vacant after it was read");
        CHECK(0 == strcmp('q' == *question ? "1q2a" : "1x2", heard), "heard %s", heard);
        CHECK_EQUAL(0, newrma_inbox_poll(own.inbox, hear));
    }
    newrma_outbox_close(&way_back);
    newrma_inbox_destroy(&own);
    close_all();
}

const unit_test_t inbox_tests[] = {
    {"inbox: a full ring refuses, wraps and loses nothing", test_full_ring},
    {"inbox: two senders keep their order, and wake the reader", test_sleeping_reader},
    {"inbox: a question keeps its place, and its answer comes by the same line", test_express_line},
    {0}};
