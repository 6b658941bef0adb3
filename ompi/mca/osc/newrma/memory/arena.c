#include "memory/arena.h"

#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Arenas form a list that only grows while MPI runs, so looking an address up takes no lock. */
typedef struct arena {
    struct arena *_Atomic next;
    newrma_place_t origin; /* its offset 0, where the file holds the arena's name */
    _Atomic uint64_t mapped_extents;
    char *extents[NEWRMA_EXTENT_END];
} arena_t;

static arena_t own = {.origin.fd = -1};
static pthread_mutex_t mapping = PTHREAD_MUTEX_INITIALIZER;

static size_t extent_size(unsigned extent)
{
    return (size_t) 1 << extent;
}

static bool is_mapped(const arena_t *arena, unsigned extent)
{
    return 0 != (arena->mapped_extents & extent_size(extent));
}

static char *map_extent(arena_t *arena, int fd, unsigned extent)
{
    size_t size = extent_size(extent);
    char *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t) size);
    if (MAP_FAILED == start) {
        return NULL;
    }
    /* A core dump would fill every hole of the sparse file. */
    (void) madvise(start, size, MADV_DONTDUMP);
    arena->extents[extent] = start;
    arena->mapped_extents |= size;
    return start;
}

int newrma_open_descriptor_of(int pid, int fd)
{
    char path[64];
    (void) snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, fd);
    return open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static int open_arena(newrma_place_t place)
{
    int fd = newrma_open_descriptor_of(place.pid, place.fd);
    uint64_t name = 0;
    if (fd >= 0 && (pread(fd, &name, sizeof name, 0) < 0 || name != place.arena)) {
        close(fd);
        errno = ESTALE;
        return -1;
    }
    return fd;
}

/* In a forked child: copies on write from here on, so that its stores stay its own. */
static void make_private(void)
{
    for (arena_t *arena = &own; NULL != arena; arena = arena->next) {
        int fd = &own == arena ? dup(own.origin.fd) : open_arena(arena->origin);
        for (unsigned extent = NEWRMA_FIRST_EXTENT; extent < NEWRMA_EXTENT_END; extent++) {
            size_t size = extent_size(extent);
            if (is_mapped(arena, extent)
                && MAP_FAILED
                       == mmap(arena->extents[extent], size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, fd, (off_t) size)) {
                (void) mprotect(arena->extents[extent], size, PROT_READ);
            }
        }
        close(fd);
    }
}

static bool create_own(void)
{
    int fd = memfd_create("osc-newrma", MFD_CLOEXEC);
    if (fd < 0) {
        return false;
    }
    uint64_t name = newrma_unique();
    if (0 != fchmod(fd, S_IRUSR | S_IWUSR) || pwrite(fd, &name, sizeof name, 0) < 0) {
        close(fd);
        return false;
    }
    own.origin = (newrma_place_t){.arena = name, .pid = getpid(), .fd = fd};
    pthread_atfork(NULL, NULL, make_private);
    return true;
}

static char *grow_own(unsigned extent)
{
    /* Past the file size limit the kernel would end the process with SIGXFSZ. */
    size_t end = 2 * extent_size(extent);
    struct rlimit file_size;
    if (0 == getrlimit(RLIMIT_FSIZE, &file_size) && end > file_size.rlim_cur) {
        errno = EFBIG;
        return NULL;
    }
    if (own.origin.fd < 0 && !create_own()) {
        return NULL;
    }
    if (end > own.mapped_extents && 0 != ftruncate(own.origin.fd, (off_t) end)) {
        return NULL;
    }
    return map_extent(&own, own.origin.fd, extent);
}

char *newrma_arena_grow(unsigned extent)
{
    pthread_mutex_lock(&mapping);
    char *start = grow_own(extent);
    pthread_mutex_unlock(&mapping);
    return start;
}

newrma_place_t newrma_arena_place(const void *start, size_t size)
{
    for (const arena_t *arena = &own; NULL != arena; arena = arena->next) {
        for (uint64_t rest = arena->mapped_extents; 0 != rest; rest &= rest - 1) {
            unsigned extent = (unsigned) __builtin_ctzll(rest);
            size_t within = (uintptr_t) start - (uintptr_t) arena->extents[extent];
            if (newrma_fits(within, size, extent_size(extent))) {
                newrma_place_t place = arena->origin;
                place.offset = extent_size(extent) + within;
                return place;
            }
        }
    }
    return (newrma_place_t){0};
}

static arena_t *find_arena(uint64_t name)
{
    arena_t *arena = &own;
    while (NULL != arena && (0 == arena->mapped_extents || name != arena->origin.arena)) {
        arena = arena->next;
    }
    return arena;
}

static arena_t *map_other(newrma_place_t place, unsigned extent)
{
    arena_t *known = find_arena(place.arena);
    if (NULL != known && is_mapped(known, extent)) {
        return known;
    }
    int fd = open_arena(place);
    if (fd < 0) {
        return NULL;
    }
    arena_t *arena = known;
    if (NULL == known) {
        arena = newrma_allocated(calloc(1, sizeof *arena));
        arena->origin = place;
        arena->origin.offset = 0;
        arena->next = own.next;
        own.next = arena;
    }
    bool mapped = NULL != map_extent(arena, fd, extent);
    close(fd);
    return mapped ? arena : NULL;
}

void *newrma_arena_map(newrma_place_t place)
{
    unsigned extent = 63 - (unsigned) __builtin_clzll(place.offset);
    arena_t *arena = find_arena(place.arena);
    if (NULL == arena || !is_mapped(arena, extent)) {
        pthread_mutex_lock(&mapping);
        arena = map_other(place, extent);
        pthread_mutex_unlock(&mapping);
    }
    return NULL == arena ? NULL : arena->extents[extent] + (place.offset - extent_size(extent));
}

void newrma_arena_unmap_others(void)
{
    while (NULL != own.next) {
        arena_t *arena = own.next;
        own.next = arena->next;
        for (unsigned extent = NEWRMA_FIRST_EXTENT; extent < NEWRMA_EXTENT_END; extent++) {
            if (is_mapped(arena, extent)) {
                munmap(arena->extents[extent], extent_size(extent));
            }
        }
        free(arena);
    }
}
