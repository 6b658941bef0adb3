/*
 * The lock word (exec/lock.c), and how origins take it (sync/passive.c, route/receive.c).
 *
 * There are two targets, on two nodes. An origin claims its own node's lock itself. It asks for
 * the other one with its first batch, and the target's engine claims for it.
 */
#if defined(CONTENTION)
#define ORIGINS 3
#else
#define ORIGINS 4
#endif

#define UNLOCKED 0
#define SHARED 1
#define EXCLUSIVE 2

#define HOME (me % 2)
#define AWAY (1 - HOME)

/* The first spells of waiting are too short, and a reader passes. As they double, they come to
 * outlast all that is getting somewhere, and then one passes only when nothing else can move. */
#if defined(SPELLS_DO_NOT_GROW)
#define IS_SPELL_TO_PASS true
#elif defined(READERS_NEVER_PASS)
#define IS_SPELL_TO_PASS false
#else
#define IS_SPELL_TO_PASS (!word[t].was_passed || timeout)
#endif

typedef word_t {
    byte readers, next, serving;
    bool held, was_passed;
    byte same_ticket /* a bit for each queued reader that came while this ticket was served */
}
word_t word[2];

chan requests[ORIGINS] = [3] of { byte, bool, bool, bool }; /* lock, access, unlock, wants reply */
byte unacknowledged[ORIGINS];

byte sharers[2], owners[2]; /* what the lock has promised */
bool in_epoch[ORIGINS];

inline note_grant(t, mode) {
    if
    :: EXCLUSIVE == mode -> owners[t]++
    :: else -> sharers[t]++
    fi;
    assert(0 == owners[t] || (1 == owners[t] && 0 == sharers[t]))
}

inline take_ticket(t) {
    ticket = word[t].next;
    word[t].next = (ticket + 1) % ORIGINS
}

/* The attempt that comes first is one of these paths with no step of another in between. */
inline claim(t, mode) {
    if
    :: d_step { EXCLUSIVE == mode -> take_ticket(t) };
        d_step {
#if defined(WRITER_IGNORES_READERS)
            word[t].serving == ticket;
#else
            word[t].serving == ticket && 0 == word[t].readers;
#endif
            word[t].held = true;
            ticket = 0;
            note_grant(t, mode)
        }
    :: d_step { EXCLUSIVE != mode -> word[t].same_ticket = word[t].same_ticket | 1 << me };
        atomic {
            if
#if defined(READERS_WAIT_FOR_ALL_WRITERS)
            :: word[t].next == word[t].serving && !word[t].held
#else
            :: word[t].held || word[t].next == word[t].serving
            :: 0 == (word[t].same_ticket & 1 << me)
            :: !word[t].held && word[t].next != word[t].serving && IS_SPELL_TO_PASS ->
                word[t].was_passed = true
#endif
            fi;
            word[t].same_ticket = word[t].same_ticket & ~(1 << me)
        };
        word[t].readers++;
        d_step { !word[t].held -> note_grant(t, mode) }
    fi
}

inline release(t, mode) {
    d_step {
        if
        :: EXCLUSIVE == mode ->
            owners[t]--;
            word[t].held = false;
            word[t].serving = (word[t].serving + 1) % ORIGINS;
            word[t].same_ticket = 0;
            word[t].was_passed = false;
            if /* Only differences of tickets matter, so this saves states. */
            :: word[t].next == word[t].serving -> word[t].next = 0; word[t].serving = 0
            :: else
            fi
        :: else ->
            sharers[t]--;
            word[t].readers--
        fi
    }
}

/* The target's engine, as far as it serves one origin's channel. */
proctype channel(byte me)
{
    byte ticket, asked, held;
    bool accesses, unlocks, wants_reply;
end:
    do
    :: requests[me] ? asked, accesses, unlocks, wants_reply;
        if
        :: UNLOCKED != asked -> claim(AWAY, asked); held = asked
        :: else
        fi;
        atomic {
            assert(!accesses || UNLOCKED != held);
            if
            :: unlocks -> release(AWAY, held); held = UNLOCKED
            :: else
            fi;
            unacknowledged[me] = unacknowledged[me] - wants_reply;
            asked = UNLOCKED; accesses = false; unlocks = false; wants_reply = false
        }
    od
}

/* An unlock with all else complete needs no reply. */
inline send(unlocks) {
    atomic {
        wants_reply = has_batch || UNLOCKED != lock_to_ask || unacknowledged[me] > 0;
        requests[me] ! lock_to_ask, has_batch, unlocks, wants_reply;
        unacknowledged[me] = unacknowledged[me] + wants_reply;
        lock_to_ask = UNLOCKED; has_batch = false; wants_reply = false
    }
}

inline flush() {
    if
    :: has_batch || UNLOCKED != lock_to_ask -> send(false)
    :: else
    fi;
    0 == unacknowledged[me]
}

inline lock(t, mode) {
    if
    :: HOME == t -> claim(t, mode); local_mode = mode
    :: else -> lock_to_ask = mode; has_batch = true
    fi
}

inline unlock(t) {
    if
    :: HOME == t -> release(t, local_mode); local_mode = UNLOCKED
    :: else -> send(true); 0 == unacknowledged[me]
    fi
}

inline lock_one(t, mode) {
    lock(t, mode);
    unlock(t)
}

inline lock_both(first, mode) {
    lock(first, mode);
#if !defined(DEFERRED_LOCK_IS_OVERTAKEN)
    flush(); /* the second call waits for the first one's grant */
#endif
    lock(1 - first, mode);
    flush();
    unlock(first);
    unlock(1 - first)
}

/* It takes the remote target when it first touches it, and gives that one back first. */
inline lock_all() {
    lock(HOME, SHARED);
    lock_to_ask = SHARED;
    has_batch = true;
    unlock(AWAY);
    unlock(HOME)
}

proctype origin(byte me)
{
    byte ticket, local_mode, lock_to_ask, wish;
    bool has_batch, wants_reply;
#if defined(CONTENTION) /* two local origins and a remote one, for ever, on one target */
    do
    :: atomic {
            if
            :: wish = EXCLUSIVE
            :: wish = SHARED
            fi;
            in_epoch[me] = true
        };
        lock_one(0, wish);
        d_step { in_epoch[me] = false; wish = UNLOCKED }
    od
#else /* two origins take both targets, while a writer comes to each */
    if
    :: me >= 2 -> lock_one(HOME, EXCLUSIVE)
#if defined(RANK_ORDER)
    :: me < 2 -> lock_both(0, EXCLUSIVE)
    :: me < 2 -> lock_both(0, SHARED)
#elif defined(READERS)
    :: me < 2 -> lock_all()
    :: me < 2 -> lock_both(AWAY, SHARED)
#elif defined(LOCK_ALL_AND_TWO_EXCLUSIVE)
    :: 0 == me -> lock_both(0, EXCLUSIVE)
    :: 1 == me -> lock_all()
#endif
    fi
#endif
}

init
{
    byte i;
    atomic {
        for (i : 0 .. ORIGINS - 1) {
            run origin(i);
            if
#if defined(CONTENTION)
            :: 1 == i -> run channel(i)
#else
            :: i < 2 -> run channel(i)
#endif
            :: else
            fi
        }
    }
}

#if defined(CONTENTION)
ltl nobody_starves { ([] <> !in_epoch[0]) && ([] <> !in_epoch[1]) }
#endif
