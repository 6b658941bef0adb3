#include "window/hints.h"

#include "compat/report.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define ALIGNMENT_KEY "mpi_minimum_memory_alignment"
#define LARGEST_ALIGNMENT ((size_t) 1 << 30)

static const char *const switch_keys[NEWRMA_SWITCH_COUNT] = {
    [NEWRMA_NO_LOCKS] = "no_locks",
    [NEWRMA_SAME_SIZE] = "same_size",
    [NEWRMA_SAME_DISP_UNIT] = "same_disp_unit",
    [NEWRMA_NONCONTIGUOUS] = "alloc_shared_noncontig",
    [NEWRMA_SINGLE_INTRINSIC] = "acc_single_intrinsic",
};

typedef struct {
    const char *key;
    char text[MPI_MAX_INFO_VAL + 1]; /* in lower case, with no spaces */
} value_t;

static bool get_value(value_t *value, opal_info_t *info, const char *key)
{
    value->key = key;
    if (NULL == info || !newrma_info_get(info, key, value->text, sizeof value->text)) {
        return false;
    }
    char *end = value->text;
    for (const char *at = value->text; '\0' != *at; at++) {
        if (!isspace((unsigned char) *at)) {
            *end++ = (char) tolower((unsigned char) *at);
        }
    }
    *end = '\0';
    return true;
}

static void ignore(const value_t *value, const char *expected)
{
    newrma_say("ignoring the info key %s=\"%s\": it takes %s", value->key, value->text, expected);
}

/* `words` is a list with a space before and after each. */
static bool is_among(const char *word, size_t length, const char *words)
{
    char spaced[32];
    return snprintf(spaced, sizeof spaced, " %.*s ", (int) length, word) < (int) sizeof spaced
           && NULL != strstr(words, spaced);
}

static bool is_one_of(const value_t *value, const char *words)
{
    return is_among(value->text, strlen(value->text), words);
}

static bool is_ordering(const value_t *value)
{
    for (const char *at = value->text;; at += strcspn(at, ",") + 1) {
        if (!is_among(at, strcspn(at, ","), " rar raw war waw ")) {
            return is_one_of(value, " none ");
        }
        if (NULL == strchr(at, ',')) {
            return true;
        }
    }
}

static bool read_switch(opal_info_t *info, const char *key)
{
    value_t value;
    if (!get_value(&value, info, key) || is_one_of(&value, " false no 0 ")) {
        return false;
    }
    bool on = is_one_of(&value, " true yes 1 ");
    if (!on) {
        ignore(&value, "true or false");
    }
    return on;
}

static size_t read_alignment(opal_info_t *info)
{
    value_t value;
    if (!get_value(&value, info, ALIGNMENT_KEY)) {
        return 0;
    }
    char *end = NULL;
    size_t alignment = strtoull(value.text, &end, 10);
    if ('\0' == *end && 1 == __builtin_popcountll(alignment) && alignment <= LARGEST_ALIGNMENT) {
        return alignment;
    }
    ignore(&value, "a power of two up to 1073741824");
    return 0;
}

void newrma_hints_read(newrma_hints_t *hints, opal_info_t *info)
{
    *hints = (newrma_hints_t){.alignment = read_alignment(info),
                              .accumulate_ordering = "rar,raw,war,waw",
                              .accumulate_ops = "same_op_no_op"};
    for (size_t i = 0; i < NEWRMA_SWITCH_COUNT; i++) {
        hints->switches[i] = read_switch(info, switch_keys[i]);
    }
    value_t value;
    if (get_value(&value, info, "accumulate_ordering")) {
        if (is_ordering(&value) && strlen(value.text) < sizeof hints->accumulate_ordering) {
            memcpy(hints->accumulate_ordering, value.text, strlen(value.text) + 1);
        } else {
            ignore(&value, "none, or a list of rar, raw, war and waw");
        }
    }
    /* Open MPI has refused any value that is neither this nor the default. */
    if (get_value(&value, info, "accumulate_ops") && is_one_of(&value, " same_op ")) {
        memcpy(hints->accumulate_ops, "same_op", sizeof "same_op");
    }
}

void newrma_hints_report(const newrma_hints_t *hints, ompi_win_t *win)
{
    newrma_info_start_over(win);
    /* Hints may be changed, since nothing relies on them after creation. */
    newrma_info_report(win, "accumulate_ordering", hints->accumulate_ordering, true);
    newrma_info_report(win, "accumulate_ops", hints->accumulate_ops, true);
    for (size_t i = 0; i < NEWRMA_SWITCH_COUNT; i++) {
        if (NEWRMA_NONCONTIGUOUS == i ? MPI_WIN_FLAVOR_SHARED == win->w_flavor
                                      : NEWRMA_SINGLE_INTRINSIC != i || hints->switches[i]) {
            newrma_info_report(win, switch_keys[i], hints->switches[i] ? "true" : "false", true);
        }
    }
    if (0 != hints->alignment) {
        char text[32];
        (void) snprintf(text, sizeof text, "%zu", hints->alignment);
        newrma_info_report(win, ALIGNMENT_KEY, text, false);
    }
}
