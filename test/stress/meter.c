#include "meter.h"

#include "suites.h"

#include <malloc.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int scaled(int nominal)
{
    long items = nominal * job_setting("NEWRMA_TEST_SCALE", 100) / 100;
    REQUIRE(CHECK(0 < items && items <= INT32_MAX / 4, "NEWRMA_TEST_SCALE gives %ld items", items));
    return (int) items;
}

static meter_t meter_read(void)
{
    return (meter_t){(long) thread_status(getpid(), "VmHWM", 10) * KIB,
                     (double) clock() / CLOCKS_PER_SEC};
}

meter_t meter_start(void)
{
    /* Memory that earlier cases freed would hide this one's. */
    malloc_trim(0);
    FILE *control = fopen("/proc/self/clear_refs", "w");
    static const char reset_peak[] = "5";
    REQUIRE(NULL != control && 0 <= fputs(reset_peak, control) && 0 == fclose(control));
    return meter_read();
}

void meter_stop(meter_t meter, const variant_t *variant, const char *what, int items, long cap)
{
    meter_t now = meter_read();
    long rise = now.resident_bytes - meter.resident_bytes;
    /* A sanitizer keeps freed memory, and shadows the rest. */
    CHECK(rise <= cap || process_maps("san.so"), "memory rose by %ld KiB, past the cap of %ld KiB",
          rise / KIB, cap / KIB);
    double most[] = {(double) rise / MIB, now.cpu_seconds - meter.cpu_seconds};
    MPI_Allreduce(MPI_IN_PLACE, most, COUNT_OF(most), MPI_DOUBLE, MPI_MAX, variant->comm);
    if (0 == job.rank) {
        printf("# growth: %-11s %d node(s) %9d items %7.1f MiB %7.2f CPU s\n", what, job.node_count,
               items, most[0], most[1]);
    }
}
