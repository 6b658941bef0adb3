# Builds our own two programs. Debian's libraries go with Debian's Open MPI, hence its wrappers.
GA_CONFIG = /usr/lib/$(shell gcc -print-multiarch)/ga/openmpi/bin/ga-config

all: global-arrays coarrays

global-arrays: global-arrays.c
	mpicc.openmpi -std=c11 -O2 -Wall -Wextra -o $@ $< $(shell $(GA_CONFIG) --libs --flibs)

coarrays: coarrays.f90
	mpifort.openmpi -fcoarray=lib -O2 -Wall -o $@ $< -lcaf_openmpi
