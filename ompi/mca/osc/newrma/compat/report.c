#include "compat/report.h"

#include "compat/ompi.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

void newrma_say(const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    (void) vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    /* Not Open MPI's name for the host: this also tells of being in the wrong Open MPI. */
    struct utsname host;
    uname(&host);
    (void) fprintf(stderr, "[%s:%d] osc/newrma: %s\n", host.nodename, getpid(), text);
}

bool newrma_is_verbose(void)
{
    return ompi_osc_base_framework.framework_verbose > MCA_BASE_VERBOSE_ERROR;
}
