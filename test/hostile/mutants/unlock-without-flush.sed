# route/route.c: an unlock does not wait for the native puts of its epoch.
s/NULL != peer->native && NEWRMA_SIGNAL_POST != signal/& \&\& NEWRMA_SIGNAL_UNLOCK != signal/
