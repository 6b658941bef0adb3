#include "window/thread.h"

#include "base/system.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Thread_local newrma_thread_t *newrma_this_thread __attribute__((tls_model("initial-exec")));

static pthread_mutex_t enrolling = PTHREAD_MUTEX_INITIALIZER;
static unsigned shard_users[NEWRMA_SHARDS];
static bool shard_has_owner[NEWRMA_SHARDS];
static pthread_key_t at_exit;

static void withdraw(void *state)
{
    newrma_thread_t *thread = state;
    pthread_mutex_lock(&enrolling);
    shard_users[thread->shard]--;
    if (0 != (thread->visitor & NEWRMA_MAY_OWN_SEAT)) {
        shard_has_owner[thread->shard] = false;
    }
    pthread_mutex_unlock(&enrolling);
    newrma_this_thread = NULL;
    free(thread);
}

static void create_key(void)
{
    pthread_key_create(&at_exit, withdraw);
}

newrma_thread_t *newrma_thread_enroll(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    newrma_thread_t *thread = newrma_allocated(aligned_alloc(NEWRMA_CACHE_LINE, sizeof *thread));
    memset(thread, 0, sizeof *thread);
    pthread_mutex_lock(&enrolling);
    for (unsigned shard = 1; shard < NEWRMA_SHARDS; shard++) {
        thread->shard = shard_users[shard] < shard_users[thread->shard] ? shard : thread->shard;
    }
    shard_users[thread->shard]++;
    thread->visitor =
        NEWRMA_VISITOR(thread->shard) | (shard_has_owner[thread->shard] ? 0 : NEWRMA_MAY_OWN_SEAT);
    shard_has_owner[thread->shard] = true;
    pthread_mutex_unlock(&enrolling);
    pthread_setspecific(at_exit, thread);
    newrma_this_thread = thread;
    return thread;
}
