# window/process.c: UCX's registration cache does not hear of released memory.
s/hooked_ucx->forget(/(void) (/
