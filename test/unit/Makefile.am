component = $(top_srcdir)/ompi/mca/osc/newrma

AM_CPPFLAGS = -D_GNU_SOURCE -iquote $(component) -iquote $(top_srcdir)/test/support $(MCA_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread -fno-strict-aliasing $(WARNING_CFLAGS)
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/config/generated/tap-driver.sh

check_PROGRAMS = unit
unit_SOURCES = unit.h main.c gate.c heap.c inbox.c kernels.c layouts.c lock.c records.c regions.c
unit_LDADD = $(top_builddir)/ompi/mca/osc/newrma/libnewrma_core.la ../support/libsupport.la \
    -lopen-pal

TESTS = unit fuzz
AM_TESTS_ENVIRONMENT = export CLANG='$(CLANG)';
EXTRA_DIST = fuzz fuzz_receive.c
CLEANFILES = fuzz-receive fuzz.out

# The fuzzer needs its own instrumented build of the folders that a message can reach.
fuzzed = $(addprefix $(component)/,base compat exec link memory route window)
fuzzed_sources = $(filter-out %/ucx.c,$(wildcard $(fuzzed:=/*.c)))

fuzz-receive: $(srcdir)/fuzz_receive.c $(fuzzed_sources) $(wildcard $(fuzzed:=/*.h))
	$(AM_V_CCLD)$(CLANG) $(DEFS) $(AM_CPPFLAGS) -std=c11 -fno-strict-aliasing -g \
	    -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	    -o $@ $(filter %.c,$^) $(MCA_LIBS) -lopen-pal

# Through a variable, or Automake would leave out its own rule for the log.
fuzz_log = fuzz.log
if HAVE_FUZZER
$(fuzz_log): fuzz-receive
endif
