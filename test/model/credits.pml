/*
 * Stream credits (route/batch.c). Two threads send batches, each on its own channel, and flush.
 * Channel 0's target may stop for good; channel 1 starts by asking for a lock, and must finish.
 * A message is charged 1, and its records 1 more. Steps under the engine lock are atomic.
 */
#define BATCHES 5
#define CHANNEL_CREDIT 5
#define PROCESS_CREDIT 6
#define BATCH_CHARGE 2
/* Reaching these makes a batch ask for a reply. */
#define CHANNEL_MARK 2
#define PROCESS_MARK (PROCESS_CREDIT / 2)

typedef channel_t {
    byte charged, asked, acked, locked_at;
    bool lock_to_ask;
    byte applied /* batches, at the target */
}
channel_t channel[2];
byte in_flight;
chan requests[2] = [8] of { byte, bool, bool, bool }; /* position, records, lock, wants reply */
chan replies[2] = [8] of { byte };
bool has_stopped;

#define C channel[me]
#define OWN (C.charged - C.acked)

#if defined(NO_CREDIT_WHEN_IDLE)
#define IS_IDLE false
#else
#define IS_IDLE (0 == OWN)
#endif
#if defined(CREDIT_BEFORE_GRANT)
#define IS_GRANTED true
#else
#define IS_GRANTED (C.acked >= C.locked_at)
#endif
#define HAS_CREDIT (IS_IDLE || (OWN < CHANNEL_CREDIT && in_flight < PROCESS_CREDIT && IS_GRANTED))

inline dispatch(records, asks) {
    C.charged = C.charged + 1 + records;
    in_flight = in_flight + 1 + records;
    wants_reply = asks || C.lock_to_ask || in_flight > PROCESS_MARK ||
                  C.charged - C.asked > CHANNEL_MARK;
    C.asked = (wants_reply -> C.charged : C.asked);
    C.locked_at = (C.lock_to_ask -> C.charged : C.locked_at);
    requests[me] ! C.charged, records, C.lock_to_ask, wants_reply;
    C.lock_to_ask = false;
    wants_reply = false;
    /* Past its credit, a channel sends one batch and one question. */
    assert(OWN <= CHANNEL_CREDIT + BATCH_CHARGE);
    assert(in_flight < PROCESS_CREDIT + 2 * (BATCH_CHARGE + 1))
}

inline await_credit() {
    do
    :: HAS_CREDIT -> break
#if !defined(WAITER_DOES_NOT_ASK)
    :: atomic { !HAS_CREDIT && C.asked <= C.acked && OWN > 0 -> dispatch(false, true) }
#endif
    :: 0 == me && has_stopped -> goto given_up
    od
}

active [2] proctype origin()
{
    byte me = _pid;
    byte sent;
    bool wants_reply;
    C.lock_to_ask = 1 == me;
    for (sent : 1 .. BATCHES) {
        await_credit();
        /* The batch is filled, and leaves when it is full or when a poll finds it. */
        if
        :: atomic { dispatch(true, false) }
        :: atomic { dispatch(true, true) }
        fi
    }
    atomic {
        if
#if !defined(FLUSH_DOES_NOT_ASK)
        :: C.asked < C.charged -> dispatch(false, true)
#endif
        :: else
        fi
    };
    if
    :: C.acked >= C.charged -> assert(BATCHES == C.applied)
    :: 0 == me && has_stopped
    fi;
given_up:
    skip
}

active [2] proctype link()
{
    byte me = _pid - 2;
    byte position;
    bool records, locks, wants_reply;
end:
    do
    :: atomic {
            !(0 == me && has_stopped) && nempty(requests[me]);
            requests[me] ? position, records, locks, wants_reply;
            /* Until it grants a lock, the target keeps one batch and one question at most. */
            assert(!locks || len(requests[me]) <= 1);
            C.applied = C.applied + records;
            if
            :: wants_reply -> replies[me] ! position
            :: else
            fi;
            position = 0; records = false; locks = false; wants_reply = false
        }
    :: atomic {
            replies[me] ? position;
            in_flight = in_flight - (position - C.acked);
            C.acked = position;
            position = 0
        }
    od
}

active proctype scheduler()
{
    if
    :: has_stopped = true
    :: true
    fi
}
