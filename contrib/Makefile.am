SUBDIRS = bench example

noinst_SCRIPTS = uninstalled
dist_noinst_SCRIPTS = debian-source
