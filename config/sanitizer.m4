dnl Adds the sanitizers of --enable-sanitizer to CFLAGS, and substitutes:
dnl   SANITIZER           their list, or nothing
dnl   SANITIZER_PRELOAD   the run-time library that an uninstrumented program must load first
AC_DEFUN([NEWRMA_ENABLE_SANITIZER], [
AC_ARG_ENABLE([sanitizer], [AS_HELP_STRING([--enable-sanitizer=LIST],
    [build with -fsanitize=LIST, such as "thread" @<:@address,undefined@:>@])])
AS_CASE([$enable_sanitizer],
    [no], [SANITIZER=], [yes], [SANITIZER=address,undefined], [SANITIZER=$enable_sanitizer])
AS_IF([test -n "$SANITIZER"], [
    CFLAGS="$CFLAGS -fsanitize=$SANITIZER -fno-sanitize-recover=all -fno-omit-frame-pointer"
    NEWRMA_REQUIRE([whether $CC has -fsanitize=$SANITIZER], [], [], [], [],
        [$CC cannot build with -fsanitize=$SANITIZER.
Use --enable-sanitizer=address,undefined or --enable-sanitizer=thread, with GCC.])
])
AS_CASE([$SANITIZER], [*address*], [SANITIZER_PRELOAD=$($CC -print-file-name=libasan.so)])
AC_SUBST([SANITIZER])
AC_SUBST([SANITIZER_PRELOAD])
])
