#include "link/message.h"

#include "base/system.h"

#include <stdlib.h>

#define SPARE_MESSAGES 32

static struct {
    newrma_message_t *spare[SPARE_MESSAGES];
    size_t count;
} pools[2]; /* without and with a buffer */

static void on_sent(newrma_completion_t *completion, bool succeeded)
{
    (void) succeeded; /* a failure belongs to the endpoint, which has been told */
    newrma_message_free(NEWRMA_CONTAINER_OF(completion, newrma_message_t, sent));
}

static NEWRMA_COLD newrma_message_t *allocate(bool with_buffer)
{
    newrma_message_t *message = newrma_allocated(aligned_alloc(
        NEWRMA_CACHE_LINE, sizeof *message + (with_buffer ? NEWRMA_BUFFER_BYTES : 0)));
    message->sent.done = on_sent;
    message->body = message->buffer;
    message->has_buffer = with_buffer;
    return message;
}

newrma_message_t *newrma_message_new(bool with_buffer)
{
    newrma_message_t *message = pools[with_buffer].count > 0
                                    ? pools[with_buffer].spare[--pools[with_buffer].count]
                                    : allocate(with_buffer);
    message->unsent = NULL;
    message->is_question = false;
    message->body_length = 0;
    return message;
}

void newrma_message_free(newrma_message_t *message)
{
    if (NULL != message->unsent) {
        --*message->unsent;
    }
    if (pools[message->has_buffer].count < SPARE_MESSAGES) {
        pools[message->has_buffer].spare[pools[message->has_buffer].count++] = message;
    } else {
        free(message);
    }
}

void newrma_messages_trim(void)
{
    for (size_t i = 0; i < NEWRMA_COUNT_OF(pools); i++) {
        while (pools[i].count > 0) {
            free(pools[i].spare[--pools[i].count]);
        }
    }
}
