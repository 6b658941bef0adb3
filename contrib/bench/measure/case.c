#include "case.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SIZE = 1 << 30 };

static size_t parse_size(const char *name, const char *text)
{
    char *end = NULL;
    unsigned long long size = strtoull(text, &end, 10);
    int shift = 0;
    if (0 == strcasecmp(end, "K")) {
        shift = 10;
    } else if (0 == strcasecmp(end, "M")) {
        shift = 20;
    } else if ('\0' != *end) {
        size = 0;
    }
    if (0 == size || size > (unsigned) (MAX_SIZE >> shift)) {
        job_fail("%s: the size must be a number from 1 to 1024M, such as 8, 4K or 2M", name);
    }
    return size << shift;
}

void case_parse(case_t *spec, const char *name)
{
    *spec = (case_t){.name = name};
    int length = snprintf(spec->text, sizeof(spec->text), "%s", name);
    char *rest = spec->text;
    spec->flavor = strsep(&rest, "/");
    char *words = strsep(&rest, "/");
    if (NULL == rest || length >= CASE_MAX_NAME) {
        job_fail("%s: a case is FLAVOR/WORDS/SIZE, such as allocate/put-flush/8", name);
    }
    spec->size = parse_size(name, rest);
    while (NULL != words) {
        if (CASE_MAX_WORDS == spec->word_count) {
            job_fail("%s: too many words", name);
        }
        spec->words[spec->word_count++] = strsep(&words, "-");
    }
}

bool case_claim(case_t *spec, const char *word)
{
    for (int i = 0; i < spec->word_count; i++) {
        if (0 == strcmp(word, spec->words[i])) {
            spec->claimed[i] = true;
            return true;
        }
    }
    return false;
}

const void *case_choose(case_t *spec, const void *table, size_t rows, size_t row_bytes)
{
    for (size_t i = 0; i < rows; i++) {
        const void *row = (const char *) table + i * row_bytes;
        if (case_claim(spec, *(const char *const *) row)) {
            return row;
        }
    }
    return NULL;
}

void case_require_all_claimed(const case_t *spec)
{
    for (int i = 0; i < spec->word_count; i++) {
        if (!spec->claimed[i]) {
            job_fail("%s: the word '%s' is unknown or does not go with the others", spec->name,
                     spec->words[i]);
        }
    }
}
