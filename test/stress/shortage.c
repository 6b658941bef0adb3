/* One rank lacks something that shared memory needs. Windows still work, or their creation fails
 * on every rank and says why. Most cases must come first in a fresh process. */
#include "suites.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NEEDY_RANK = 1, ANY_ROUTE = (1 << ROUTE_COUNT) - 1 };

static const char segment_name[] = "memfd:osc-newrma";

/* Returns the limit that held before. */
static rlim_t limit_needy_rank(int resource, rlim_t value)
{
    struct rlimit limit;
    REQUIRE(0 == getrlimit(resource, &limit));
    if (NEEDY_RANK == job.rank) {
        REQUIRE(0 == setrlimit(resource, &(struct rlimit){value, limit.rlim_max}));
    }
    return limit.rlim_cur;
}

/* Each rank fills the next one's window, so a page that was never reserved raises SIGBUS.
 * Returns the routes that served this rank. */
static unsigned fill_window(const variant_t *variant, size_t bytes)
{
    enum { PIECE = 64 * KIB };
    window_t *window = window_open(variant, bytes);
    char *sent = pattern_alloc(PIECE, window->rank);
    char *expected = pattern_alloc(PIECE, window->previous);
    epoch_begin(window, window->next);
    for (size_t at = 0; at < bytes; at += PIECE) {
        operation_issue(
            window, (operation_t){CALL_PUT, window->next, at, {PIECE, MPI_BYTE}, .source = sent},
            NULL);
    }
    epoch_end(window);
    for (size_t at = 0; at < bytes; at += PIECE) {
        CHECK_BYTES(expected, (char *) window->base + at, PIECE);
    }
    unsigned routes = 0;
    for (route_t route = 0; route < ROUTE_COUNT; route++) {
        routes |= (route_counter(window->counters, route, "operations") > 0) << route;
    }
    window->claim = (route_claim_t){.allowed = ANY_ROUTE};
    guarded_free(expected);
    guarded_free(sent);
    window_close(window);
    return routes;
}

static void expect_route_to_needy_rank(route_t route, unsigned routes)
{
    CHECK(NEEDY_RANK - 1 != job.rank || 1U << route == routes, "not by %s, but by the routes %#x",
          route_name(route), routes);
}

/* Ends a capture, and returns the code on which all ranks agreed. After a failure, some rank has
 * named the cause. A window that is made gets one put from each rank. */
static int try_window(flavor_t flavor, size_t bytes, const char *cause)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int *base;
    MPI_Win win;
    int code = (FLAVOR_SHARED == flavor ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        (MPI_Aint) bytes, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
    int extremes[] = {code, -code};
    MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    REQUIRE(CHECK_EQUAL(extremes[0], -extremes[1]));
    if (MPI_SUCCESS == code) {
        MPI_Win_fence(0, win);
        MPI_Put(&job.rank, 1, MPI_INT, (job.rank + 1) % job.size, 0, 1, MPI_INT, win);
        MPI_Win_fence(0, win);
        CHECK_EQUAL((job.rank + job.size - 1) % job.size, *base);
        MPI_Win_free(&win);
    }
    int explained = NULL != strstr(capture_end(), cause);
    MPI_Allreduce(MPI_IN_PLACE, &explained, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    CHECK(MPI_SUCCESS == code || explained, "no rank said \"%s\"", cause);
    return code;
}

static void expect_refusal(flavor_t flavor, size_t bytes, const char *cause)
{
    capture_begin();
    CHECK(MPI_SUCCESS != try_window(flavor, bytes, cause), "a window was made");
}

static void small_dev_shm(const variant_t *variant)
{
    struct statvfs room;
    REQUIRE(0 == statvfs("/dev/shm", &room) && room.f_blocks * room.f_frsize <= 64 * MIB);
    CHECK_EQUAL(1U << ROUTE_MAPPED, fill_window(variant, 72 * MIB));
}

static void file_size_limit(const variant_t *variant)
{
    rlim_t before = limit_needy_rank(RLIMIT_FSIZE, 64 * MIB);
    expect_route_to_needy_rank(ROUTE_MAPPED, fill_window(variant, MIB));
    expect_route_to_needy_rank(ROUTE_RING, fill_window(variant, 40 * MIB));
    limit_needy_rank(RLIMIT_FSIZE, before);
}

/* Under this limit a rank can have no segment at all. */
static void no_segments(const variant_t *variant)
{
    limit_needy_rank(RLIMIT_FSIZE, MIB);
    expect_route_to_needy_rank(ROUTE_AM, fill_window(variant, MIB));
    expect_refusal(FLAVOR_SHARED, KIB, "File too large");
}

static void address_space_limit(const variant_t *variant)
{
    enum { ROOM = 512 * MIB };
    exercise_new_window(variant);
    rlim_t before = limit_needy_rank(RLIMIT_AS, thread_status(getpid(), "VmSize", 10) * KIB + ROOM);
    expect_refusal(FLAVOR_ALLOCATE, NEEDY_RANK == job.rank ? 2 * ROOM : KIB, "1073741824 bytes");

    /* A neighbour's memory that does not fit is reached without mapping it. */
    size_t bytes = 0 == job.rank ? ROOM : KIB;
    expect_refusal(FLAVOR_SHARED, bytes, "Cannot allocate memory");
    capture_begin();
    CHECK_ERROR(MPI_SUCCESS, try_window(FLAVOR_ALLOCATE, bytes, ""));
    limit_needy_rank(RLIMIT_AS, before);
    exercise_new_window(variant);
}

/* Each further descriptor takes the creation past one more step that can fail. */
static void descriptor_limit(const variant_t *variant)
{
    enum { PLENTY = 32 };
    int code = MPI_ERR_OTHER;
    for (int spare = 0; spare <= PLENTY && MPI_SUCCESS != code; spare++) {
        check_context("with %d descriptors to spare", spare);
        capture_begin();
        int first_free = dup(STDERR_FILENO);
        close(first_free);
        rlim_t before = limit_needy_rank(RLIMIT_NOFILE, first_free + spare);
        code = try_window(FLAVOR_ALLOCATE, KIB, "Too many open files");
        limit_needy_rank(RLIMIT_NOFILE, before);
    }
    CHECK_ERROR(MPI_SUCCESS, code);
    fill_window(variant, MIB);
}

/* As a program is that runs with the rights of another user or group. */
static void close_needy_rank(void)
{
    /* Root could open its segments regardless. */
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    REQUIRE(0 == syscall(SYS_capset, &header, none));
    REQUIRE(0 == prctl(PR_SET_DUMPABLE, NEEDY_RANK != job.rank));
}

static void closed_neighbour(const variant_t *variant)
{
    close_needy_rank();
    expect_route_to_needy_rank(ROUTE_AM, fill_window(variant, MIB));
    expect_refusal(FLAVOR_SHARED, KIB, "Permission denied");
}

/* The peers have mapped its first segment, and cannot map the one that the new region needs. */
static void neighbour_closes_later(const variant_t *variant)
{
    enum { WORDS = 4 * MIB };
    window_t *window = window_open(variant, 0);
    close_needy_rank();
    word_t *region = flavor_alloc(variant->flavor, WORDS * sizeof *region);
    MPI_Win_attach(window->win, region, WORDS * sizeof *region);
    MPI_Aint address = (MPI_Aint) region;
    MPI_Bcast(&address, 1, MPI_AINT, NEEDY_RANK, variant->comm);
    window->peers[NEEDY_RANK].private_memory = true;
    epoch_begin(window, NEEDY_RANK);
    const word_t one = 1;
    word_accumulate(window, NEEDY_RANK, address / sizeof(word_t) + WORDS - 1, &one, MPI_SUM);
    epoch_end(window);
    CHECK_EQUAL(NEEDY_RANK == job.rank ? job.size : 0, region[WORDS - 1]);
    window_close(window);
    guarded_free(region);
}

static void segments_are_private(const variant_t *variant)
{
    mode_t mask = umask(0);
    window_t *window = window_open(variant, MIB);
    CHECK(process_maps_at(window->base, segment_name), "the window lies in a file with a name");
    glob_t descriptors;
    REQUIRE(0 == glob("/proc/self/fd/*", 0, NULL, &descriptors));
    int segments = 0;
    for (size_t i = 0; i < descriptors.gl_pathc; i++) {
        char name[PATH_MAX] = "";
        struct stat file;
        if (0 < readlink(descriptors.gl_pathv[i], name, sizeof name - 1)
            && NULL != strstr(name, segment_name) && 0 == stat(descriptors.gl_pathv[i], &file)) {
            segments++;
            CHECK_EQUAL(geteuid(), file.st_uid);
            CHECK_EQUAL(0, file.st_mode & (S_IRWXG | S_IRWXO));
            int descriptor = (int) strtol(basename(descriptors.gl_pathv[i]), NULL, 10);
            CHECK(fcntl(descriptor, F_GETFD) & FD_CLOEXEC, "other programs would inherit it");
        }
    }
    CHECK(segments > 0, "found no segment");
    globfree(&descriptors);
    window_close(window);
    umask(mask);
}

#define CASE(name, body, flavors)                                                                  \
    {                                                                                              \
        name, body, flavors, SYNC_FENCE, 2, NEEDS_OWN_JOB | NEEDS_NEWRMA | NEEDS_ONE_NODE          \
    }

static const test_case_t cases[] = {
    CASE("small-dev-shm", small_dev_shm, FLAVOR_ALLOCATE | FLAVOR_SHARED | FLAVOR_CREATE_ALLOC_MEM),
    CASE("segments-are-private", segments_are_private, FLAVOR_ALLOCATE | FLAVOR_CREATE_ALLOC_MEM),
    CASE("file-size-limit", file_size_limit, FLAVOR_ALLOCATE | FLAVORS_ALLOC_MEM),
    CASE("no-segments", no_segments, FLAVORS_ALL & ~FLAVOR_SHARED),
    CASE("address-space-limit", address_space_limit, FLAVOR_ALLOCATE),
    CASE("descriptor-limit", descriptor_limit, FLAVOR_CREATE_MALLOC),
    CASE("closed-neighbour", closed_neighbour, FLAVORS_ALL & ~FLAVOR_SHARED),
    CASE("neighbour-closes-later", neighbour_closes_later, FLAVOR_DYNAMIC_ALLOC_MEM),
};

const test_suite_t shortage_suite = TEST_SUITE("shortage", cases);
