/* The progress thread, which drives the engine while the application does not. */
#ifndef NEWRMA_LINK_HELPER_H
#define NEWRMA_LINK_HELPER_H

#include "base/compiler.h"

/* Does nothing if it runs already. Returns 0 or an error number. Needs the engine lock. */
int newrma_helper_start(void);

/* Needs the engine lock. */
bool newrma_helper_is_running(void);

/* Returns once it has ended. Call it without the engine lock. */
void newrma_helper_stop(void);

#endif
