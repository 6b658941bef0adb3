# Builds MPICH's test programs, unedited and without MPICH's own configure, which probes for
# much that the RMA tests never use.
# usage: make -f programs.mk MPICC=... SUITE=<MPICH's test/mpi> rma/NAME...

FEATURES = STDLIB_H STRING_H UNISTD_H STDARG_H LONG_DOUBLE MPI_WIN_CREATE PTHREAD_BARRIER_INIT
# DTPools calls datatype functions that MPI-3 removed and Open MPI still has.
CPPFLAGS = -Iinclude -I$(SUITE)/include -I$(SUITE)/dtpools/include $(FEATURES:%=-DHAVE_%) \
    -DTHREAD_PACKAGE_NAME=THREAD_PACKAGE_POSIX -DOMPI_OMIT_MPI1_COMPAT_DECLS=0
CFLAGS = -O1 -g -w -pthread

CONFIG_HEADERS = include/mpitestconf.h dtpoolsconf.h
SUPPORT = util/mtest.o util/mtest_common.o util/mtest_thread.o \
    $(patsubst $(SUITE)/%.c,%.o,$(wildcard $(SUITE)/dtpools/src/*.c))

$(CONFIG_HEADERS):
	mkdir -p $(@D)
	touch $@

$(SUPPORT): %.o: $(SUITE)/%.c | $(CONFIG_HEADERS)
	mkdir -p $(@D)
	$(MPICC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# Several programs share a source. Automake's lines that say so are valid here too.
include variants.mk
variants.mk:
	grep -E '^\w+_(SOURCES|CPPFLAGS) *=' $(SUITE)/rma/Makefile.am >$@

sources = $(addprefix $(SUITE)/$(@D)/,$(filter %.c,$(or $($(@F)_SOURCES),$(@F).c)))

$(MAKECMDGOALS): $(SUPPORT)
	mkdir -p $(@D)
	$(MPICC) $(CPPFLAGS) $($(@F)_CPPFLAGS) $(CFLAGS) -o $@ $(sources) $(SUPPORT) -lm
