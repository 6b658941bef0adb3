#include "process.h"

#include "check.h"

#include <glob.h>
#include <limits.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINE = PATH_MAX + 128, MAX_CAPTURE = 1 << 16, KIB = 1024, STAT_BLOCK_BYTES = 512 };

/* Counts the mappings whose line has the text, among those that hold the address unless it is 0. */
static long count_mappings(uintptr_t address, const char *text)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    REQUIRE(NULL != maps);
    long count = 0;
    char line[MAX_LINE];
    while (NULL != fgets(line, sizeof line, maps)) {
        char *dash;
        uintptr_t start = strtoull(line, &dash, 16);
        uintptr_t end = strtoull(dash + 1, NULL, 16);
        count +=
            (0 == address || (start <= address && address < end)) && NULL != strstr(line, text);
    }
    fclose(maps);
    return count;
}

bool process_maps(const char *text)
{
    return 0 != count_mappings(0, text);
}

bool process_maps_at(const void *address, const char *text)
{
    return 0 != count_mappings((uintptr_t) address, text);
}

unsigned long long thread_status(pid_t id, const char *field, int base)
{
    char line[MAX_LINE];
    snprintf(line, sizeof line, "/proc/self/task/%d/status", id);
    FILE *status = fopen(line, "r");
    REQUIRE(NULL != status);
    size_t length = strlen(field);
    do {
        REQUIRE(NULL != fgets(line, sizeof line, status));
    } while (0 != strncmp(field, line, length) || ':' != line[length]);
    fclose(status);
    return strtoull(line + length + 1, NULL, base);
}

static long segment_bytes(const char *descriptor_path)
{
    char name[PATH_MAX] = "";
    struct stat file;
    bool is_segment = 0 < readlink(descriptor_path, name, sizeof name - 1)
                      && NULL != strstr(name, "memfd:") && 0 == stat(descriptor_path, &file);
    return is_segment ? file.st_blocks * STAT_BLOCK_BYTES : 0;
}

usage_t process_usage(void)
{
    struct mallinfo2 heap = mallinfo2();
    usage_t usage = {.mappings = count_mappings(0, ""),
                     .heap_bytes = (long) (heap.uordblks + heap.hblkhd),
                     .resident_bytes = (long) thread_status(getpid(), "VmRSS", 10) * KIB};
    glob_t descriptors;
    REQUIRE(0 == glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &descriptors));
    usage.descriptors = (long) descriptors.gl_pathc;
    for (size_t i = 0; i < descriptors.gl_pathc; i++) {
        usage.segment_bytes += segment_bytes(descriptors.gl_pathv[i]);
    }
    globfree(&descriptors);
    return usage;
}

thread_list_t process_threads_since(const thread_list_t *earlier)
{
    glob_t tasks;
    REQUIRE(0 == glob("/proc/self/task/*", GLOB_NOSORT, NULL, &tasks));
    REQUIRE(tasks.gl_pathc <= MAX_THREADS);
    thread_list_t list = {0};
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        pid_t id = (pid_t) strtol(basename(tasks.gl_pathv[i]), NULL, 10);
        bool known = false;
        for (int k = 0; NULL != earlier && k < earlier->count; k++) {
            known |= id == earlier->ids[k];
        }
        if (!known) {
            list.ids[list.count++] = id;
        }
    }
    globfree(&tasks);
    return list;
}

static struct {
    int file;
    int saved[STDERR_FILENO + 1];
    char text[MAX_CAPTURE];
} capture;

void capture_begin(void)
{
    fflush(NULL);
    capture.file = memfd_create("capture", MFD_CLOEXEC);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        capture.saved[stream] = dup(stream);
        REQUIRE(stream == dup2(capture.file, stream));
    }
}

const char *capture_end(void)
{
    fflush(NULL);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        dup2(capture.saved[stream], stream);
        close(capture.saved[stream]);
    }
    ssize_t length = pread(capture.file, capture.text, sizeof capture.text - 1, 0);
    REQUIRE(0 <= length);
    capture.text[length] = '\0';
    close(capture.file);
    /* The log should still have it all, not least the messages of failed checks. */
    fputs(capture.text, stderr);
    return capture.text;
}
