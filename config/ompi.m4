dnl Finds Open MPI and substitutes:
dnl   MPIRUN, MPI_CPPFLAGS, MPI_LIBS   for plain MPI programs
dnl   MCA_CPPFLAGS, MCA_LIBS           for the components
dnl   componentdir                     where the components are installed
AC_DEFUN([NEWRMA_FIND_OMPI], [
AC_ARG_WITH([ompi], AS_HELP_STRING([--with-ompi=DIR], [Open MPI's prefix @<:@from PATH@:>@]),
    [ompi_path=$withval/bin], [ompi_path=$PATH])
AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc], [], [$ompi_path])
AC_PATH_PROGS([MPIRUN], [mpirun.openmpi mpirun], [], [$ompi_path])
AC_PATH_PROG([OMPI_INFO], [ompi_info], [], [$ompi_path])

MPI_CPPFLAGS=
for dir in $($MPICC --showme:incdirs); do
    MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem $dir"
done
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS], ["$($MPICC --showme:link)"])
AC_SUBST([MCA_CPPFLAGS],
    ["$MPI_CPPFLAGS -idirafter \$(top_srcdir)/ompi/mca/osc/newrma/compat/stand-ins"])
AC_SUBST([MCA_LIBS], ["$MPI_LIBS -lopen-pal"])
AC_SUBST([componentdir], ["$($OMPI_INFO --path pkglibdir --parsable | cut -d: -f3-)"])
AC_SUBST([STOCK_COMPONENT_DIR], ["$componentdir"])
])
