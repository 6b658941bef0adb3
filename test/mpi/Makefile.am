AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/test/support $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
LDADD = ../support/libsupport.la

check_PROGRAMS = rma sessions devices
rma_SOURCES = main.c suites.h $(helpers) $(suites)
devices_CPPFLAGS = $(AM_CPPFLAGS) $(MCA_CPPFLAGS)
devices_LDADD = $(LDADD) -lopen-pal

helpers = contention.h shapes.c shapes.h trials.c trials.h
suites = absent_target.c active_target.c addressing.c alloc_mem.c atomicity.c backlog.c \
    completion.c counters.c creation.c datatypes.c diagnostics.c dynamic.c errors.c footprint.c \
    hints.c huge.c locks.c memory_limit.c ordering.c progress.c reductions.c resources.c \
    selection.c shared.c threads.c transfers.c

# These are names, which the script "job" turns into launches.
jobs = single node spread mixed pair wide pretend native ucx-atomics native-threads \
    no-thread-node no-thread-mixed small-buffers threads-node threads-mixed uneven-thread-levels \
    pml-ucx memory-limit statistics verbose default-priority raised-priority last-resort \
    typed-values sessions-node sessions-pretend sessions-hosts device-memory crowd huge-node huge-hosts
.PHONY: $(jobs)

TESTS = $(jobs)
LOG_COMPILER = $(srcdir)/job
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/config/generated/tap-driver.sh
AM_TESTS_ENVIRONMENT = export OMPI_INFO='$(OMPI_INFO)';
EXTRA_DIST = job
