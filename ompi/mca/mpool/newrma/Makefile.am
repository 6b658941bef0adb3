AM_CPPFLAGS = -iquote $(srcdir)/../../osc/newrma $(MCA_CPPFLAGS)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(WARNING_CFLAGS)

component_LTLIBRARIES = mca_mpool_newrma.la
mca_mpool_newrma_la_SOURCES = mpool.c
mca_mpool_newrma_la_LIBADD = $(MCA_LIBS)
mca_mpool_newrma_la_LDFLAGS = -module -avoid-version -Wl,-z,now
