AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/test/support $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)
LDADD = ../support/libsupport.la

check_PROGRAMS = rma
rma_SOURCES = main.c transfers.c
