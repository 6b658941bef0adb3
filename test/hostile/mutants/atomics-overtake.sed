# route/atomics.c: an atomic does not wait for the different ones before it.
s/0 != native->posted && action != native->posted/& \&\& false/
