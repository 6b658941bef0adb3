/* A window and its peers, as one process sees them. */
#ifndef NEWRMA_WINDOW_WINDOW_H
#define NEWRMA_WINDOW_WINDOW_H

#include "compat/ompi.h"
#include "link/endpoint.h"
#include "window/control.h"
#include "window/thread.h"

/* Readers of one lock, and so ranks of one window, are counted in this many bits. */
#define NEWRMA_RANK_BITS NEWRMA_LOCK_FIELD_BITS

typedef enum {
    NEWRMA_ROUTE_MAPPED,
    NEWRMA_ROUTE_RING,
    NEWRMA_ROUTE_AM,
    NEWRMA_ROUTE_NATIVE,
    NEWRMA_ROUTE_ATOMIC,
    NEWRMA_ROUTE_COUNT
} newrma_route_t;

/* One writer at a time, so counting needs no atomic instruction. */
typedef _Atomic uint64_t newrma_counter_t;

NEWRMA_INLINE void newrma_count(newrma_counter_t *counter, uint64_t amount)
{
    NEWRMA_POKE(counter, NEWRMA_PEEK(counter) + amount);
}

typedef struct {
    newrma_counter_t operations, bytes;
} newrma_traffic_t;

NEWRMA_INLINE void newrma_count_operation(newrma_traffic_t *traffic, size_t bytes)
{
    newrma_count(&traffic->operations, 1);
    newrma_count(&traffic->bytes, bytes);
}

typedef struct {
    struct {
        _Alignas(NEWRMA_CACHE_LINE) newrma_traffic_t mapped;
    } shards[NEWRMA_SHARDS];
    /* The rest is written under the engine lock, but for lock waits, which count atomically. */
    newrma_traffic_t traffic[NEWRMA_ROUTE_COUNT];
    newrma_counter_t batches[NEWRMA_ROUTE_COUNT];
    newrma_counter_t round_trips, lock_waits, state_bytes;
} newrma_counters_t;

/* The access epoch that covers the whole window, if any. */
typedef enum {
    NEWRMA_EPOCH_NONE,
    NEWRMA_EPOCH_AFTER_FENCE, /* a fence opens an epoch only if an operation follows it */
    NEWRMA_EPOCH_STARTED,
    /* From here on, every target is open. */
    NEWRMA_EPOCH_FENCE,
    NEWRMA_EPOCH_LOCK_ALL,
    NEWRMA_EPOCH_LOCK_ALL_UNCHECKED,
} newrma_epoch_t;

/* The access epoch on one target, if any. */
typedef enum {
    NEWRMA_ACCESS_NONE = NEWRMA_UNLOCKED,
    NEWRMA_ACCESS_SHARED = NEWRMA_SHARED,
    NEWRMA_ACCESS_EXCLUSIVE = NEWRMA_EXCLUSIVE,
    NEWRMA_ACCESS_UNCHECKED,
    NEWRMA_ACCESS_STARTED,
} newrma_access_t;

/* A rank that this one has addressed, or heard from. */
typedef struct newrma_peer {
    _Alignas(NEWRMA_CACHE_LINE) uintptr_t base; /* of its memory here, if that is mapped */
    size_t mapped_size;                         /* 0 if it is not */
    size_t disp_unit;
    newrma_control_t *control; /* NULL on another node */
    const _Atomic uint64_t
        *region_version; /* of its directory; if remote, one that no region has */
    size_t size;
    struct newrma_window *window;
    int rank;
    _Atomic uint8_t access; /* newrma_access_t */
    _Atomic bool pending;   /* has work that a flush must see to; set under the engine lock */

    uint8_t posts_sent, posts_used;
    _Atomic uint8_t *posts; /* that it has made for us: in our control block, or else below */
    _Atomic uint8_t remote_posts;

    /* The engine lock guards the rest. */
    int error;                   /* that the next synchronization will report */
    newrma_endpoint_t *endpoint; /* NULL in a window that streams to nobody */
    struct newrma_channel *channel;
    struct newrma_native *native;
    LIST_ENTRY(newrma_peer) among_pending;
    struct newrma_peer *older;
} newrma_peer_t;

/* A rank of this node, this one included. */
typedef struct {
    newrma_control_t *control;
    char *memory; /* NULL if it is not mapped */
    int rank;
} newrma_neighbour_t;

typedef struct {
    size_t size, disp_unit;
} newrma_shape_t;

/* The peers of the last group given to post or to start. It is retained, so its address names it.
 */
typedef struct {
    ompi_group_t *group;
    newrma_peer_t **peers;
    int count;
} newrma_party_t;

typedef struct {
    uint64_t count;
    bool fetches_inward;      /* a result since the last fence may lie in the window itself */
    bool is_in_use;           /* the last fence has left an epoch open */
    _Atomic bool is_skipped;  /* by the last fence, so other nodes may not have reached it */
    uint64_t skips;           /* written under the engine lock */
    unsigned rounds;          /* among the nodes' first ranks */
    int to[NEWRMA_RANK_BITS]; /* by round, if this is one of them */
    int from[NEWRMA_RANK_BITS];
    _Atomic uint64_t heard[NEWRMA_RANK_BITS];
} newrma_barrier_t;

typedef struct newrma_window {
    ompi_osc_base_module_t module;

    newrma_peer_t *_Atomic *peers; /* by rank, made on first use */
    int rank;
    int size;
    unsigned neighbour_number; /* this rank's place among the neighbours */
    _Atomic uint8_t epoch;     /* newrma_epoch_t */
    _Atomic bool may_hold_locks;
    uint8_t flavor;
    bool streams;          /* whether any rank has a peer that it cannot map */
    bool native_transfers; /* to remote peers */
    bool native_always;    /* even where a batch would be cheaper */
    bool native_atomics;
    bool checks_devices;
    bool checks_atomics; /* either of the last two: they cannot go straight to mapped memory */
    newrma_visitor_t visitor_mask; /* clears NEWRMA_MAY_OWN_SEAT unless all ranks allow it */

    uint64_t key; /* names the window in messages, and is never used again */
    ompi_win_t *win;
    char *memory;
    void *allocation; /* that this rank has to free */
    newrma_control_t *control;
    newrma_neighbour_t *neighbours; /* in rank order */
    unsigned neighbour_count;
    newrma_shape_t common_shape;
    newrma_shape_t *shapes; /* by rank; NULL if all have the common one */
    newrma_peer_t *_Atomic newest_peer;
    newrma_peer_t *_Atomic known_lock; /* a peer that was last seen locked */
    int fortran_handle;                /* put aside after a free that was refused */

    newrma_party_t accessed, exposed;
    bool is_exposed;
    uint32_t completes_due;
    newrma_barrier_t barrier;

    /* Written under the engine lock. */
    _Alignas(NEWRMA_CACHE_LINE) _Atomic size_t pending_count;
    _Atomic size_t unfinished_here; /* what a local flush has to wait for, or to report */
    LIST_HEAD(, newrma_peer) pending;
    SLIST_HEAD(, newrma_channel) early;
    size_t unsent; /* messages */
    newrma_regions_t regions;
    void *exposures; /* a tsearch tree of the memory that is registered with UCX */
    LIST_ENTRY(newrma_window) among_streaming;

    newrma_counters_t counters;
} newrma_window_t;

LIST_HEAD(newrma_windows, newrma_window);

/* The windows that messages can name. These and the list need the engine lock. */
extern NEWRMA_HIDDEN struct newrma_windows newrma_streaming_windows;
void newrma_window_listen(newrma_window_t *window);
void newrma_window_stop_listening(newrma_window_t *window);
newrma_window_t *newrma_window_find(uint64_t key);

NEWRMA_INLINE newrma_window_t *newrma_window_of(const ompi_win_t *win)
{
    return (newrma_window_t *) win->w_osc_module;
}

NEWRMA_INLINE newrma_shape_t newrma_window_shape(const newrma_window_t *window, int rank)
{
    return NULL == window->shapes ? window->common_shape : window->shapes[rank];
}

NEWRMA_INLINE bool newrma_window_spans_nodes(const newrma_window_t *window)
{
    return window->neighbour_count < (unsigned) window->size;
}

/* Whether a target sees each access from another node, and so can hold back one that is early. */
NEWRMA_INLINE bool newrma_window_serves_all(const newrma_window_t *window)
{
    return !window->native_transfers && !window->native_atomics;
}

NEWRMA_INLINE newrma_visitor_t newrma_window_visitor(const newrma_window_t *window,
                                                     const newrma_thread_t *thread)
{
    return (window->neighbour_number + thread->visitor) & window->visitor_mask;
}

/* NULL for a rank on another node. */
const newrma_neighbour_t *newrma_window_neighbour(const newrma_window_t *window, int rank);

/* NULL if it has not been made yet. */
NEWRMA_INLINE newrma_peer_t *newrma_peer_if_known(const newrma_window_t *window, int rank)
{
    return atomic_load_explicit(&window->peers[rank], memory_order_acquire);
}

/* With and without the engine lock held. */
newrma_peer_t *newrma_peer_locked(newrma_window_t *window, int rank);
NEWRMA_COLD newrma_peer_t *newrma_peer_make(newrma_window_t *window, int rank);

NEWRMA_INLINE newrma_peer_t *newrma_peer(newrma_window_t *window, int rank)
{
    newrma_peer_t *peer = newrma_peer_if_known(window, rank);
    return NEWRMA_LIKELY(NULL != peer) ? peer : newrma_peer_make(window, rank);
}

NEWRMA_INLINE bool newrma_peer_is_local(const newrma_peer_t *peer)
{
    return NULL != peer->control;
}

NEWRMA_INLINE bool newrma_peer_is_open(const newrma_window_t *window, const newrma_peer_t *peer)
{
    return NEWRMA_PEEK(&window->epoch) >= NEWRMA_EPOCH_FENCE
           || NEWRMA_ACCESS_NONE != NEWRMA_PEEK(&peer->access);
}

/* Zeroed memory that counts as the window's state. */
void *newrma_window_allocate(newrma_window_t *window, size_t size);

void newrma_party_dismiss(newrma_party_t *party);

/* Frees what creation and the functions here have allocated. */
void newrma_window_destroy(newrma_window_t *window);

#endif
