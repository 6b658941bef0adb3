AC_INIT([osc-newrma], [0.1.0])
AC_CONFIG_SRCDIR([ompi/mca/osc/newrma/Makefile.am])
AC_CONFIG_AUX_DIR([config/generated])
AC_CONFIG_MACRO_DIRS([config/generated])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

m4_include([config/checks.m4])
m4_include([config/ompi.m4])
m4_include([config/ucx.m4])
m4_include([config/sanitizer.m4])
NEWRMA_FIND_OMPI
NEWRMA_FIND_UCX
NEWRMA_ENABLE_SANITIZER

dnl Only tests need these, and are skipped otherwise.
AC_CHECK_PROG([CLANG], [clang], [clang])
AM_CONDITIONAL([HAVE_FUZZER], [test -n "$CLANG"])
AC_CHECK_HEADER([valgrind/callgrind.h])
AM_CONDITIONAL([HAVE_CALLGRIND], [test "$ac_cv_header_valgrind_callgrind_h" = yes])

dnl A new compiler's warnings stop developers, never users of a tarball.
AC_SUBST([WARNING_CFLAGS], ["-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes"])
dnl ThreadSanitizer ignores fences, which here order memory only for other processes and Open MPI.
AS_CASE([$SANITIZER], [*thread*], [WARNING_CFLAGS="$WARNING_CFLAGS -Wno-tsan"])
AS_IF([test -e "$srcdir/.git"], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])

AC_CONFIG_FILES([
    Makefile
    ompi/mca/osc/newrma/Makefile
    ompi/mca/mpool/newrma/Makefile
    contrib/Makefile
    contrib/bench/Makefile
    contrib/example/Makefile
    contrib/regress/Makefile
    test/Makefile
    test/support/Makefile
    test/unit/Makefile
    test/hostile/Makefile
    test/mpi/Makefile
    test/cost/Makefile
    test/stress/Makefile
    test/model/Makefile
])
AC_CONFIG_FILES([contrib/uninstalled], [chmod +x contrib/uninstalled])
AC_CONFIG_FILES([test/support/launch], [chmod +x test/support/launch])
AC_OUTPUT

AC_MSG_NOTICE([osc/newrma $PACKAGE_VERSION for Open MPI $ompi_version; "make install" puts it in $componentdir])
