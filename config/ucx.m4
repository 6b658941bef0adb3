dnl Finds UCX and substitutes UCX_CPPFLAGS and UCX_LIBS.
AC_DEFUN([NEWRMA_FIND_UCX], [
NEWRMA_ARG_DIRECTORY([ucx], [UCX's installation prefix @<:@the compiler's search path@:>@])
AC_SUBST([UCX_CPPFLAGS], [])
AC_SUBST([UCX_LIBS], ["-lucp -lucs -lucm"])
AS_IF([test -n "$with_ucx"], [
    dnl Otherwise a mistyped prefix would quietly give the system's UCX.
    AS_IF([test ! -f "$with_ucx/include/ucp/api/ucp.h"],
        [AC_MSG_ERROR([$with_ucx is not a UCX installation: it has no include/ucp/api/ucp.h.])])
    AS_IF([test "$with_ucx" -ef /usr], [], [
        UCX_CPPFLAGS="-isystem $with_ucx/include"
        for dir in "$with_ucx/lib" "$with_ucx/lib64"; do
            AS_IF([test -e "$dir/libucp.so"], [UCX_LIBS="-L$dir -Wl,-rpath,$dir $UCX_LIBS"])
        done
    ])
])
NEWRMA_REQUIRE([for UCX 1.13 or later], [$UCX_CPPFLAGS], [$UCX_LIBS], [
#include <ucp/api/ucp.h>
#if UCP_API_VERSION < UCP_VERSION(1, 13)
#error this UCX is too old
#endif
], [return !ucp_get_version_string();], [UCX 1.13 or later was not found.
Install it (on Debian: apt-get install libucx-dev), or give its prefix with --with-ucx=DIR.])
])
