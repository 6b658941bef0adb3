/*
 * One stripe of the atomicity gate (exec/gate.c). Threads add 1 to one element, singly or as part
 * of a bulk update. Plain code loads and then stores, so a fault of the gate loses a sum.
 */
#define THREADS 3
#define SEATS 2 /* so the last thread is only ever a guest, in the first one's seat */
#define UPDATES 2
#define MAY_OWN_SEAT (_pid < SEATS)

bool is_held, is_open;
bool has_owner[SEATS], owner_at[SEATS], guest_at[SEATS];
bool owner_at_is_buffered[SEATS]; /* the store that no other core sees yet */
byte element, finished;

inline update_plainly() {
    loaded = element;
    d_step { element = loaded + 1; loaded = 0 }
}

/* Demand only decides when the stripe opens, so here it may at any time. */
inline update_and_release() {
    update_plainly();
    if
    :: is_open = true
    :: skip
    fi;
    is_held = false
}

inline drain() {
#if !defined(NO_MEMBARRIER)
    if
    :: (has_owner[0] && 0 != _pid) || (has_owner[1] && 1 != _pid) ->
        d_step { owner_at[0] = owner_at_is_buffered[0]; owner_at[1] = owner_at_is_buffered[1] }
    :: else
    fi;
#endif
    !owner_at[0] && !guest_at[0];
    !owner_at[1] && !guest_at[1]
}

inline hold() {
    d_step { !is_held -> is_held = true }
}

inline take() {
    hold();
    if
    :: else
    :: is_open -> is_open = false;
#if !defined(CLOSER_IGNORES_SEATS)
        drain()
#endif
    fi
}

inline update_if_open() {
    if
#if defined(NO_SECOND_LOOK)
    :: true -> element++; is_done = true
#else
    :: is_open -> element++; is_done = true
#endif
    :: else
    fi
}

inline update_as_owner() {
    if
    :: MAY_OWN_SEAT && has_owner[seat] ->
        owner_at_is_buffered[seat] = true;
        update_if_open();
        d_step { owner_at_is_buffered[seat] = false; owner_at[seat] = false }
    :: else
    fi
}

inline update_word() {
    update_as_owner();
    do
    :: is_done -> is_done = false; break
    :: else ->
        if
        :: !is_open ->
            hold();
            if
            :: !is_open -> update_and_release(); break
            :: else -> is_held = false
            fi
        :: else
        fi;
        has_owner[seat] = has_owner[seat] || MAY_OWN_SEAT;
        update_as_owner();
        if
        :: d_step { !is_done && !guest_at[seat] -> guest_at[seat] = true };
            update_if_open();
            guest_at[seat] = false
        :: is_done || guest_at[seat]
        fi
    od
}

active [THREADS] proctype thread()
{
    byte seat = _pid % SEATS;
    byte done, loaded;
    bool is_done;
    for (done : 1 .. UPDATES) {
        if
        :: update_word()
        :: take(); update_and_release() /* one element that no atomic instruction fits */
        :: take(); update_plainly(); is_held = false
        fi
    }
    atomic {
        finished++;
        assert(finished < THREADS || THREADS * UPDATES == element)
    }
}
