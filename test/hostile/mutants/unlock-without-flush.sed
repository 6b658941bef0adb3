# route/route.c: an unlock does not wait for the native puts of its epoch.
/^static void signal_after_transfers/,/^}/s/NULL != peer->native/& \&\& NEWRMA_SIGNAL_UNLOCK != signal/
