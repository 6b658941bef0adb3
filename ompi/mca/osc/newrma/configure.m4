dnl Used only inside an Open MPI source tree (docs/in-tree.md). It substitutes what this project's
dnl own configure does, so that one Makefile.am serves both builds.

dnl The component loads its UCX part from beside its own file, so it is never built into libmpi.
dnl From 5.0 on, Open MPI takes the mode from the variable that the answer names.
AC_DEFUN([MCA_ompi_osc_newrma_COMPILE_MODE], [$4=dso dso=dso])

dnl MCA_ompi_osc_newrma_CONFIG(IF-IT-CAN-BE-BUILT, IF-NOT)
AC_DEFUN([MCA_ompi_osc_newrma_CONFIG], [
AC_CONFIG_FILES([ompi/mca/osc/newrma/Makefile])
OPAL_VAR_SCOPE_PUSH([osc_newrma_lacks osc_newrma_saved_CPPFLAGS])

OMPI_CHECK_UCX([osc_newrma], [osc_newrma_lacks=], [osc_newrma_lacks=UCX])
osc_newrma_saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$osc_newrma_CPPFLAGS $CPPFLAGS"
AC_PREPROC_IFELSE([AC_LANG_SOURCE([[
#include <ucp/api/ucp.h>
#if UCP_API_VERSION < UCP_VERSION(1, 13)
#error this UCX is too old
#endif
]])], [], [osc_newrma_lacks="UCX 1.13 or later"])
CPPFLAGS=$osc_newrma_saved_CPPFLAGS
AS_IF([test "$OPAL_ENABLE_DLOPEN_SUPPORT" = 0], [osc_newrma_lacks="dlopen support"])
AS_CASE([$host_os], [linux*], [], [osc_newrma_lacks=Linux])

AC_MSG_CHECKING([whether osc/newrma has what it needs])
AS_IF([test -z "$osc_newrma_lacks"],
    [AC_MSG_RESULT([yes])
     $1],
    [AC_MSG_RESULT([no, it needs $osc_newrma_lacks])
     $2])

AC_SUBST([UCX_CPPFLAGS], ["$osc_newrma_CPPFLAGS"])
AC_SUBST([UCX_LIBS], ["$osc_newrma_LDFLAGS $osc_newrma_LIBS"])
AC_SUBST([componentdir], ['$(pkglibdir)'])
dnl From 6.0 on, libmpi is only a front end.
AS_IF([test "$OMPI_MAJOR_VERSION" -ge 6],
    [MCA_LIBS='$(top_builddir)/ompi/libopen_mpi.la'],
    [MCA_LIBS='$(top_builddir)/ompi/lib$(OMPI_LIBMPI_NAME).la'])
AC_SUBST([MCA_LIBS])
OPAL_VAR_SCOPE_POP
])
