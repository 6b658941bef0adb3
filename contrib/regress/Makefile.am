regressdir = $(pkgdatadir)/regress
nobase_dist_regress_DATA = \
    newrma_regress/__init__.py newrma_regress/build.py newrma_regress/checks.py \
    newrma_regress/cli.py newrma_regress/commands.py newrma_regress/open_mpi.py \
    newrma_regress/options.py newrma_regress/report.py newrma_regress/speed.py \
    newrma_regress/suite.py newrma_regress/tap.py
dist_regress_DATA = workflow.yml
dist_man_MANS = newrma-regress.1

# One launcher builds from this source tree; the other, from an installed archive of it.
noinst_SCRIPTS = newrma-regress
bin_SCRIPTS = installed/newrma-regress
archive = $(regressdir)/source.tar.gz
fill_in = sed -e 's|@version[@]|$(VERSION)|' -e 's|@regress[@]|$(1)|' -e 's|@bench[@]|$(2)|' \
    -e 's|@source[@]|$(3)|' $< >$@ && chmod +x $@

newrma-regress: newrma-regress.in Makefile
	$(AM_V_GEN)$(call fill_in,$(abs_srcdir),$(abs_srcdir)/../bench,$(abs_top_srcdir))

installed/newrma-regress: newrma-regress.in Makefile
	$(AM_V_GEN)$(MKDIR_P) installed && $(call fill_in,$(regressdir),$(pkgdatadir)/bench,$(archive))

# Not through "make dist", whose tarball would stay in the build tree and belong to root.
install-data-local:
	$(MAKE) -s -C $(top_builddir) distdir distdir=$(subdir)/source top_distdir=$(subdir)/source
	$(MKDIR_P) '$(DESTDIR)$(regressdir)'
	tar -czf '$(DESTDIR)$(archive)' --owner=0 --group=0 --sort=name source
	chmod 644 '$(DESTDIR)$(archive)'
	rm -rf source

uninstall-local:
	rm -f '$(DESTDIR)$(archive)'

TESTS = tests/test_regress.py
TEST_EXTENSIONS = .py
AM_TESTS_ENVIRONMENT = export PYTHONPATH=$(srcdir)/../bench:$(srcdir);
PY_LOG_COMPILER = /usr/bin/python3 -B

# It builds afresh and it times, so "make check" leaves it out.
.PHONY: check-planted
check-planted: newrma-regress
	$(srcdir)/tests/planted $(abspath $(dir $(OMPI_INFO))..) $(MPICC)

clean-local:
	rm -rf planted

CLEANFILES = $(noinst_SCRIPTS) $(bin_SCRIPTS)
EXTRA_DIST = newrma-regress.in tests/test_regress.py tests/plant.c tests/planted
