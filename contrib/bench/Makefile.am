harness = \
    measure/calls.c measure/case.c measure/case.h measure/contents.c measure/epochs.c \
    measure/job.c measure/job.h measure/layout.c measure/layout.h measure/main.c \
    measure/timer.c measure/timer.h measure/transfer.c measure/transfer.h \
    measure/window.c measure/window.h measure/workload.h
workloads = \
    measure/creation.c measure/halo.c measure/hash_table.c measure/random_access.c \
    measure/tasks.c measure/workloads.c
driver = \
    newrma_bench/__init__.py newrma_bench/analysis.py newrma_bench/cases.py newrma_bench/cli.py \
    newrma_bench/installations.py newrma_bench/jobs.py newrma_bench/launchers.py \
    newrma_bench/machine.py newrma_bench/options.py newrma_bench/peers.py \
    newrma_bench/placements.py newrma_bench/plan.py newrma_bench/plots.py \
    newrma_bench/progress.py newrma_bench/regression.py newrma_bench/report.py \
    newrma_bench/results.py newrma_bench/runner.py newrma_bench/site.py newrma_bench/summary.py \
    newrma_bench/tables.py

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/measure $(MCA_CPPFLAGS) $(UCX_CPPFLAGS)
AM_CFLAGS = $(WARNING_CFLAGS) -pthread
LDADD = $(MPI_LIBS)

# For runs by hand. The driver builds its own from the installed sources, for each MPI library.
noinst_PROGRAMS = newrma-measure
newrma_measure_SOURCES = $(harness) $(workloads)

pkglibexec_PROGRAMS = newrma-floors
newrma_floors_SOURCES = $(harness) \
    floors/binding.c floors/floors.h floors/machine.c floors/ucx.c floors/workloads.c
newrma_floors_LDADD = $(LDADD) $(UCX_LIBS)

benchdir = $(pkgdatadir)/bench
nobase_dist_bench_DATA = $(harness) $(workloads) $(driver)
pkglibexec_SCRIPTS = $(top_srcdir)/contrib/hosts

# One launcher works in the build tree; the other is installed.
noinst_SCRIPTS = newrma-bench
bin_SCRIPTS = installed/newrma-bench
fill_in = sed -e 's|@version[@]|$(VERSION)|' -e 's|@mpicc[@]|$(MPICC)|' -e 's|@mpirun[@]|$(MPIRUN)|'

newrma-bench: newrma-bench.in Makefile
	$(AM_V_GEN)$(fill_in) -e 's|@data[@]|$(abs_srcdir)|' \
	    -e 's|@floors[@]|$(abs_builddir)/newrma-floors|' \
	    -e 's|@hosts[@]|$(abs_top_srcdir)/contrib/hosts|' \
	    -e 's|@uninstalled[@]|$(abs_top_builddir)/contrib/uninstalled|' $< >$@ && chmod +x $@

installed/newrma-bench: newrma-bench.in Makefile
	$(AM_V_GEN)$(MKDIR_P) installed && $(fill_in) -e 's|@data[@]|$(benchdir)|' \
	    -e 's|@floors[@]|$(pkglibexecdir)/newrma-floors|' -e 's|@hosts[@]|$(pkglibexecdir)/hosts|' \
	    -e 's|@uninstalled[@]||' $< >$@ && chmod +x $@

dist_man_MANS = newrma-bench.1

check_PROGRAMS = faulty-measure
faulty_measure_SOURCES = $(newrma_measure_SOURCES) tests/faults.c

test_scripts = tests/test_analysis.py tests/test_inputs.py tests/test_jobs.py tests/test_programs.py
TESTS = $(test_scripts)
TEST_EXTENSIONS = .py
AM_TESTS_ENVIRONMENT = export PYTHONPATH=$(srcdir) MPIRUN=$(MPIRUN);
# unittest takes a module's name, where Automake gives a path.
PY_LOG_COMPILER = sh -c '/usr/bin/python3 -B -m unittest -v "tests.$$(basename "$$0" .py)"'

CLEANFILES = $(noinst_SCRIPTS) $(bin_SCRIPTS)
EXTRA_DIST = newrma-bench.in $(test_scripts) tests/__init__.py tests/samples.py tests/version-1.json
