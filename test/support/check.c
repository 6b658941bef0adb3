#include "check.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_MESSAGES = 4, MAX_TEXT = 512 };

static const char *current_label = "";
static atomic_int failures;
static _Thread_local char context[MAX_TEXT];

void check_begin(const char *label)
{
    current_label = label;
    context[0] = '\0';
    failures = 0;
}

int check_end(void)
{
    return failures;
}

void check_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

static void report(check_site_t site, const char *message)
{
    fprintf(stderr, "# FAILED %s: %s:%d: %s: %s%s%s\n", current_label, site.file, site.line,
            site.expression, message, '\0' == context[0] ? "" : "; in ", context);
}

bool check_that(check_site_t site, bool holds, const char *format, ...)
{
    if (!holds && failures++ < MAX_MESSAGES) {
        char message[MAX_TEXT];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(message, sizeof message, format, arguments);
        va_end(arguments);
        report(site, message);
    }
    return holds;
}

bool check_equal(check_site_t site, long long expected, long long actual)
{
    return check_that(site, expected == actual, "expected %lld, found %lld", expected, actual);
}

bool check_bytes(check_site_t site, const void *expected, const void *actual, size_t size)
{
    if (0 == size || 0 == memcmp(expected, actual, size)) {
        return true;
    }
    const unsigned char *wanted = expected;
    const unsigned char *found = actual;
    size_t first = 0;
    size_t wrong = 0;
    for (size_t i = size; i-- > 0;) {
        if (wanted[i] != found[i]) {
            first = i;
            wrong++;
        }
    }
    return check_that(site, false, "%zu of %zu bytes differ, first at %zu: expected %#x, found %#x",
                      wrong, size, first, wanted[first], found[first]);
}

bool check_error(check_site_t site, int expected_class, int code)
{
    int found_class;
    MPI_Error_class(code, &found_class);
    if (expected_class == found_class) {
        return true;
    }
    char expected[MPI_MAX_ERROR_STRING];
    char found[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(expected_class, expected, &length);
    MPI_Error_string(found_class, found, &length);
    return check_that(site, false, "expected \"%s\", found \"%s\"", expected, found);
}

void check_abort(check_site_t site)
{
    report(site, "the test cannot go on without this");
    abort();
}
