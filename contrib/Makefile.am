SUBDIRS = bench example regress

noinst_SCRIPTS = uninstalled
dist_noinst_SCRIPTS = applications/run \
    debian-source hosts in-debian in-tree install-packages setup try-foreign mpich-suite/run \
    soft-roce/init soft-roce/run soft-roce/with-device
EXTRA_DIST = runner.bash \
    $(addprefix applications/,coarrays.f90 energies.awk global-arrays.c operations.awk \
        programs.mk water.nw window_tests.py) \
    $(addprefix mpich-suite/,datatypes.awk exceptions programs.mk testlist.awk)

# What the runners fetched and built.
distclean-local:
	rm -rf applications/work mpich-suite/work
