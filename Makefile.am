ACLOCAL_AMFLAGS = -I config/generated
# test comes last, and make keeps quiet about directories, so that "make check" ends with its totals.
SUBDIRS = ompi/mca/osc/newrma ompi/mca/mpool/newrma contrib . test
AM_MAKEFLAGS = --no-print-directory
EXTRA_DIST = autogen.sh CHANGELOG.md LICENSE README.md docs ompi/mca/osc/newrma/compat/stand-ins \
    $(addprefix debian/,changelog control copyright docs rules source/format)

dist_man_MANS = docs/osc-newrma.7

# distcheck must install below its own prefix, not into Open MPI.
AM_DISTCHECK_CONFIGURE_FLAGS = --with-component-dir='$${libdir}/openmpi'
