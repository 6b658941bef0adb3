# route/route.c: origins on the target's node update its words with their CPU.
s/newrma_atomics_apply(/!newrma_peer_is_local(peer) \&\& &/
