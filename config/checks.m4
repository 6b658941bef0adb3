dnl NEWRMA_ARG_DIRECTORY(NAME, HELP)
dnl Declares --with-NAME=DIR, and leaves an absolute path, or nothing, in $with_NAME.
AC_DEFUN([NEWRMA_ARG_DIRECTORY], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1=DIR], [$2])], [
    AS_CASE([$withval],
        [yes | no], [AC_MSG_ERROR([--with-$1 takes a directory, as in --with-$1=DIR])],
        [*@<:@@<:@:space:@:>@@:>@*],
            [AC_MSG_ERROR([--with-$1: make cannot handle the space in "$withval"])],
        ['' | /* | '$'*], [],
        dnl The shell leaves a tilde after "=" alone.
        ['~/'*], [withval=$HOME/${withval@%:@??}],
        [withval=$PWD/$withval])
    AS_TR_SH([with_$1])=$withval
])
])

dnl NEWRMA_REQUIRE(WHAT, CPPFLAGS, LIBS, INCLUDES, BODY, ADVICE)
dnl Stops configure with the compiler's complaint and ADVICE unless the program links.
AC_DEFUN([NEWRMA_REQUIRE], [
AC_MSG_CHECKING([$1])
saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $2" LIBS="$3 $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[$4]], [[$5]])], [AC_MSG_RESULT([yes])], [
    AC_MSG_RESULT([no])
    grep -E 'error|cannot find|undefined' conftest.err | sed 3q >&2
    AC_MSG_ERROR([$6])
])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
])
