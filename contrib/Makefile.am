SUBDIRS = bench example
