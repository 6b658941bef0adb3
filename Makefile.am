ACLOCAL_AMFLAGS = -I config/generated
SUBDIRS = ompi/mca/osc/newrma ompi/mca/mpool/newrma contrib test
EXTRA_DIST = autogen.sh
