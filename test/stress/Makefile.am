AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/test/support $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
LDADD = ../support/libsupport.la

check_PROGRAMS = programs stress
stress_SOURCES = main.c suites.h meter.c meter.h costs.c loose_ends.c loss.c scale.c shortage.c
stress_LDADD = $(LDADD) -ldl
programs_SOURCES = random/main.c random/dice.h \
    random/call.c random/call.h \
    random/perform.c random/perform.h \
    random/program.c random/program.h \
    random/shape.c random/shape.h \
    random/stage.c random/stage.h \
    random/values.c random/values.h

# These are names, which the script "job" turns into launches.
random_jobs = random-node random-mixed random-pair random-native random-uneven
jobs = $(random_jobs) scale-node scale-hosts costs \
    loose-ends loose-ends-native small-dev-shm file-size-limit no-segments address-space-limit \
    descriptor-limit closed-neighbour neighbour-closes-later killed target-killed link-cut
.PHONY: $(jobs) check-long growth

TESTS = $(jobs)
LOG_COMPILER = $(srcdir)/job
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/config/generated/tap-driver.sh
EXTRA_DIST = job

check-long:
	$(MAKE) $(AM_MAKEFLAGS) -C ../mpi rma
	NEWRMA_TEST_PROGRAMS=$${NEWRMA_TEST_PROGRAMS:-20000} NEWRMA_TEST_KILLS=$${NEWRMA_TEST_KILLS:-100} \
	    $(MAKE) $(AM_MAKEFLAGS) check TESTS='$(random_jobs) killed'
	for job in huge-node huge-hosts costs-64 ranks-64; do $(srcdir)/job $$job || exit; done

growth: stress
	@$(srcdir)/job growth
