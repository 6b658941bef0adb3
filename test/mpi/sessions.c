/* Windows under MPI Sessions. This process never has an MPI_COMM_WORLD, and starts and ends MPI
 * many times, so it is a program of its own. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Open MPI 5.0 has sessions, although it claims only MPI 3.1. */
#ifdef MPI_SESSION_NULL

/* Each round leaves the used pages of its inbox, to which a late peer might still write. */
enum { ROUNDS = 4, INBOX_BYTES = 16 << 10 };

typedef struct {
    MPI_Session handle;
    MPI_Comm world;
    MPI_Comm host;
} session_t;

static MPI_Comm comm_of(MPI_Session session, const char *process_set)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, process_set, &group);
    MPI_Comm_create_from_group(group, "newrma-test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

/* Also tells the support library which routes to expect. */
static session_t session_open(void)
{
    session_t session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session.handle);
    MPI_T_init_thread(MPI_THREAD_SINGLE, &(int){0});
    session.world = comm_of(session.handle, "mpi://WORLD");
    MPI_Comm_split_type(session.world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &session.host);
    MPI_Comm_rank(session.world, &job.rank);
    job.newrma = true;

    int local_rank;
    MPI_Comm_rank(session.host, &local_rank);
    int pretended = (int) parameter_read("ranks_per_node");
    MPI_Allreduce(&job.rank, &job.node, 1, MPI_INT, MPI_MIN, session.host);
    job.node += 0 == pretended ? 0 : local_rank / pretended;
    return session;
}

/* Returns whether every rank's checks have held so far. */
static bool session_close(session_t *session)
{
    int failures = check_end();
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_MAX, session->world);
    int size;
    MPI_Comm_size(session->world, &size);
    atomic_int *closed = board_open(session->world);
    MPI_Comm_free(&session->host);
    MPI_Comm_free(&session->world);
    MPI_T_finalize();
    /* Ending a session is no barrier, so a late rank finds its peers gone. */
    if (1 == job.rank % 2) {
        dawdle();
    }
    MPI_Session_finalize(&session->handle);
    /* PMIx can hang if one rank starts anew while another is still ending. */
    (*closed)++;
    board_await(closed, size);
    board_close(closed);
    return 0 == failures;
}

static void exercise_flavors(const session_t *session, sync_t sync)
{
    for (flavor_t flavor = 1; flavor & FLAVORS_ALL; flavor <<= 1) {
        MPI_Comm comm = FLAVOR_SHARED == flavor ? session->host : session->world;
        exercise_new_window(&(variant_t){flavor, sync, comm});
    }
}

static bool every_flavor_and_synchronization(void)
{
    session_t session = session_open();
    int has_world = true;
    MPI_Initialized(&has_world);
    CHECK(!has_world, "something has called MPI_Init");
    for (sync_t sync = SYNC_FENCE; sync & SYNCS_ALL; sync <<= 1) {
        exercise_flavors(&session, sync);
    }
    return session_close(&session);
}

static bool one_process_alone(void)
{
    session_t session = session_open();
    MPI_Comm self = comm_of(session.handle, "mpi://SELF");
    exercise_new_window(&(variant_t){FLAVOR_ALLOCATE, SYNC_FENCE, self});
    MPI_Comm_free(&self);
    return session_close(&session);
}

static bool window_outlives_another_session(void)
{
    session_t first = session_open();
    session_t second = session_open();
    window_t *window =
        window_open(&(variant_t){FLAVOR_CREATE_MALLOC, SYNC_FENCE, second.world}, EXERCISE_BYTES);
    exercise_flavors(&first, SYNC_EXCLUSIVE);
    session_close(&first);
    exercise(window);
    window_close(window);
    return session_close(&second);
}

static bool start_and_end_repeatedly(void)
{
    thread_list_t threads = process_threads_since(NULL);
    long segment_bytes = process_usage().segment_bytes;
    for (int round = 0; round < ROUNDS; round++) {
        session_t session = session_open();
        exercise_flavors(&session, SYNC_LOCK_ALL);
        session_close(&session);
        long grown = process_usage().segment_bytes - segment_bytes;
        CHECK(grown <= (round + 1L) * INBOX_BYTES, "by round %d, segments grew by %ld", round,
              grown);
        CHECK_EQUAL(0, process_threads_since(&threads).count);
    }
    session_t last = session_open();
    return session_close(&last);
}

/* With --no-restart a further session keeps MPI alive, and the last case is left out. */
int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*passes)(void);
    } cases[] = {
        {"sessions/every-flavor-and-synchronization", every_flavor_and_synchronization},
        {"sessions/one-process-alone", one_process_alone},
        {"sessions/window-outlives-another-session", window_outlives_another_session},
        {"sessions/start-and-end-repeatedly", start_and_end_repeatedly},
    };
    setlinebuf(stdout);
    bool restarts = argc < 2 || 0 != strcmp("--no-restart", argv[1]);
    int count = COUNT_OF(cases) - !restarts;
    MPI_Session keeper = MPI_SESSION_NULL;
    if (!restarts) {
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &keeper);
    }
    bool all_passed = true;
    for (int i = 0; i < count; i++) {
        check_begin(cases[i].name);
        bool passed = cases[i].passes();
        all_passed &= passed;
        if (0 == job.rank) {
            printf("%s %d %s\n", passed ? "ok" : "not ok", i + 1, cases[i].name);
        }
    }
    if (0 == job.rank) {
        printf("1..%d\n", count);
    }
    if (!restarts) {
        MPI_Session_finalize(&keeper);
    }
    return all_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

#else

int main(void)
{
    puts("Bail out! This MPI has no sessions.");
    return EXIT_FAILURE;
}

#endif
