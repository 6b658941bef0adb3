#include "exec/copy.h"

#include "exec/action.h"

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

/* The C library leaves the CPU's string copy for slower loops once a copy outgrows the caches. */
#define PIECE ((size_t) 128 << 10)
/* More than a last-level cache holds. */
#define UNCACHED ((size_t) 32 << 20)

/* Copies whole cache lines without reading the target first, and returns how many bytes. */
static size_t copy_past_caches(char *to, const char *from, size_t bytes)
{
    size_t done = 0;
#if defined(__x86_64__)
    done = -(uintptr_t) to % NEWRMA_CACHE_LINE;
    memcpy(to, from, done);
    for (; done + NEWRMA_CACHE_LINE <= bytes; done += NEWRMA_CACHE_LINE) {
        for (size_t at = done; at < done + NEWRMA_CACHE_LINE; at += sizeof(__m128i)) {
            _mm_stream_si128((void *) (to + at), _mm_loadu_si128((const void *) (from + at)));
        }
    }
    /* Orders these stores before later ones, as ordinary ones are. */
    _mm_sfence();
#else
    (void) to, (void) from, (void) bytes;
#endif
    return done;
}

void newrma_copy_large(char *to, const char *from, size_t bytes)
{
    if ((uintptr_t) to - (uintptr_t) from < bytes || (uintptr_t) from - (uintptr_t) to < bytes) {
        memmove(to, from, bytes);
        return;
    }
    size_t done = bytes >= UNCACHED ? copy_past_caches(to, from, bytes) : 0;
    for (; done < bytes; done += PIECE) {
        memcpy(to + done, from + done, newrma_min(bytes - done, PIECE));
    }
}

static void copy_dense(void *restrict target, const void *restrict operand, size_t bytes)
{
    newrma_copy(target, operand, bytes);
}

/* The compiler would move a plain memcpy in 16-byte pieces, whatever the instruction set. */
typedef char wide_t __attribute__((vector_size(32), aligned(1)));

/* For blocks from `width` to twice as many bytes, where that is one or two wide_t. */
NEWRMA_INLINE void copy_widely(char *to, const char *from, size_t bytes, size_t width)
{
    const wide_t *first = (const wide_t *) from;
    const wide_t *last = (const wide_t *) (from + bytes - width);
    size_t second = width / sizeof(wide_t) - 1;
    wide_t a = first[0], b = first[second], c = last[0], d = last[second];
    ((wide_t *) to)[0] = a;
    ((wide_t *) to)[second] = b;
    ((wide_t *) (to + bytes - width))[0] = c;
    ((wide_t *) (to + bytes - width))[second] = d;
}

NEWRMA_INLINE void copy_exactly(const newrma_span_t *target, const newrma_span_t *operand,
                                size_t width)
{
    NEWRMA_FOR_BLOCKS(target, operand, memcpy(to, from, width));
}

NEWRMA_INLINE void copy_by_ends(const newrma_span_t *target, const newrma_span_t *operand,
                                size_t width)
{
    size_t length = target->length;
    NEWRMA_FOR_BLOCKS(target, operand, newrma_copy_ends(to, from, length, width));
}

/* With a constant width, each of these loops is a few instructions. */
NEWRMA_VECTORIZED static void copy_blocks(const newrma_span_t *target, const newrma_span_t *operand)
{
    size_t length = target->length;
    if (8 == length) {
        copy_exactly(target, operand, 8);
    } else if (4 == length) {
        copy_exactly(target, operand, 4);
    } else if (16 == length) {
        copy_exactly(target, operand, 16);
    } else if (length > 128) {
        NEWRMA_FOR_BLOCKS(target, operand, newrma_copy(to, from, length));
    } else if (length > 64) {
        NEWRMA_FOR_BLOCKS(target, operand, copy_widely(to, from, length, 64));
    } else if (length > 32) {
        NEWRMA_FOR_BLOCKS(target, operand, copy_widely(to, from, length, 32));
    } else if (length > 16) {
        copy_by_ends(target, operand, 16);
    } else if (length > 8) {
        copy_by_ends(target, operand, 8);
    } else if (length > 4) {
        copy_by_ends(target, operand, 4);
    } else if (length > 1) {
        copy_by_ends(target, operand, 2);
    } else {
        copy_exactly(target, operand, 1);
    }
}

const newrma_kernel_t newrma_copy_kernel = {copy_dense, copy_blocks};
