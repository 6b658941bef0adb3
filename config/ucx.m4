dnl Finds UCX and substitutes UCX_CPPFLAGS and UCX_LIBS.
AC_DEFUN([NEWRMA_FIND_UCX], [
AC_SUBST([UCX_CPPFLAGS], [])
AC_SUBST([UCX_LIBS], ["-lucp -lucs -lucm"])
])
