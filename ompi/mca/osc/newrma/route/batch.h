/* The origin's batches: filling, sending, credit, and their replies. All need the engine lock. */
#ifndef NEWRMA_ROUTE_BATCH_H
#define NEWRMA_ROUTE_BATCH_H

#include "route/channel.h"
#include "route/operation.h"

/* Batches that are being filled. It may be read with no lock. */
extern NEWRMA_HIDDEN _Atomic size_t newrma_filling_batches;

/* Waits until a new batch may be sent. Returns an MPI error class, as the next does. */
int newrma_batch_await_credit(newrma_channel_t *channel);

/* Starts to fill a batch, unless another thread does while this one waits for credit. */
int newrma_batch_open(newrma_channel_t *channel);

/* Sends the batch, or an empty one. */
void newrma_batch_send(newrma_channel_t *channel, unsigned signal, bool wants_reply);

/* Sends a message that was built elsewhere as the batch. None may be open. */
void newrma_batch_send_message(newrma_channel_t *channel, newrma_message_t *message);

/* Sends every batch that is being filled, and returns how many. */
int newrma_batches_send_all(void);

/* Notes where an operation's fetched bytes will go. */
void newrma_batch_expect(newrma_channel_t *channel, newrma_operation_t *operation);

void newrma_batch_receive_reply(newrma_channel_t *channel, const newrma_head_t *head,
                                newrma_reader_t extra, newrma_reader_t body);

/* Gives up on all that is in flight. Its operations end with the error. */
void newrma_batch_abandon(newrma_channel_t *channel, int error);

/* Says why nothing reaches the rank any more, and returns the error class. */
NEWRMA_COLD int newrma_report_broken_link(int rank, const newrma_endpoint_t *endpoint);

#endif
