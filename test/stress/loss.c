/* A rank dies, or its link does. No job here ends well, so the script "job" judges its output. */
#include "random/dice.h"
#include "suites.h"

#include <dlfcn.h>
#include <net/if.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { SURVIVOR = 0, VICTIM = 1, LONGEST_LIFE_NANOSECONDS = 200 * 1000 * 1000 };

static void die_after(long nanoseconds)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    REQUIRE(0 == timer_create(CLOCK_MONOTONIC, &event, &timer));
    REQUIRE(
        0 == timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL));
}

/* The moment falls in creation, an operation, a synchronization or the free. */
static void killed_at_any_moment(const variant_t *variant)
{
    dice_t dice = dice_from(job_setting("NEWRMA_TEST_SEED", 1));
    if (roll(&dice, job.size) == job.rank) {
        puts("# the loss is staged");
        die_after(roll_between(&dice, 1, LONGEST_LIFE_NANOSECONDS));
    }
    for (variant_t next = *variant;;) {
        for (next.flavor = 1; next.flavor & FLAVORS_ALL; next.flavor <<= 1) {
            next.comm = FLAVOR_SHARED == next.flavor ? job.host : variant->comm;
            for (next.sync = SYNC_FENCE; next.sync & SYNCS_ALL; next.sync <<= 1) {
                exercise_new_window(&next);
            }
        }
    }
}

static void kill_victim(pid_t victim)
{
    REQUIRE(0 == kill(victim, SIGKILL));
}

/* Only in a test host's own network namespace. With the link down, nobody is told of anything. */
static void set_link(short flags)
{
    REQUIRE(CHECK(0 == access("/run/hosts/names", F_OK), "this is not a host of contrib/hosts"));
    int handle = socket(AF_INET, SOCK_DGRAM, 0);
    REQUIRE(
        0 == ioctl(handle, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "eth0", .ifr_flags = flags}));
    close(handle);
}

/* The launcher needs it to end the job. */
static void mend_link(void)
{
    set_link(IFF_UP);
}

static void cut_link(pid_t victim)
{
    (void) victim;
    set_link(0);
    atexit(mend_link);
    /* TCP would keep trying for a quarter of an hour. */
    FILE *retries = fopen("/proc/sys/net/ipv4/tcp_retries2", "w");
    REQUIRE(NULL != retries && 0 < fputs("2", retries) && 0 == fclose(retries));
}

enum { WORDS = 64 * KIB, ROUNDS_BEFORE_LOSS = 5 };

/* Returns the first error. Whatever succeeds must be right. */
static int add_and_read(window_t *window, word_t *words, word_t round)
{
    MPI_Aint start = window_at(window, VICTIM, 0);
    word_t before = -1;
    int error =
        MPI_Fetch_and_op(&(word_t){1}, &before, MPI_INT64_T, VICTIM, start, MPI_SUM, window->win);
    error = MPI_SUCCESS == error ? MPI_Win_flush(VICTIM, window->win) : error;
    if (MPI_SUCCESS != error) {
        return error;
    }
    CHECK_EQUAL(round, before);
    memset(words, 0, WORDS * sizeof *words);
    MPI_Request request;
    error = MPI_Rget(words, WORDS, MPI_INT64_T, VICTIM, start, WORDS, MPI_INT64_T, window->win,
                     &request);
    error = MPI_SUCCESS == error ? MPI_Wait(&request, MPI_STATUS_IGNORE) : error;
    CHECK(MPI_SUCCESS != error || (round + 1 == words[0] && WORDS == words[WORDS - 1]),
          "wrong data");
    return error;
}

static bool put_fails(const window_t *window, int (*complete)(MPI_Win win))
{
    static const word_t value = 1;
    int error = MPI_Put(&value, 1, MPI_INT64_T, VICTIM, window_at(window, VICTIM, 0), 1,
                        MPI_INT64_T, window->win);
    return MPI_SUCCESS != complete(window->win) || MPI_SUCCESS != error;
}

/* Open MPI 5's btl/tcp would end the job at its own broken socket, perhaps before the checks. */
static void stop_polling_sockets(void)
{
    int (*set_event_flag)(int flag);
    *(void **) &set_event_flag = dlsym(RTLD_DEFAULT, "opal_progress_set_event_flag");
    REQUIRE(NULL != set_event_flag);
    set_event_flag(0);
}

static void survive(window_t *window, void (*lose)(pid_t victim), pid_t victim)
{
    MPI_Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    word_t *words = guarded_alloc(WORDS * sizeof *words);
    MPI_Win_lock_all(0, window->win);
    word_t round = 0;
    stop_polling_sockets();
    capture_begin();
    for (; MPI_SUCCESS == add_and_read(window, words, round); round++) {
        if (ROUNDS_BEFORE_LOSS == round) {
            lose(victim);
        }
    }
    CHECK(NULL != strstr(capture_end(), "rank 1"), "no message names the lost rank");
    CHECK(round > ROUNDS_BEFORE_LOSS, "an error came before the loss");
    CHECK(put_fails(window, MPI_Win_flush_all), "a put was flushed to a lost rank");
    CHECK(put_fails(window, MPI_Win_unlock_all), "an epoch was completed at a lost rank");
    CHECK(MPI_SUCCESS != MPI_Win_fence(0, window->win), "a lost rank passed a fence");
    MPI_Win_free(&window->win);
    puts("# the loss is staged");
}

static void lose_victim(const variant_t *variant, void (*lose)(pid_t victim))
{
    window_t *window = words_open(variant, WORDS);
    own_words(window)[WORDS - 1] = WORDS;
    int victim = getpid();
    MPI_Bcast(&victim, 1, MPI_INT, VICTIM, variant->comm);
    MPI_Barrier(variant->comm);
    while (SURVIVOR != job.rank) {
        pause();
    }
    survive(window, lose, victim);
    exit(EXIT_FAILURE);
}

static void target_killed(const variant_t *variant)
{
    lose_victim(variant, kill_victim);
}

static void link_cut(const variant_t *variant)
{
    lose_victim(variant, cut_link);
}

enum { NEEDS_SURVIVAL = NEEDS_OWN_JOB | NEEDS_NEWRMA | NEEDS_NODES | NEEDS_PROGRESS_THREAD };

static const test_case_t cases[] = {
    {"killed-at-any-moment", killed_at_any_moment, .needs = NEEDS_OWN_JOB},
    {"target-killed", target_killed, .needs = NEEDS_SURVIVAL},
    {"link-cut", link_cut, .needs = NEEDS_SURVIVAL},
};

const test_suite_t loss_suite = TEST_SUITE("loss", cases);
