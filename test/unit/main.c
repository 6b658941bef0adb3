/* usage: unit [PREFIX]    Runs the tests whose names start so, and reports in TAP. */
#include "unit.h"

#include "base/compiler.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 8, SECONDS_TO_HANG = 300 };

static uint64_t numbers_drawn;

uint64_t unit_random(void)
{
    return newrma_scramble(++numbers_drawn);
}

size_t unit_below(size_t bound)
{
    return unit_random() % bound;
}

static pthread_barrier_t all_started;
static void (*run_in_thread)(unsigned number);

static void *start_thread(void *number)
{
    pthread_barrier_wait(&all_started);
    run_in_thread((unsigned) (uintptr_t) number);
    return NULL;
}

void unit_in_threads(unsigned count, void (*run)(unsigned number))
{
    pthread_t threads[MOST_THREADS];
    REQUIRE(count <= MOST_THREADS && 0 == pthread_barrier_init(&all_started, NULL, count));
    run_in_thread = run;
    for (uintptr_t i = 0; i < count; i++) {
        REQUIRE(0 == pthread_create(&threads[i], NULL, start_thread, (void *) i));
    }
    for (unsigned i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    pthread_barrier_destroy(&all_started);
}

static bool passes(const unit_test_t *test)
{
    numbers_drawn = 0;
    alarm(SECONDS_TO_HANG);
    check_begin(test->name);
    test->run();
    bool passed = 0 == check_end();
    printf("%s - %s\n", passed ? "ok" : "not ok", test->name);
    (void) fflush(stdout);
    return passed;
}

int main(int argc, char **argv)
{
    const unit_test_t *lists[] = {kernel_tests, layout_tests, gate_tests,  lock_tests,
                                  heap_tests,   region_tests, inbox_tests, record_tests};
    const char *prefix = argc > 1 ? argv[1] : "";
    int count = 0;
    int failed = 0;
    for (size_t i = 0; i < NEWRMA_COUNT_OF(lists); i++) {
        for (const unit_test_t *test = lists[i]; NULL != test->name; test++) {
            if (0 == strncasecmp(test->name, prefix, strlen(prefix))) {
                count++;
                failed += !passes(test);
            }
        }
    }
    if (0 == count) {
        printf("Bail out! No test's name starts with \"%s\".\n", prefix);
        return 2;
    }
    printf("1..%d\n", count);
    return failed > 0;
}
