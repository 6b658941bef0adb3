# A folder includes only folders that are listed after it.
core_sources = \
    component.h module.c module.h parameters.c parameters.h statistics.c statistics.h \
    rma/calls.c rma/calls.h rma/element.c rma/element.h rma/flatten.c rma/flatten.h \
    rma/issue.c rma/issue.h \
    sync/epoch.c sync/epoch.h sync/fence.c sync/flush.c sync/passive.c sync/pscw.c sync/sync.h \
    route/atomics.c route/atomics.h route/batch.c route/batch.h route/channel.h \
    route/keys.c route/keys.h route/mapped.c route/mapped.h route/native.c route/native.h \
    route/notice.c route/notice.h \
    route/operation.h route/pending.h route/receive.c route/receive.h route/record.h \
    route/route.c route/route.h route/serve.c route/serve.h route/stream.c route/stream.h \
    window/connect.c window/control.h window/create.c window/create.h window/founding.h \
    window/hints.c window/hints.h window/process.c window/process.h \
    window/progress.c window/progress.h window/provide.c window/regions.c window/regions.h \
    window/request.c window/request.h window/settings.h window/thread.c window/thread.h \
    window/window.c window/window.h \
    link/endpoint.c link/endpoint.h link/engine.c link/engine.h link/helper.c link/helper.h \
    link/inbox.c link/inbox.h link/message.c link/message.h link/ucx.h \
    exec/action.h exec/copy.c exec/copy.h exec/cursor.c exec/cursor.h exec/execute.c exec/execute.h \
    exec/gate.c exec/gate.h exec/index.h exec/kernels.c exec/layout.c exec/layout.h \
    exec/lock.c exec/lock.h exec/span.c exec/span.h exec/word.h \
    memory/arena.c memory/arena.h memory/heap.c memory/heap.h \
    compat/ompi.c compat/ompi.h compat/release.h compat/report.c compat/report.h \
    base/compiler.h base/spin.h base/system.c base/system.h

AM_CPPFLAGS = -D_GNU_SOURCE -iquote $(srcdir) $(MCA_CPPFLAGS)
# Window memory has whatever type the next operation says it has.
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -fno-plt -ftree-vectorize -fno-strict-aliasing \
    $(WARNING_CFLAGS)
# Fork and thread-exit handlers, and MPI_Alloc_mem memory, outlive Open MPI's dlclose.
plugin_ldflags = -module -avoid-version -Wl,-z,now -Wl,-z,nodelete

# The unit tests link this too.
noinst_LTLIBRARIES = libnewrma_core.la
libnewrma_core_la_SOURCES = $(core_sources)
libnewrma_core_la_LIBADD = $(MCA_LIBS) -ldl

component_LTLIBRARIES = mca_osc_newrma.la newrma_ucx.la

mca_osc_newrma_la_SOURCES = component.c
mca_osc_newrma_la_LIBADD = libnewrma_core.la
mca_osc_newrma_la_LDFLAGS = $(plugin_ldflags)

newrma_ucx_la_SOURCES = link/ucx.c
newrma_ucx_la_CPPFLAGS = $(AM_CPPFLAGS) $(UCX_CPPFLAGS)
newrma_ucx_la_LIBADD = $(UCX_LIBS)
newrma_ucx_la_LDFLAGS = $(plugin_ldflags)

EXTRA_DIST = compat/stand-ins configure.m4
