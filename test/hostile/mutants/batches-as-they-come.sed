# route/receive.c: batches are served in the order of arrival.
s/head->sequence != channel->next_to_receive\[head->kind\]/(NEWRMA_REQUEST != head->kind \&\& &)/
