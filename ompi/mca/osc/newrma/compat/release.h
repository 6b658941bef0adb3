/* Open MPI loads a plugin of any release. Both components therefore ask before they do anything.
 * This is a header because they have no library in common, and it binds no symbol of Open MPI. */
#ifndef NEWRMA_COMPAT_RELEASE_H
#define NEWRMA_COMPAT_RELEASE_H

#include "ompi_config.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define NEWRMA_DECLINING "declining to run, as %s; rebuild it against this Open MPI"

/* NULL, or how the running Open MPI's release series differs from the one this was built for. */
static inline const char *newrma_release_mismatch(void)
{
    static const char name[] = "Open MPI v";
    static char mismatch[256];
    /* Its name is the one thing about a foreign library that is safe to ask for. */
    char running[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int (*get_version)(char *, int *) = NULL;
    *(void **) &get_version = dlsym(RTLD_DEFAULT, "PMPI_Get_library_version");
    if (NULL != get_version) {
        get_version(running, &(int){0});
    }
    char series[32];
    int length = snprintf(series, sizeof series, "%d.%d.", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION);
    const char *found = strstr(running, name);
    const char *version = NULL == found ? series : found + strlen(name);
    if (0 == strncmp(version, series, (size_t) length)) {
        return NULL;
    }
    (void) snprintf(mismatch, sizeof mismatch, "it was built for Open MPI %sx, but this is %.*s",
                    series, (int) strcspn(version, ", "), version);
    return mismatch;
}

#endif
