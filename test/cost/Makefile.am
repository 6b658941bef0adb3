AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/test/support $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
LDADD = ../support/libsupport.la

check_PROGRAMS = messages
if HAVE_CALLGRIND
check_PROGRAMS += paths
endif

test_scripts = instructions.test messages.test
TESTS = $(test_scripts)
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/config/generated/tap-driver.sh
AM_TESTS_ENVIRONMENT = export CC='$(CC)' CFLAGS='$(CFLAGS)';
EXTRA_DIST = $(test_scripts) bounds judge.awk
CLEANFILES = callgrind.out*
