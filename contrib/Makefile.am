SUBDIRS = bench example

noinst_SCRIPTS = uninstalled
dist_noinst_SCRIPTS = debian-source hosts in-debian install-packages setup mpich-suite/run \
    soft-roce/init soft-roce/run soft-roce/with-device
EXTRA_DIST = $(addprefix mpich-suite/,datatypes.awk exceptions programs.mk testlist.awk)

# What mpich-suite/run fetched and built.
distclean-local:
	rm -rf mpich-suite/work
