AM_CPPFLAGS = -D_GNU_SOURCE -iquote $(top_srcdir)/ompi/mca/osc/newrma $(MCA_CPPFLAGS)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARNING_CFLAGS)

# It links no library of Open MPI: in Open MPI's tree it is built before libmpi.
component_LTLIBRARIES = mca_mpool_newrma.la
mca_mpool_newrma_la_SOURCES = mpool.c
mca_mpool_newrma_la_LIBADD = -ldl
mca_mpool_newrma_la_LDFLAGS = -module -avoid-version -Wl,-z,now

EXTRA_DIST = configure.m4
