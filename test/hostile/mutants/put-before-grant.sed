# route/native.c: a native access asks for its lock, but does not wait for it.
s/!newrma_stream_seek_grant(peer)/& \&\& false/
