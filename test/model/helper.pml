/*
 * The progress thread's sleep and wake (link/helper.c, link/inbox.h). Two neighbours write to
 * rings, a message comes by UCX, and the application polls, sends and leaves chores
 * until it turns to computing. All that work must get done, and then the thread must stop.
 */
#define CALLS 2

bool locked, asleep, stopping, heartbeat_is_fresh;
bool doorbell;        /* the pipe has a byte */
bool armed, ucx_event; /* UCX signals only while it is armed, and a signal disarms it */
byte frames, packets, chores, finished;

inline ring() {
    if
    :: asleep ->
        if
        :: d_step { asleep -> asleep = false }; doorbell = true
        :: else
        fi
    :: else
    fi
}

inline beat() {
    heartbeat_is_fresh = true;
    ring()
}

inline rouse() {
    if
    :: asleep -> beat()
    :: else
    fi
}

/* A chore may have to wait, as for room in a ring, and nothing tells when it can be done. */
inline poll() {
    atomic {
        served = frames > 0 || packets > 0;
        frames = (frames > 0 -> frames - 1 : 0);
        packets = 0;
        if
        :: chores > 0 -> chores--; served = true
        :: true
        fi
    }
}

active [2] proctype neighbour()
{
#if defined(SENDER_HAS_NO_FENCE) /* so the load may pass the store */
    ring();
    frames++;
#else
    frames++;
    ring();
#endif
    finished++
}

active proctype network()
{
    d_step { packets++; ucx_event = armed; armed = false; finished++ }
}

active proctype application()
{
    byte call;
    bool served;
    for (call : 1 .. CALLS) {
        d_step { !locked -> locked = true };
        if
        :: poll(); served = false
        :: beat()
        :: chores++;
#if !defined(CHORE_DOES_NOT_WAKE)
            rouse()
#endif
        :: armed = false; /* as any send or transfer may do */
#if !defined(USE_OF_UCX_DOES_NOT_WAKE)
            rouse()
#endif
        fi;
        locked = false
    }
    3 == finished && 0 == frames && 0 == packets && 0 == chores;
    stopping = true;
    doorbell = true
}

inline wait_for_event(with_ucx, has_limit) {
    d_step { doorbell || (with_ucx && ucx_event) || has_limit -> doorbell = false }
}

active proctype helper()
{
    bool served, has_chores;
    do
    :: stopping -> break
    :: else ->
        if
        :: heartbeat_is_fresh || locked ->
            wait_for_event(false, true);
            heartbeat_is_fresh = false
        :: d_step { !locked -> locked = true };
            poll();
            if
            :: !served ->
                asleep = true;
#if !defined(NO_LAST_LOOK)
                poll()
#endif
            :: else
            fi;
            d_step {
                if
#if defined(BUSY_IS_IGNORED)
                :: !served -> armed = true; ucx_event = false
#else
                :: !served -> served = packets > 0; armed = !served; ucx_event = false
#endif
                :: else
                fi
            };
            d_step { has_chores = chores > 0; locked = false };
            if
            :: !served -> wait_for_event(true, has_chores)
            :: else
            fi;
            d_step { asleep = false; served = false; has_chores = false }
        fi
    od
}
