AUTOMAKE_OPTIONS = -Wno-override
SUBDIRS = support unit hostile model mpi cost stress

results = find . -name '*.trs'

# Runs every folder even after a failure, and ends with the total of them all. Automake keeps its
# own recursion as a prerequisite, so that is given no folders.
check: override SUBDIRS =
check:
	@$(results) -delete
	@status=0; $(MAKE) $(AM_MAKEFLAGS) --keep-going check-recursive || status=1; \
	$(results) -exec cat {} + | $(AWK) -f $(srcdir)/support/total.awk; exit $$status
