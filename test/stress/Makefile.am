AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/test/support -I$(top_srcdir)/test/mpi $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
LDADD = $(borrowed) ../support/libsupport.la

borrowed = ../mpi/elements.$(OBJEXT) ../mpi/exercise.$(OBJEXT)
$(borrowed):
	$(MAKE) $(AM_MAKEFLAGS) -C $(@D) $(@F)

check_PROGRAMS = programs
programs_SOURCES = random/main.c random/dice.h \
    random/call.c random/call.h \
    random/perform.c random/perform.h \
    random/program.c random/program.h \
    random/shape.c random/shape.h \
    random/stage.c random/stage.h \
    random/values.c random/values.h

# These are names, which the script "job" turns into launches.
jobs = random-node random-mixed random-native random-uneven
.PHONY: $(jobs)

TESTS = $(jobs)
LOG_COMPILER = $(srcdir)/job
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/config/generated/tap-driver.sh
EXTRA_DIST = job
