#include "cases.h"

#include "check.h"
#include "job.h"

#include <fnmatch.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NAME = 160, MAX_VARIANTS = 36, DEFAULT_PATIENCE_SECONDS = 120, EXIT_USAGE = 2 };

static const char usage[] =
    "usage: %s [--threads] [--verbose] [--list] [PATTERN...]\n"
    "Runs the variants SUITE/CASE/FLAVOR/SYNC that a shell pattern, or its leading part, "
    "matches.\n"
    "A pattern that starts with ^ leaves variants out.\n"
    "  --threads  ask for MPI_THREAD_MULTIPLE\n"
    "  --verbose  name each variant as it starts\n"
    "  --list     name the cases and run none\n";

/* In the order of their bits. */
static const char *const flavor_names[] = {"create-malloc",  "create-alloc-mem",
                                           "allocate",       "shared",
                                           "dynamic-malloc", "dynamic-alloc-mem"};
static const char *const sync_names[] = {"own", "fence", "pscw", "exclusive", "shared", "lock-all"};

static struct {
    int threads;
    int verbose;
    int list;
    char **patterns;
} options;

typedef struct {
    char name[MAX_NAME];
    variant_t variant;
} run_t;

static char running[2 * MAX_NAME];

static void report_hang(int number)
{
    (void) number;
    static const char opening[] = "# FAILED by not ending: ";
    char line[sizeof opening + sizeof running];
    char *end = stpcpy(stpcpy(stpcpy(line, opening), running), "\n");
    _exit(write(STDERR_FILENO, line, end - line) < 0 ? EXIT_USAGE : EXIT_FAILURE);
}

static bool is_chosen(const char *variant_name, bool only_by_name)
{
    bool restricted = only_by_name;
    bool matched = false;
    for (char **pattern = options.patterns; NULL != *pattern; pattern++) {
        bool excludes = '^' == **pattern;
        bool matches = 0 == fnmatch(*pattern + excludes, variant_name, FNM_LEADING_DIR);
        if (excludes && matches) {
            return false;
        }
        restricted |= !excludes;
        matched |= matches && (!only_by_name || NULL != strchr(*pattern, '/'));
    }
    return matched || !restricted;
}

static bool suits_job(const test_case_t *test)
{
    unsigned lacking = (job.threads ? 0 : NEEDS_THREADS)
                       | (job.progress_thread ? 0 : NEEDS_PROGRESS_THREAD)
                       | (1 == job.node_count ? NEEDS_NODES : NEEDS_ONE_NODE);
    return 0 == (test->needs & lacking);
}

static bool has_ranks(MPI_Comm comm, int min_ranks)
{
    int size;
    MPI_Comm_size(comm, &size);
    MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return size >= min_ranks;
}

static int choose_runs(const test_case_t *test, const char *name, run_t runs[MAX_VARIANTS])
{
    unsigned flavors = 0 == test->flavors ? FLAVOR_ALLOCATE : test->flavors;
    unsigned syncs = 0 == test->syncs ? SYNC_OWN : test->syncs;
    int count = 0;
    for (int f = 0; 0 != flavors >> f; f++) {
        MPI_Comm comm = FLAVOR_SHARED == 1 << f ? job.host : MPI_COMM_WORLD;
        for (int s = 0; 0 != syncs >> s; s++) {
            run_t run = {.variant = {1 << f, 1 << s, comm}};
            snprintf(run.name, MAX_NAME, "%s/%s/%s", name, flavor_names[f], sync_names[s]);
            if (flavors & run.variant.flavor && syncs & run.variant.sync
                && is_chosen(run.name, test->needs & NEEDS_OWN_JOB)
                && has_ranks(comm, test->min_ranks)) {
                runs[count++] = run;
            }
        }
    }
    return count;
}

/* Returns whether the variant held on every rank. */
static bool run_variant(const test_case_t *test, const run_t *run)
{
    if (options.verbose && 0 == job.rank) {
        printf("# %s\n", run->name);
    }
    snprintf(running, sizeof running, "%.*s on rank %d", MAX_NAME, run->name, job.rank);
    alarm(job_setting("NEWRMA_TEST_PATIENCE", DEFAULT_PATIENCE_SECONDS));
    check_begin(running);
    test->body(&run->variant);
    int failures = check_end();
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    alarm(0);
    return 0 == failures;
}

static const char *skip_directive(const test_case_t *test)
{
    if (test->needs & NEEDS_NEWRMA && !job.newrma) {
        return " # SKIP particular to newrma";
    }
    if (test->needs & NEEDS_HEAVY && 0 == job_setting("NEWRMA_TEST_HEAVY", 0)) {
        return " # SKIP set NEWRMA_TEST_HEAVY=1";
    }
    return "";
}

typedef struct {
    int reported;
    int failed;
} tally_t;

static void run_case(const test_case_t *test, const char *name, tally_t *tally)
{
    run_t runs[MAX_VARIANTS];
    int run_count = suits_job(test) ? choose_runs(test, name, runs) : 0;
    if (0 == run_count) {
        return;
    }
    const char *skip = skip_directive(test);
    bool passed = true;
    for (int i = 0; i < run_count && '\0' == *skip; i++) {
        passed &= run_variant(test, &runs[i]);
    }
    tally->reported++;
    tally->failed += !passed;
    if (0 == job.rank) {
        /* Open MPI 5 may put the unfinished end of a rank's stderr in front of this. */
        printf("\n%s %d %s%s\n", passed ? "ok" : "not ok", tally->reported, name, skip);
    }
}

static tally_t visit_cases(const test_suite_t *const suites[])
{
    tally_t tally = {0};
    for (; NULL != *suites; suites++) {
        for (int i = 0; i < (*suites)->case_count; i++) {
            const test_case_t *test = &(*suites)->cases[i];
            char name[MAX_NAME / 2];
            snprintf(name, sizeof name, "%s/%s", (*suites)->name, test->name);
            if (options.list) {
                puts(name);
            } else {
                run_case(test, name, &tally);
            }
        }
    }
    return tally;
}

static bool parse_options(int argc, char **argv)
{
    const struct option known[] = {{"threads", no_argument, &options.threads, 1},
                                   {"verbose", no_argument, &options.verbose, 1},
                                   {"list", no_argument, &options.list, 1},
                                   {0}};
    int found;
    do {
        found = getopt_long(argc, argv, "", known, NULL);
    } while (0 == found);
    options.patterns = argv + optind;
    return -1 == found;
}

int test_main(int argc, char **argv, const test_suite_t *const suites[])
{
    if (!parse_options(argc, argv)) {
        fprintf(stderr, usage, argv[0]);
        return EXIT_USAGE;
    }
    if (options.list) {
        visit_cases(suites);
        return EXIT_SUCCESS;
    }
    setlinebuf(stdout);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = report_hang}, NULL);
    job_start(options.threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    tally_t tally = visit_cases(suites);
    if (0 == job.rank && 0 == tally.reported) {
        puts("Bail out! No chosen case suits this job; --list names the cases.");
    } else if (0 == job.rank) {
        printf("\n1..%d\n", tally.reported);
    }
    job_finish();
    return 0 == tally.failed && 0 != tally.reported ? EXIT_SUCCESS : EXIT_FAILURE;
}
