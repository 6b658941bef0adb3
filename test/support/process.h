/* What the kernel says of this process, and what the process prints. */
#ifndef TEST_PROCESS_H
#define TEST_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    long descriptors;
    long mappings;
    long heap_bytes;     /* in use by malloc */
    long resident_bytes; /* all of the process */
    long segment_bytes;  /* reserved in its memfd files */
} usage_t;

usage_t process_usage(void);

/* Whether the name of some mapped file contains the text. */
bool process_maps(const char *text);

/* Whether the name of the file mapped at the address contains the text. */
bool process_maps_at(const void *address, const char *text);

enum { MAX_THREADS = 64 };

typedef struct {
    int count;
    pid_t ids[MAX_THREADS];
} thread_list_t;

/* The threads that are not in an earlier list, which may be NULL. */
thread_list_t process_threads_since(const thread_list_t *earlier);

/* A numeric field of /proc/self/task/ID/status, such as "SigBlk" in base 16. */
unsigned long long thread_status(pid_t id, const char *field, int base);

/* Diverts standard output and error. The text lasts until the next capture. */
void capture_begin(void);
const char *capture_end(void);

#endif
