#include "guard.h"

#include "check.h"

#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CANARY_BYTES = 116, CANARY_SEED = 0xCA9A };

typedef struct {
    size_t size;
    memory_t source;
    unsigned char canary[CANARY_BYTES]; /* fills the header to 128 bytes, leaving no padding */
} header_t;

void pattern_fill(void *memory, size_t size, unsigned seed)
{
    unsigned char *bytes = memory;
    uint64_t state = seed;
    for (size_t done = 0; done < size; done += sizeof state) {
        /* Knuth's MMIX generator, with its good high bits folded into the poor low ones. */
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint64_t word = state ^ (state >> 32);
        if (size - done >= sizeof word) {
            memcpy(bytes + done, &word, sizeof word);
        } else {
            memcpy(bytes + done, &word, size - done);
        }
    }
}

void *guarded_alloc_from(memory_t source, size_t size)
{
    header_t *header;
    size_t total = sizeof *header + size + sizeof header->canary;
    if (MEMORY_ALLOC_MEM == source) {
        MPI_Alloc_mem((MPI_Aint) total, MPI_INFO_NULL, &header);
        memset(header, 0, total);
    } else {
        header = calloc(1, total);
        REQUIRE(NULL != header);
    }
    header->size = size;
    header->source = source;
    unsigned char *memory = (unsigned char *) (header + 1);
    pattern_fill(header->canary, sizeof header->canary, CANARY_SEED);
    pattern_fill(memory + size, sizeof header->canary, CANARY_SEED);
    return memory;
}

void *guarded_alloc(size_t size)
{
    return guarded_alloc_from(MEMORY_MALLOC, size);
}

void *pattern_alloc(size_t size, unsigned seed)
{
    void *memory = guarded_alloc(size);
    pattern_fill(memory, size, seed);
    return memory;
}

void guarded_free(void *memory)
{
    header_t *header = (header_t *) memory - 1;
    const unsigned char *canary_before = header->canary;
    const unsigned char *canary_after = (unsigned char *) memory + header->size;
    unsigned char intact[sizeof header->canary];
    pattern_fill(intact, sizeof intact, CANARY_SEED);
    REQUIRE(CHECK_BYTES(intact, canary_before, sizeof intact));
    CHECK_BYTES(intact, canary_after, sizeof intact);
    if (MEMORY_ALLOC_MEM == header->source) {
        MPI_Free_mem(header);
    } else {
        free(header);
    }
}
