AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/test/support $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
# Without a place to install it, Libtool would make no shared object.
module_ldflags = -module -avoid-version -rpath /nowhere

check_LTLIBRARIES = hostile.la
hostile_la_SOURCES = network/network.h network/agenda.c network/keys.c network/links.c \
    network/origin.c network/target.c network/worker.c
hostile_la_CPPFLAGS = -D_GNU_SOURCE $(UCX_CPPFLAGS)
hostile_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
hostile_la_LDFLAGS = $(module_ldflags)
hostile_la_LIBADD = -ldl

check_PROGRAMS = offload
offload_SOURCES = main.c races.c registration.c verbs.c
offload_LDADD = ../support/libsupport.la

# A mutant is the component with one faulty file linked in ahead of the sound one.
mutants = atomics-overtake batches-as-they-come key-outlives-detach local-cpu-atomics \
    put-before-grant unlock-without-flush unmaps-untold
component = ompi/mca/osc/newrma
built = $(abs_top_builddir)/$(component)

mutants/%/mca_osc_newrma.la: mutants/%.sed mutate $(built)/mca_osc_newrma.la
	$(AM_V_GEN)$(MKDIR_P) $(@D)
	$(AM_V_at)$(srcdir)/mutate $(top_srcdir)/$(component) $< >$(@D)/mutant.c
	$(AM_V_at)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(CC) -D_GNU_SOURCE -std=c11 \
	    -fvisibility=hidden -fno-strict-aliasing -iquote $(top_srcdir)/$(component) \
	    $(MCA_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -c $(@D)/mutant.c -o $(@D)/mutant.lo
	$(AM_V_at)$(LINK) $(module_ldflags) -Wl,-z,muldefs -Wl,-z,nodelete $(@D)/mutant.lo \
	    $(built)/component.lo $(built)/libnewrma_core.la
	$(AM_V_at)ln -sf $(built)/.libs/newrma_ucx.so $(@D)/.libs

check_DATA = $(mutants:%=mutants/%/mca_osc_newrma.la) mpi-tests

mpi-tests:
	$(MAKE) $(AM_MAKEFLAGS) -C ../mpi rma

TESTS = hostile.test
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/config/generated/tap-driver.sh

test_parts = $(check_LTLIBRARIES) $(check_PROGRAMS) $(check_DATA)

check-all: $(test_parts)
	$(srcdir)/hostile.test --all

check-soft-roce: $(test_parts)
	$(top_srcdir)/contrib/soft-roce/run $(srcdir)/soft-roce.test

.PHONY: mpi-tests check-all check-soft-roce

EXTRA_DIST = hostile.test soft-roce.test jobs.sh mutate $(mutants:%=mutants/%.sed)

clean-local:
	rm -rf $(mutants:%=mutants/%)

distclean-local:
	rm -rf soft-roce.cache
