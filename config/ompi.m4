dnl Finds Open MPI and substitutes:
dnl   MPICC, MPIRUN, OMPI_INFO         its programs
dnl   OMPI_VERSION                     its release
dnl   MPI_CPPFLAGS, MPI_LIBS           for plain MPI programs
dnl   MCA_CPPFLAGS, MCA_LIBS           for the components
dnl   componentdir                     where the components are installed
dnl   STOCK_COMPONENT_DIR              where Open MPI keeps its own
AC_DEFUN([NEWRMA_FIND_OMPI], [
NEWRMA_FIND_OMPI_PROGRAMS
NEWRMA_FIND_MPI_LIBRARY
NEWRMA_FIND_MCA_INTERFACE

AC_SUBST([STOCK_COMPONENT_DIR],
    ["$("$OMPI_INFO" --path pkglibdir --parsable | sed -n 's/^path:pkglibdir://p')"])
NEWRMA_ARG_DIRECTORY([component-dir], [where to install the components @<:@beside Open MPI's own;
    for one user, ~/.openmpi/components@:>@])
AC_SUBST([componentdir], ["${with_component_dir:-$STOCK_COMPONENT_DIR}"])
])

AC_DEFUN([NEWRMA_FIND_OMPI_PROGRAMS], [
NEWRMA_ARG_DIRECTORY([ompi], [Open MPI's installation prefix @<:@the one on PATH@:>@])
AS_IF([test -n "$with_ompi"], [ompi_path=$with_ompi/bin], [ompi_path=$PATH])
AC_PATH_PROG([OMPI_INFO], [ompi_info], [], [$ompi_path])
AS_IF([test -z "$OMPI_INFO"], [AC_MSG_ERROR([Open MPI was not found: no ompi_info in $ompi_path.
Install it (on Debian: apt-get install libopenmpi-dev), or give its prefix with --with-ompi=DIR.])])

dnl All three come from one installation. Debian's plain names may lead to another MPI.
ompi_path=$(dirname "$OMPI_INFO")
AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc], [], [$ompi_path])
AC_PATH_PROGS([MPIRUN], [mpirun.openmpi mpirun], [], [$ompi_path])
AS_IF([test -z "$MPICC" || test -z "$MPIRUN"],
    [AC_MSG_ERROR([$ompi_path has ompi_info, but lacks mpicc or mpirun.
Install all of Open MPI (on Debian: apt-get install libopenmpi-dev).])])

AC_MSG_CHECKING([the version of Open MPI])
ompi_version=$("$OMPI_INFO" --version | sed -n 's/^Open MPI v//p')
AC_MSG_RESULT([$ompi_version])
AC_SUBST([OMPI_VERSION], [$ompi_version])
AS_VERSION_COMPARE([$ompi_version], [4.1],
    [AC_MSG_ERROR([Open MPI 4.1 or later is needed, and $OMPI_INFO reports "$ompi_version".
Give the prefix of a newer one with --with-ompi=DIR.])])
])

AC_DEFUN([NEWRMA_FIND_MPI_LIBRARY], [
MPI_CPPFLAGS=
for dir in $("$MPICC" --showme:incdirs); do
    MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem $dir"
done
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS], ["$("$MPICC" --showme:link)"])
NEWRMA_REQUIRE([for mpi.h and libmpi], [$MPI_CPPFLAGS], [$MPI_LIBS],
    [#include <mpi.h>], [return MPI_Finalize();],
    [an MPI program does not build with the flags of $MPICC.
Install Open MPI's development files (on Debian: apt-get install libopenmpi-dev).])
])

AC_DEFUN([NEWRMA_FIND_MCA_INTERFACE], [
dnl Even an Open MPI that installs its internal headers leaves out a few. Those come last on the
dnl include path, from its source tree or from our stand-ins, so that installed ones win.
NEWRMA_ARG_DIRECTORY([ompi-source], [take the internal headers that Open MPI did not install from
    its source tree @<:@use stand-ins@:>@])
AS_IF([test -n "$with_ompi_source"], [
    NEWRMA_CHECK_OMPI_SOURCE
    missing_headers=
    for dir in . opal/include ompi/include orte/include; do
        missing_headers="$missing_headers -idirafter $with_ompi_source/$dir"
    done
], [
    missing_headers="-idirafter $(cd "$srcdir" && pwd)/ompi/mca/osc/newrma/compat/stand-ins"
])

dnl From 5.0 on they include PMIx's, and mpicc does not say where those are. They must be those of
dnl the PMIx that Open MPI links, so look beside that library.
pmix_library=$(ldd "$OMPI_INFO" | sed -n 's/.*libpmix.* => \(.*\) (.*/\1/p')
AS_IF([test -n "$pmix_library"], [
    pmix_prefix=$(dirname "$(dirname "$(realpath "$pmix_library")")")
    missing_headers="-idirafter $pmix_prefix/include $missing_headers"
])

AC_SUBST([MCA_CPPFLAGS], ["$MPI_CPPFLAGS $missing_headers"])
dnl A plugin must not name libopen-pal, whose soname changes with each release series: in another
dnl Open MPI it would fail to load, or bring a second one, before it could decline. Naming the file
dnl keeps Libtool from adding it. From 6.0 on, libmpi is only a front end.
AS_IF([test "${ompi_version%%.*}" -ge 6], [back_end=libopen_mpi.so], [back_end=libmpi.so])
AC_SUBST([MCA_LIBS], ["$(echo "$MPI_LIBS" | sed -E "s/-l(open_)?mpi\b/-l:$back_end/g")"])
NEWRMA_REQUIRE([for Open MPI's internal headers], [$MCA_CPPFLAGS], [$MCA_LIBS], [
#include "ompi_config.h"
#include "ompi/mca/osc/osc.h"
], [], [this Open MPI did not install its internal headers (ompi/mca/osc/osc.h).
Configure Open MPI with --with-devel-headers, or give the tree in which it was built
with --with-ompi-source=DIR.])
NEWRMA_REQUIRE([whether Open MPI's internal headers are complete], [$MCA_CPPFLAGS],
    [$MCA_LIBS -lopen-pal], [
#include "ompi_config.h"
#include "ompi/communicator/communicator.h"
#include "ompi/op/op.h"
#include "ompi/request/request.h"
#include "ompi/win/win.h"
#include "opal/runtime/opal_progress.h"
], [opal_progress();], [Open MPI's internal headers need a file that is missing.
If it belongs to libevent, hwloc or PMIx, install that (on Debian: apt-get install libevent-dev
libhwloc-dev libpmix-dev) or add its directory to CPPFLAGS. If it is Open MPI's own,
give the source tree of Open MPI $ompi_version with --with-ompi-source=DIR.])
])

dnl Headers of another release would compile, and lay out Open MPI's structures wrongly.
AC_DEFUN([NEWRMA_CHECK_OMPI_SOURCE], [
AS_IF([test ! -f "$with_ompi_source/ompi/mca/osc/osc.h" || test ! -f "$with_ompi_source/VERSION"],
    [AC_MSG_ERROR([$with_ompi_source is not the top of an Open MPI source tree.
Unpack Open MPI $ompi_version (on Debian: apt-get source openmpi), or leave out --with-ompi-source.])])
source_version=$(sed -n -E 's/^(major|minor|release)=//p' "$with_ompi_source/VERSION" | paste -s -d .)
AS_CASE([$ompi_version], ["$source_version" | "$source_version"@<:@!0-9@:>@*], [],
    [AC_MSG_ERROR([$with_ompi_source holds Open MPI $source_version, but $OMPI_INFO is $ompi_version.
Give --with-ompi and --with-ompi-source the same release.])])
])
