/* Runs seeded random RMA programs, and reports in TAP. */
#include "perform.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 120, MAX_FAILURES = 10, ENOUGH_FOR_ALL_ROUTES = 100, MAX_TEXT = 64 };

static char label[MAX_TEXT];

/* A hang ends in an alarm. After a crash, the launcher sends the other ranks SIGTERM. */
static void name_seed(int number)
{
    (void) number;
    char line[2 * MAX_TEXT];
    char *end = stpcpy(stpcpy(stpcpy(line, "# FAILED by not ending: "), label), "\n");
    _exit(write(STDERR_FILENO, line, end - line) < 0 ? 2 : EXIT_FAILURE);
}

/* Often the whole job; else parts of it, in any order, that run side by side. */
static MPI_Comm choose_communicator(dice_t *dice, int flavor)
{
    long parts = one_in(dice, 3) ? roll_between(dice, 2, 3) : 1;
    dice_t own = dice_from(roll(dice, INT32_MAX) + job.rank);
    int part = (int) roll(&own, parts);
    MPI_Comm comm;
    MPI_Comm_split(MPI_WIN_FLAVOR_SHARED == flavor ? job.host : MPI_COMM_WORLD, part,
                   (int) roll(&own, job.size), &comm);
    *dice = dice_from(roll(dice, INT32_MAX) + part);
    return comm;
}

static void count_routes(MPI_Win win, unsigned long long served[ROUTE_COUNT])
{
    counters_t *counters = counters_open(win);
    for (route_t route = 0; route < ROUTE_COUNT; route++) {
        served[route] += route_counter(counters, route, "operations");
    }
    counters_close(counters);
}

static bool held_everywhere(void)
{
    int failures = check_end();
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return 0 == failures;
}

static bool run_program(long seed, unsigned long long served[ROUTE_COUNT])
{
    static const int flavors[] = {MPI_WIN_FLAVOR_CREATE,   MPI_WIN_FLAVOR_CREATE,
                                  MPI_WIN_FLAVOR_DYNAMIC,  MPI_WIN_FLAVOR_DYNAMIC,
                                  MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED};
    snprintf(label, sizeof label, "seed %ld on rank %d", seed, job.rank);
    check_begin(label);
    alarm(job_setting("NEWRMA_TEST_PATIENCE", PATIENCE_SECONDS));

    dice_t dice = dice_from(seed);
    int flavor = PICK(&dice, flavors);
    MPI_Comm comm = choose_communicator(&dice, flavor);
    int size;
    MPI_Comm_size(comm, &size);
    program_t program = program_generate(&dice, flavor, size);
    stage_t stage = stage_open(&program, comm, &dice);
    perform(&stage, &dice);
    if (job.newrma) {
        count_routes(stage.win, served);
    }
    stage_close(&stage);
    program_free(&program);
    MPI_Comm_free(&comm);
    return held_everywhere();
}

static bool check_routes(unsigned long long served[ROUTE_COUNT])
{
    bool spans_nodes = job.node_count > 1;
    const bool is_due[ROUTE_COUNT] = {
        [ROUTE_MAPPED] = true,
        [ROUTE_RING] = job.node_count < job.size,
        [ROUTE_AM] = spans_nodes,
        [ROUTE_NATIVE] = spans_nodes && OFFLOAD_ALWAYS == job.transfers,
        [ROUTE_ATOMIC] = spans_nodes && OFFLOAD_ALWAYS == job.atomics};
    MPI_Allreduce(MPI_IN_PLACE, served, ROUTE_COUNT, MPI_UNSIGNED_LONG_LONG, MPI_SUM,
                  MPI_COMM_WORLD);
    check_begin("routes");
    for (route_t route = 0; route < ROUTE_COUNT && 0 == job.rank; route++) {
        printf("# %s: %llu operations\n", route_name(route), served[route]);
        CHECK(!is_due[route] || served[route] > 0, "nothing went by %s", route_name(route));
    }
    return held_everywhere();
}

int main(void)
{
    setlinebuf(stdout);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = name_seed}, NULL);
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = name_seed}, NULL);
    long first = job_setting("NEWRMA_TEST_SEED", 1);
    long count = job_setting("NEWRMA_TEST_PROGRAMS", 1);
    REQUIRE(CHECK(count > 0, "NEWRMA_TEST_PROGRAMS is %ld, not a positive number", count));
    job_start(job_setting("NEWRMA_TEST_THREADS", 0) ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    values_open();

    unsigned long long served[ROUTE_COUNT] = {0};
    int failures = 0;
    long seed = first;
    for (; seed - first < count && failures < MAX_FAILURES; seed++) {
        bool passed = run_program(seed, served);
        failures += !passed;
        if (!passed && 0 == job.rank) {
            printf("# replay with NEWRMA_TEST_SEED=%ld NEWRMA_TEST_PROGRAMS=1\n", seed);
        }
    }
    failures += job.newrma && seed - first >= ENOUGH_FOR_ALL_ROUTES && !check_routes(served);
    if (0 == job.rank) {
        printf("%s 1 random programs %ld to %ld\n1..1\n", 0 == failures ? "ok" : "not ok", first,
               seed - 1);
    }
    values_close();
    job_finish();
    return 0 == failures ? EXIT_SUCCESS : EXIT_FAILURE;
}
