/* A message: a short head and a body, which arrive together but in no promised order. */
#ifndef NEWRMA_LINK_MESSAGE_H
#define NEWRMA_LINK_MESSAGE_H

#include "base/compiler.h"

#include <sys/queue.h>

#define NEWRMA_MAX_HEAD 40
#define NEWRMA_BUFFER_BYTES ((size_t) 63 << 10)

/* Called exactly once, perhaps before the call that it was passed to returns. */
typedef struct newrma_completion {
    void (*done)(struct newrma_completion *completion, bool succeeded);
} newrma_completion_t;

typedef struct newrma_message {
    newrma_completion_t sent;
    STAILQ_ENTRY(newrma_message) next;
    const void *body; /* the buffer, or memory that is borrowed until the message is sent */
    size_t *unsent;   /* if set, counts this message until then */
    uint32_t head_length;
    uint32_t body_length;
    bool has_buffer;
    bool is_question; /* its receiver is likely to answer at once */
    _Alignas(8) char head[NEWRMA_MAX_HEAD];
    _Alignas(NEWRMA_CACHE_LINE) char buffer[]; /* NEWRMA_BUFFER_BYTES, if it has one */
} newrma_message_t;

/* Head and body have any alignment, and last only for the call. It must not block. */
typedef void newrma_receive_t(const void *head, size_t head_length, const void *body,
                              size_t body_length);

/* All of these need the engine lock. A message's completion frees it. */
newrma_message_t *newrma_message_new(bool with_buffer);
void newrma_message_free(newrma_message_t *message);

/* Frees those that are kept for reuse. */
void newrma_messages_trim(void);

#endif
