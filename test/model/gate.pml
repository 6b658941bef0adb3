/*
 * One stripe of the atomicity gate (exec/gate.c). Threads add 1 to one element, singly or as part
 * of a bulk update. Plain code loads and then stores, so a fault of the gate loses a sum.
 */
#define THREADS 3
#define SEATS 2 /* so the last thread is only ever a guest, in the first one's seat */
#define UPDATES 2
#define MAY_OWN_SEAT (_pid < SEATS)

mtype = { FREE, HELD, OPEN };
mtype state = FREE;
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
    :: state = FREE
    :: state = OPEN
    fi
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

inline take() {
    if
    :: d_step { FREE == state -> state = HELD }
    :: d_step { OPEN == state -> state = HELD };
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
    :: OPEN == state -> element++; is_done = true
#endif
    :: else
    fi
}

inline update_word() {
    if
    :: MAY_OWN_SEAT && has_owner[seat] ->
        owner_at_is_buffered[seat] = true;
        update_if_open();
        d_step { owner_at_is_buffered[seat] = false; owner_at[seat] = false }
    :: else
    fi;
    do
    :: is_done -> is_done = false; break
    :: d_step { !is_done && FREE == state -> state = HELD };
        update_and_release();
        break
    :: !is_done && OPEN == state ->
        has_owner[seat] = has_owner[seat] || MAY_OWN_SEAT;
        if
        :: d_step { !guest_at[seat] -> guest_at[seat] = true };
            update_if_open();
            guest_at[seat] = false
        :: guest_at[seat]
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
        :: take(); update_plainly(); state = FREE
        fi
    }
    atomic {
        finished++;
        assert(finished < THREADS || THREADS * UPDATES == element)
    }
}
