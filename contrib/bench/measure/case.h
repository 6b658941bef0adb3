/* A case's name, FLAVOR/WORD-WORD.../SIZE, taken apart. Each module claims the words it knows. */
#ifndef BENCH_CASE_H
#define BENCH_CASE_H

#include "job.h"

enum { CASE_MAX_WORDS = 8, CASE_MAX_NAME = 128 };

typedef struct {
    const char *name;
    size_t size;
    const char *flavor;
    const char *words[CASE_MAX_WORDS];
    bool claimed[CASE_MAX_WORDS];
    int word_count;
    char text[CASE_MAX_NAME];
} case_t;

void case_parse(case_t *spec, const char *name);

/* Whether the case has this word, which then counts as understood. */
bool case_claim(case_t *spec, const char *word);

/* The first row whose word the case has, or NULL. Each row begins with its word. */
#define CASE_CHOOSE(spec, table) case_choose(spec, table, LENGTH(table), sizeof((table)[0]))
const void *case_choose(case_t *spec, const void *table, size_t rows, size_t row_bytes);

/* Ends the job if no module understood one of the words. */
void case_require_all_claimed(const case_t *spec);

#endif
