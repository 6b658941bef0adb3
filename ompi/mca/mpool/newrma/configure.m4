dnl Used only inside an Open MPI source tree, where this directory is opal/mca/mpool/newrma
dnl (docs/in-tree.md). osc/newrma's configure.m4 substitutes the variables of Makefile.am.

dnl A plugin, like osc/newrma, whose configure.m4 explains the second assignment.
AC_DEFUN([MCA_opal_mpool_newrma_COMPILE_MODE], [$4=dso dso=dso])

dnl MCA_opal_mpool_newrma_CONFIG(IF-IT-CAN-BE-BUILT, IF-NOT)
dnl OPAL is configured first, so it is not yet known whether osc/newrma will be built.
dnl Without it the pool never bids.
AC_DEFUN([MCA_opal_mpool_newrma_CONFIG], [
AC_CONFIG_FILES([opal/mca/mpool/newrma/Makefile])
AS_IF([test "$OPAL_ENABLE_DLOPEN_SUPPORT" = 1 && test -d "$srcdir/ompi/mca/osc/newrma"], [$1], [$2])
])
