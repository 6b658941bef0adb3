AM_CPPFLAGS = -D_GNU_SOURCE $(MPI_CPPFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNING_CFLAGS)

noinst_LTLIBRARIES = libsupport.la
libsupport_la_SOURCES = support.h \
    board.c board.h \
    cases.c cases.h \
    check.c check.h \
    elements.c elements.h \
    epoch.c epoch.h \
    exercise.c exercise.h \
    guard.c guard.h \
    job.c job.h \
    operation.c operation.h \
    process.c process.h \
    routes.c routes.h \
    variables.c variables.h \
    variant.h \
    window.c window.h \
    words.c words.h
libsupport_la_LIBADD = $(MPI_LIBS)

noinst_SCRIPTS = launch
EXTRA_DIST = total.awk
