LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/config/generated/tap-driver.sh

TESTS = verify
EXTRA_DIST = verify checks credits.pml fence.pml gate.pml helper.pml lock.pml pscw.pml
