/* Runs the cases named on the command line, and prints a line for each as soon as it ends. */
#include "timer.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] = "usage: mpirun -np 2 measure [--seconds S | --iterations N] CASE...\n"
                            "A case is FLAVOR/WORDS/SIZE; 'newrma-bench list' prints many.";

typedef struct {
    budget_t budget;
    int turns; /* a FIFO from which every rank reads a byte before each case, or -1 */
} options_t;

static double positive(const char *text)
{
    char *end = NULL;
    double value = strtod(text, &end);
    if (!(value > 0 && value < 1e15) || '\0' != *end) {
        job_fail("'%s' is not a positive number", text);
    }
    return value;
}

static options_t parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"seconds", required_argument, NULL, 's'},
        {"iterations", required_argument, NULL, 'i'},
        {"turns", required_argument, NULL, 't'},
        {0},
    };
    options_t options = {.budget.seconds = 0.1, .turns = -1};
    for (int letter = 0; EOF != (letter = getopt_long(argc, argv, "", known, NULL));) {
        if ('s' == letter) {
            options.budget.seconds = positive(optarg);
        } else if ('i' == letter) {
            options.budget.iterations = (long) positive(optarg);
        } else if ('t' == letter) {
            options.turns = open(optarg, O_RDONLY);
            if (0 > options.turns) {
                job_fail("cannot open %s: %s", optarg, strerror(errno));
            }
        } else {
            job_fail("%s", USAGE);
        }
    }
    if (optind == argc) {
        job_fail("no case given\n%s", USAGE);
    }
    return options;
}

/* Sleeps while other peers' jobs run the same case. */
static void await_turn(int turns)
{
    char token = 0;
    if (0 <= turns && 1 != TEMP_FAILURE_RETRY(read(turns, &token, 1))) {
        job_fail("the driver has gone");
    }
}

static bool claim_thread_multiple(case_t *spec)
{
    return case_claim(spec, "multiple") || case_claim(spec, "threads");
}

static int thread_level(char **names, int count)
{
    for (int i = 0; i < count; i++) {
        case_t spec;
        case_parse(&spec, names[i]);
        if (claim_thread_multiple(&spec)) {
            return MPI_THREAD_MULTIPLE;
        }
    }
    return MPI_THREAD_SINGLE;
}

static idle_t claim_idle(case_t *spec)
{
    if (case_claim(spec, "busy")) {
        return IDLE_COMPUTING;
    }
    return case_claim(spec, "asleep") ? IDLE_ASLEEP : IDLE_POLLING;
}

static void print_job(void)
{
    MPI_Comm node = MPI_COMM_NULL;
    int local_rank = 0;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &local_rank);
    MPI_Comm_free(&node);
    int nodes = 0 == local_rank;
    MPI_Allreduce(MPI_IN_PLACE, &nodes, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (0 == job_rank) {
        printf("job ranks=%d nodes=%d\n", job_size, nodes);
        fflush(stdout);
    }
}

/* Returns false for wrong data. */
static bool run_case(const char *name, budget_t budget, int thread_support)
{
    case_t spec;
    case_parse(&spec, name);
    const workload_t *workload = workload_choose(&spec);
    bool possible = !claim_thread_multiple(&spec) || MPI_THREAD_MULTIPLE == thread_support;
    int operations = possible ? workload->open(&spec) : 0;
    if (!job_all(0 < operations)) {
        if (0 == job_rank) {
            printf("case %s unsupported\n", name);
        }
        return true;
    }
    idle_t idle = &transfer_workload == workload ? claim_idle(&spec) : IDLE_POLLING;
    case_require_all_claimed(&spec);
    timing_t timing = timer_measure(workload, idle, budget);
    bool right = job_all(workload->close());
    if (0 == job_rank) {
        printf("case %s %s ns=%.2f p99_ns=%.0f iterations=%ld segments=%.3f background=%.4f\n",
               name, right ? "ok" : "wrong", 1e9 * timing.seconds / operations,
               1e9 * timing.tail_seconds / operations, timing.iterations,
               timing.segments / operations, timing.background);
    }
    return right;
}

int main(int argc, char **argv)
{
    options_t options = parse_options(argc, argv);
    char **names = argv + optind;
    int count = argc - optind;
    int thread_support = 0;
    MPI_Init_thread(NULL, NULL, thread_level(names, count), &thread_support);
    MPI_Comm_rank(MPI_COMM_WORLD, &job_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job_size);
    if (job_size < 2) {
        job_fail("two ranks at least are needed\n%s", USAGE);
    }
    print_job();
    bool right = true;
    for (int i = 0; i < count; i++) {
        await_turn(options.turns);
        right &= run_case(names[i], options.budget, thread_support);
        fflush(stdout);
    }
    MPI_Finalize();
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
