/* Stands in for a header that Open MPI does not install. ompi/op/op.h needs this one macro. */
#ifndef NEWRMA_STAND_IN_FINT_2_INT_H
#define NEWRMA_STAND_IN_FINT_2_INT_H

#define OMPI_INT_2_FINT(value) ((MPI_Fint) (value))

#endif
