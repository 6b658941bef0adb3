/*
 * Sizes are rounded up to powers of two, which costs address space but no memory: the file is
 * sparse. A chunk is either one large block or a slab of equal small ones. All bookkeeping is in
 * private memory, out of reach of a stray store by another process.
 */
#include "memory/heap.h"

#include "base/system.h"
#include "memory/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define SMALLEST_ORDER 6
#define SLAB_ORDER 18
#define WORTH_ASKING ((size_t) 256 << 10)
#define PAGE ((size_t) 4096)
/* The chunks emptied last keep this much, so that short-lived windows take no page faults. */
#define RETAINED_BYTES ((size_t) 2 << 20)

typedef struct chunk {
    char *start;
    size_t size;
    LIST_ENTRY(chunk) with_room;
    TAILQ_ENTRY(chunk) retained; /* while it is empty and touched */
    bool shared;
    bool user_data;
    unsigned order; /* of its blocks */
    size_t touched; /* bytes from the start that may hold pages; the rest reads as zero */
    size_t charged; /* what each block counts against the limit */
    unsigned blocks;
    unsigned vacant;
    uint16_t vacancies[]; /* a stack of block numbers */
} chunk_t;

static struct {
    pthread_mutex_t lock;
    void *chunks; /* a tsearch tree by address */
    LIST_HEAD(, chunk) with_room[2][NEWRMA_EXTENT_END];
    struct {
        char *start;
        size_t used;
    } extents[NEWRMA_EXTENT_END];
    TAILQ_HEAD(, chunk) retained;
    _Atomic int shortage;
    size_t limit, charged, retained_bytes;
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER, .retained = TAILQ_HEAD_INITIALIZER(heap.retained)};

void newrma_heap_limit(size_t bytes)
{
    heap.limit = bytes;
}

int newrma_heap_shortage(void)
{
    return heap.shortage;
}

static int compare_chunks(const void *left, const void *right)
{
    const chunk_t *a = left;
    const chunk_t *b = right;
    return ((uintptr_t) a->start >= (uintptr_t) b->start + b->size)
           - ((uintptr_t) b->start >= (uintptr_t) a->start + a->size);
}

static chunk_t *add_chunk(char *start, size_t size, unsigned blocks)
{
    chunk_t *chunk = newrma_allocated(calloc(1, sizeof *chunk + blocks * sizeof(uint16_t)));
    chunk->start = start;
    chunk->size = size;
    chunk->blocks = blocks;
    while (chunk->vacant < blocks) {
        chunk->vacancies[chunk->vacant] = (uint16_t) (blocks - 1 - chunk->vacant);
        chunk->vacant++;
    }
    newrma_allocated(tsearch(chunk, &heap.chunks, compare_chunks));
    return chunk;
}

static char *take_from_extents(unsigned order)
{
    size_t size = (size_t) 1 << order;
    unsigned extent = (unsigned) newrma_max(order, NEWRMA_FIRST_EXTENT);
    while (extent < NEWRMA_EXTENT_END && heap.extents[extent].used + size > (size_t) 1 << extent) {
        extent++;
    }
    if (extent >= NEWRMA_EXTENT_END) {
        errno = ENOMEM;
        return NULL;
    }
    if (NULL == heap.extents[extent].start) {
        heap.extents[extent].start = newrma_arena_grow(extent);
    }
    if (NULL == heap.extents[extent].start) {
        return NULL;
    }
    heap.extents[extent].used += size;
    return heap.extents[extent].start + heap.extents[extent].used - size;
}

static chunk_t *chunk_with_room(unsigned order, bool user_data)
{
    if (LIST_EMPTY(&heap.with_room[user_data][order])) {
        unsigned chunk_order = (unsigned) newrma_max(order, SLAB_ORDER);
        char *start = take_from_extents(chunk_order);
        if (NULL == start) {
            return NULL;
        }
        chunk_t *chunk = add_chunk(start, (size_t) 1 << chunk_order, 1U << (chunk_order - order));
        chunk->shared = true;
        chunk->user_data = user_data;
        chunk->order = order;
        LIST_INSERT_HEAD(&heap.with_room[user_data][order], chunk, with_room);
    }
    return LIST_FIRST(&heap.with_room[user_data][order]);
}

static bool overcommit_is_strict(void)
{
    static char mode;
    if (0 == mode) {
        int fd = open("/proc/sys/vm/overcommit_memory", O_RDONLY | O_CLOEXEC);
        if (read(fd, &mode, 1) < 1) {
            mode = '2';
        }
        close(fd);
    }
    return '2' == mode;
}

/*
 * A memfd has no size limit, so a fault on it fails only under strict overcommit. There the pages
 * are reserved now. Elsewhere they come on first touch, on the NUMA node that touches them.
 */
static bool back_with_memory(char *start, size_t size)
{
    struct sysinfo machine;
    if (size > RETAINED_BYTES && 0 == sysinfo(&machine)
        && size / machine.mem_unit > machine.totalram + machine.totalswap) {
        errno = ENOMEM;
        return false;
    }
    if (!overcommit_is_strict()) {
        return true;
    }
    newrma_place_t place = newrma_arena_place(start, size);
    return 0 == fallocate(place.fd, 0, (off_t) place.offset, (off_t) size);
}

static void stop_retaining(chunk_t *chunk)
{
    TAILQ_REMOVE(&heap.retained, chunk, retained);
    heap.retained_bytes -= chunk->touched;
}

/* Takes a block, and tells how many of its first bytes may be other than zero. */
static char *take_block(size_t size, bool user_data, size_t *dirty)
{
    unsigned order = 64 - (unsigned) __builtin_clzll((size - 1) | ((1U << SMALLEST_ORDER) - 1));
    size_t charge = order < SLAB_ORDER ? (size_t) 1 << order : size;
    if (order >= NEWRMA_EXTENT_END
        || (user_data && 0 != heap.limit && heap.charged + charge > heap.limit)) {
        errno = order >= NEWRMA_EXTENT_END ? ENOMEM : EDQUOT;
        return NULL;
    }
    chunk_t *chunk = chunk_with_room(order, user_data);
    if (NULL == chunk) {
        return NULL;
    }
    size_t offset = (size_t) chunk->vacancies[chunk->vacant - 1] << order;
    size_t touched = newrma_max(chunk->touched, newrma_round_up(offset + charge, PAGE));
    if (touched > chunk->touched && !back_with_memory(chunk->start, touched)) {
        return NULL;
    }
    if (chunk->vacant == chunk->blocks && chunk->touched > 0) {
        stop_retaining(chunk);
    }
    if (0 == --chunk->vacant) {
        LIST_REMOVE(chunk, with_room);
    }
    *dirty = offset < chunk->touched ? newrma_min(size, chunk->touched - offset) : 0;
    chunk->touched = touched;
    chunk->charged = user_data ? charge : 0;
    heap.charged += chunk->charged;
    return chunk->start + offset;
}

/* Pages that were never touched are zero already, and would only be faulted in. */
static void zero(char *block, size_t bytes)
{
    if (bytes < WORTH_ASKING) {
        memset(block, 0, bytes);
        return;
    }
    newrma_place_t place = newrma_arena_place(block, bytes);
    off_t start = (off_t) place.offset;
    off_t end = start + (off_t) bytes;
    for (off_t at = start; at < end;) {
        /* ENXIO says that only holes follow. After any other failure, all may be data. */
        off_t data = lseek(place.fd, at, SEEK_DATA);
        data = data >= 0 ? data : ENXIO == errno ? end : at;
        at = data + (off_t) (WORTH_ASKING / 8);
        if (data < end) {
            memset(block + (data - start), 0, (size_t) ((at < end ? at : end) - data));
        }
    }
}

void *newrma_heap_allocate(size_t size, unsigned flags)
{
    size_t dirty = 0;
    pthread_mutex_lock(&heap.lock);
    char *block = take_block(newrma_max(size, 1), 0 != (flags & NEWRMA_HEAP_USER_DATA), &dirty);
    pthread_mutex_unlock(&heap.lock);
    if (NULL == block && EDQUOT != errno) {
        heap.shortage = errno;
    }
    if (NULL != block && 0 != (flags & NEWRMA_HEAP_ZEROED)) {
        zero(block, dirty);
    }
    return block;
}

void *newrma_heap_allocate_anywhere(size_t size, unsigned flags)
{
    char *block = newrma_heap_allocate(size, flags);
    if (NULL != block) {
        return block;
    }
    size = newrma_max(size, 1);
    block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (MAP_FAILED == block) {
        return NULL;
    }
    pthread_mutex_lock(&heap.lock);
    add_chunk(block, size, 0);
    pthread_mutex_unlock(&heap.lock);
    return block;
}

static void return_block(chunk_t *chunk, const char *block)
{
    if (0 == chunk->vacant) {
        LIST_INSERT_HEAD(&heap.with_room[chunk->user_data][chunk->order], chunk, with_room);
    }
    chunk->vacancies[chunk->vacant++] =
        (uint16_t) ((size_t) (block - chunk->start) >> chunk->order);
    heap.charged -= chunk->charged;
    if (chunk->vacant < chunk->blocks) {
        return;
    }
    TAILQ_INSERT_TAIL(&heap.retained, chunk, retained);
    heap.retained_bytes += chunk->touched;
    while (heap.retained_bytes > RETAINED_BYTES) {
        chunk_t *victim = chunk->touched > RETAINED_BYTES ? chunk : TAILQ_FIRST(&heap.retained);
        stop_retaining(victim);
        /* Unlike fallocate, madvise is seen by the hooks that registration caches rely on. */
        if (0 != madvise(victim->start, victim->size, MADV_REMOVE)) {
            memset(victim->start, 0, victim->touched);
        }
        victim->touched = 0;
    }
}

void newrma_heap_free(void *block)
{
    if (NULL == block) {
        return;
    }
    pthread_mutex_lock(&heap.lock);
    chunk_t probe = {.start = block, .size = 1};
    chunk_t *chunk = *(chunk_t **) tfind(&probe, &heap.chunks, compare_chunks);
    if (chunk->shared) {
        return_block(chunk, block);
    } else {
        tdelete(chunk, &heap.chunks, compare_chunks);
        munmap(chunk->start, chunk->size);
        free(chunk);
    }
    pthread_mutex_unlock(&heap.lock);
}
