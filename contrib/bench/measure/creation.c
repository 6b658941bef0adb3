/* Creating and freeing a window, and attaching and detaching a region. */
#include "window.h"
#include "workload.h"

static struct {
    const flavor_t *flavor;
    size_t bytes;
    bool used; /* every window, not only the last, carries data */
    bool right;
    window_t window;
    void *region;
} state;

/* Each rank puts a new word into the next rank's memory, which lies at the given displacement. */
static bool pass_word(MPI_Win win, const uint64_t *memory, MPI_Aint displacement)
{
    static uint64_t serial;
    uint64_t word = scramble((uint64_t) job_rank, ++serial);
    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Put(&word, 1, MPI_UINT64_T, (job_rank + 1) % job_size, displacement, 1, MPI_UINT64_T, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    return *memory == scramble((uint64_t) ((job_rank + job_size - 1) % job_size), serial);
}

static bool open_window(const case_t *spec)
{
    if (spec->size < sizeof(uint64_t)) {
        job_fail("%s: the size must be 8 at least", spec->name);
    }
    state.flavor = flavor_find(spec->flavor);
    state.bytes = spec->size;
    state.right = true;
    return window_open(&state.window, state.flavor, state.bytes);
}

static void use_window(void)
{
    MPI_Aint next = window_displacement(&state.window, (job_rank + 1) % job_size, 0);
    state.right &= pass_word(state.window.win, state.window.base, next);
}

static int creation_open(case_t *spec)
{
    state.used = case_claim(spec, "used");
    return open_window(spec);
}

static void creation_run(long iterations)
{
    for (long i = 0; i < iterations; i++) {
        window_close(&state.window);
        if (!window_open(&state.window, state.flavor, state.bytes)) {
            job_fail("a window could not be created again");
        }
        if (state.used) {
            use_window();
        }
    }
}

static bool creation_close(void)
{
    use_window();
    window_close(&state.window);
    return state.right;
}

static int attach_open(case_t *spec)
{
    if (!open_window(spec)) {
        return 0;
    }
    if (NULL == state.window.starts) {
        job_fail("%s: only a dynamic window can attach memory", spec->name);
    }
    state.region = flavor_allocate(state.flavor, state.bytes);
    return 1;
}

static void attach_run(long iterations)
{
    for (long i = 0; i < iterations; i++) {
        MPI_Win_attach(state.window.win, state.region, (MPI_Aint) state.bytes);
        MPI_Win_detach(state.window.win, state.region);
    }
}

static bool attach_close(void)
{
    MPI_Aint own = 0;
    MPI_Aint next = 0;
    MPI_Win_attach(state.window.win, state.region, (MPI_Aint) state.bytes);
    MPI_Get_address(state.region, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, (job_rank + job_size - 1) % job_size, 0, &next, 1, MPI_AINT,
                 (job_rank + 1) % job_size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    state.right &= pass_word(state.window.win, state.region, next);
    MPI_Win_detach(state.window.win, state.region);
    flavor_release(state.flavor, state.region);
    return creation_close();
}

const workload_t creation_workload = {creation_open, creation_run, creation_close};
const workload_t attach_workload = {attach_open, attach_run, attach_close};
