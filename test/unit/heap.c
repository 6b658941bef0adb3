/* The heap and the arena under it. */
#include "unit.h"

#include "memory/arena.h"
#include "memory/heap.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t) 1 << 20)

enum { THREADS = 3, SLOTS = 24, STEPS = 1500, PAGE = 4096 };

static bool is_all(const char *block, size_t size, char byte)
{
    return byte == block[0] && 0 == memcmp(block, block + 1, size - 1);
}

/* Each live block is full of a byte of its own, so an overlap shows. */
static void churn(unsigned thread)
{
    char *blocks[SLOTS] = {0};
    size_t sizes[SLOTS];
    for (unsigned step = 0; step < STEPS + SLOTS; step++) {
        uint64_t random = newrma_scramble(step * THREADS + thread);
        size_t slot = step < STEPS ? random % SLOTS : step - STEPS;
        char mark = (char) (1 + thread * SLOTS + slot);
        CHECK(NULL == blocks[slot] || is_all(blocks[slot], sizes[slot], mark), "overwritten");
        newrma_heap_free(blocks[slot]);
        if (step >= STEPS) {
            continue;
        }
        size_t size = sizes[slot] = 1 + (random >> 32) % (MIB >> (random >> 8) % 20);
        char *block = blocks[slot] = newrma_heap_allocate(size, NEWRMA_HEAP_ZEROED);
        REQUIRE(NULL != block);
        CHECK(is_all(block, size, 0), "%zu bytes are not zero", size);
        CHECK_EQUAL(0, (uintptr_t) block % (size >= PAGE ? PAGE : NEWRMA_CACHE_LINE));
        CHECK(block == newrma_arena_map(newrma_arena_place(block, size)), "its place is elsewhere");
        memset(block, mark, size);
    }
}

static void test_churn(void)
{
    unit_in_threads(THREADS, churn);
}

static size_t resident_bytes(int fd)
{
    struct stat file;
    REQUIRE(0 == fstat(fd, &file));
    return (size_t) file.st_blocks * S_BLKSIZE;
}

static void test_return(void)
{
    char *block = newrma_heap_allocate(16 * MIB, 0);
    REQUIRE(NULL != block);
    int fd = newrma_arena_place(block, 1).fd;
    memset(block, 1, 16 * MIB);
    size_t before = resident_bytes(fd);
    newrma_heap_free(block);
    CHECK(resident_bytes(fd) + 16 * MIB <= before, "%zu of %zu bytes stay", resident_bytes(fd),
          before);
}

static void test_limit(void)
{
    newrma_heap_limit(MIB);
    void *all = newrma_heap_allocate(MIB, NEWRMA_HEAP_USER_DATA);
    CHECK(NULL != all, "the limit itself is refused");
    CHECK(NULL == newrma_heap_allocate(1, NEWRMA_HEAP_USER_DATA) && EDQUOT == errno, "one more");
    void *own = newrma_heap_allocate(MIB, 0);
    CHECK(NULL != own, "bookkeeping counts");
    void *private = newrma_heap_allocate_anywhere(MIB, NEWRMA_HEAP_USER_DATA);
    CHECK(NULL != private && !newrma_place_is_shared(newrma_arena_place(private, MIB)), "fallback");
    newrma_heap_free(private);
    newrma_heap_free(own);
    newrma_heap_free(all);
    all = newrma_heap_allocate(MIB, NEWRMA_HEAP_USER_DATA);
    CHECK(NULL != all, "freed memory still counts");
    newrma_heap_free(all);
    newrma_heap_limit(0);
    CHECK(NULL == newrma_heap_allocate_anywhere(SIZE_MAX, 0) && ENOMEM == errno, "SIZE_MAX");
}

static void test_fork(void)
{
    volatile char *block = newrma_heap_allocate(1, 0);
    REQUIRE(NULL != block);
    *block = 'p';
    pid_t child = fork();
    if (0 == child) {
        char inherited = *block;
        *block = 'c';
        _exit('p' != inherited || 'c' != *block);
    }
    int status = -1;
    REQUIRE(child > 0 && child == waitpid(child, &status, 0));
    CHECK_EQUAL(0, status);
    CHECK_EQUAL('p', *block);
    newrma_heap_free((void *) block);
}

const unit_test_t heap_tests[] = {
    {"heap: blocks are zeroed, aligned, shared and disjoint", test_churn},
    {"heap: a large block goes back to the system", test_return},
    {"heap: the limit holds user data alone", test_limit},
    {"heap: a forked child's stores stay its own", test_fork},
    {0}};
