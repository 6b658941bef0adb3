# route/notice.c: an origin keeps a key that its owner revokes.
s/newrma_keys_drop(/(void) (/
