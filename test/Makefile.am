SUBDIRS = support unit hostile model mpi stress
