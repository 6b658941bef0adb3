/* Messages and state for each rank as a window grows from 2 ranks to the whole job, against the
 * limits of the design. */
#include "suites.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COLLECTIVES = 3, STATE_BYTES_A_RANK = 32, TRIES = 3 };

/* Each is the most that any rank has. All but the last two count messages sent. */
typedef struct {
    long creation;
    long fence;
    long lock_all;   /* with unlock_all, and no operation between */
    long flush_one;  /* flush_all after a put to one rank of another node */
    long flush_none; /* flush_all after that, with nothing pending */
    long state;
    long uneven_state; /* when sizes differ among ranks */
} costs_t;

/* The job allows btl/tcp alone, which sends each small message with one writev. */
static long messages_sent(void)
{
    char text[KIB] = "";
    FILE *account = fopen("/proc/thread-self/io", "r");
    REQUIRE(NULL != account && 0 < fread(text, 1, sizeof text - 1, account));
    fclose(account);
    const char *field = strstr(text, "syscw:");
    REQUIRE(NULL != field);
    return strtol(field + strlen("syscw:"), NULL, 10);
}

/* Takes the least of a few tries, since a rank may also write to wake a thread. */
static long count_creation(MPI_Comm comm, int extra_bytes, long *state)
{
    long least = LONG_MAX;
    for (int i = 0; i < TRIES; i++) {
        void *base;
        MPI_Win win;
        long before = messages_sent();
        MPI_Win_allocate(KIB + extra_bytes, 1, MPI_INFO_NULL, comm, &base, &win);
        long messages = messages_sent() - before;
        least = messages < least ? messages : least;
        counters_t *counters = counters_open(win);
        *state = (long) counters_read(counters, "state_bytes");
        counters_close(counters);
        MPI_Barrier(comm); /* or a peer's first message of the free would add to the state */
        MPI_Win_free(&win);
    }
    return least;
}

/* Since the last call with the same total. */
static long new_batches(const window_t *window, long *total)
{
    long before = *total;
    *total = (long) (route_counter(window->counters, ROUTE_AM, "batches")
                     + route_counter(window->counters, ROUTE_RING, "batches"));
    return *total - before;
}

static void count_synchronization(const variant_t *variant, costs_t *costs)
{
    window_t *window = words_open(variant, 1);
    long total = 0;
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window->win);
    costs->fence = new_batches(window, &total);
    MPI_Win_lock_all(0, window->win);
    MPI_Win_unlock_all(window->win);
    costs->lock_all = new_batches(window, &total);

    window_lock_all(window);
    const word_t mark = 1;
    word_put(window, (window->rank + window->size / 2) % window->size, 0, &mark);
    MPI_Win_flush_all(window->win);
    costs->flush_one = new_batches(window, &total);
    MPI_Win_flush_all(window->win);
    costs->flush_none = new_batches(window, &total);
    window_settle(window);
    CHECK_EQUAL(mark, own_words(window)[0]);
    window_close(window);
}

static long rounds_among(int members)
{
    long rounds = 0;
    while (1 << rounds < members) {
        rounds++;
    }
    return rounds;
}

static void check_limits(const costs_t *costs, const costs_t *smallest, int ranks, int nodes)
{
    check_context("%d ranks on %d nodes", ranks, nodes);
    CHECK(0 < costs->creation && costs->creation <= MAX_COLLECTIVES * rounds_among(ranks),
          "%ld messages", costs->creation);
    CHECK_EQUAL(rounds_among(nodes), costs->fence);
    CHECK_EQUAL(0, costs->lock_all);
    CHECK_EQUAL(1, costs->flush_one);
    CHECK_EQUAL(0, costs->flush_none);
    /* Each neighbour on the node has a record of its own. */
    long allowed = STATE_BYTES_A_RANK * (long) (ranks + ranks / nodes);
    CHECK(costs->uneven_state - smallest->state <= allowed, "%ld bytes", costs->uneven_state);
}

static void grow_with_the_logarithm(const variant_t *variant)
{
    exercise_new_window(variant); /* exchanges the addresses, once for the job */
    int ranks_per_node = job.size / job.node_count;
    /* Each node gives one rank before any gives a second. */
    int turn = job.rank % ranks_per_node * job.node_count + job.rank / ranks_per_node;
    costs_t smallest = {0};
    if (0 == job.rank) {
        puts(
            "# costs: ranks nodes creation fence lock_all flush_one flush_none state uneven_state");
    }
    for (int ranks = 2; ranks <= job.size; ranks *= 2) {
        variant_t part = *variant;
        costs_t costs = {0};
        MPI_Comm_split(variant->comm, turn < ranks ? 0 : MPI_UNDEFINED, job.rank, &part.comm);
        if (MPI_COMM_NULL != part.comm) {
            count_creation(part.comm, turn, &costs.uneven_state);
            costs.creation = count_creation(part.comm, 0, &costs.state);
            count_synchronization(&part, &costs);
            MPI_Comm_free(&part.comm);
        }
        MPI_Allreduce(MPI_IN_PLACE, &costs, sizeof costs / sizeof(long), MPI_LONG, MPI_MAX,
                      variant->comm);
        smallest = 2 == ranks ? costs : smallest;
        int nodes = ranks < job.node_count ? ranks : job.node_count;
        if (0 == job.rank) {
            printf("# costs: %5d %5d %8ld %5ld %8ld %9ld %10ld %5ld %12ld\n", ranks, nodes,
                   costs.creation, costs.fence, costs.lock_all, costs.flush_one, costs.flush_none,
                   costs.state, costs.uneven_state);
            check_limits(&costs, &smallest, ranks, nodes);
        }
    }
}

static const test_case_t cases[] = {
    {"grow-with-the-logarithm", grow_with_the_logarithm, .syncs = SYNC_FENCE,
     .needs = NEEDS_NEWRMA | NEEDS_NODES},
};

const test_suite_t costs_suite = TEST_SUITE("costs", cases);
