AM_CPPFLAGS = $(MPI_CPPFLAGS)
AM_CFLAGS = $(WARNING_CFLAGS)
LDADD = $(MPI_LIBS)

noinst_PROGRAMS = histogram
dist_noinst_SCRIPTS = compare

.PHONY: example
example: histogram
	$(AM_V_at)../uninstalled $(srcdir)/compare ./histogram '$(MPIRUN)' '$(OMPI_INFO)'
