/* Checks. One that fails explains itself and fails the case, which goes on so that no rank hangs.
 * Each returns whether it held, and any thread may call it. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *file;
    int line;
    const char *expression;
} check_site_t;

#define CHECK_SITE(expression) ((check_site_t){__FILE__, __LINE__, expression})

/* The arguments after the condition are a printf message. */
#define CHECK(condition, ...) check_that(CHECK_SITE(#condition), condition, __VA_ARGS__)
#define CHECK_EQUAL(expected, actual)                                                              \
    check_equal(CHECK_SITE(#actual), (long long) (expected), (long long) (actual))
#define CHECK_BYTES(expected, actual, size) check_bytes(CHECK_SITE(#actual), expected, actual, size)
#define CHECK_ERROR(expected_class, call) check_error(CHECK_SITE(#call), expected_class, call)

bool check_that(check_site_t site, bool holds, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool check_equal(check_site_t site, long long expected, long long actual);
bool check_bytes(check_site_t site, const void *expected, const void *actual, size_t size);
bool check_error(check_site_t site, int expected_class, int code);

/* Adds to the messages of this thread's later failures, as in "MPI_SUM on MPI_INT". */
void check_context(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the job when something that the test itself relies on, such as memory, is missing. */
#define REQUIRE(condition) check_required(CHECK_SITE(#condition), condition)
_Noreturn void check_abort(check_site_t site);

static inline void check_required(check_site_t site, bool holds)
{
    if (!holds) {
        check_abort(site);
    }
}

/* For the runner: the label opens each message, and the end gives the number of failures. */
void check_begin(const char *label);
int check_end(void);

#endif
