/*
 * Fence (sync/fence.c): a tree of counters in each node, and a dissemination among the nodes.
 * Between fences each rank puts to the next one, or gets from it with a reply that is read from
 * the window as it leaves. Either must fall between the same two fences at the target.
 *
 * With SKIPS, every other fence only opens an epoch, and the next one ends it with no successor.
 */
#if defined(PAIR)
#define RANKS 2
#define NODES 2
#define ROUNDS 1
#define FENCES 4
#else
#define RANKS 5
#define NODES 3
#define ROUNDS 2
#define FENCES 2
#endif
#define FAN 2

#if defined(PAIR) || defined(SIGNAL_ALWAYS_COVERS)
#define SIGNAL_COVERS_OPERATIONS true
#else
#define SIGNAL_COVERS_OPERATIONS false
#endif

#if defined(SKIPS)
#define IS_SKIPPED(fence) (1 == (fence) % 2)
#define OPENS(fence) IS_SKIPPED(fence)
#else
#define IS_SKIPPED(fence) false
#define OPENS(fence) true
#endif

#if defined(EARLY_REQUEST_IS_SERVED)
#define IS_EARLY(epoch) false
#else
#define IS_EARLY(epoch) (IS_SKIPPED(epoch) && ((epoch) + 1) / 2 % 2 != skips[me] % 2)
#endif

/* The ranks below NODES are the first of their nodes. All others are on node 0. */
#define NODE (me < NODES -> me : 0)
#define NEIGHBOURS (0 == NODE -> RANKS - NODES + 1 : 1)
#define NUMBER (me < NODES -> 0 : me - NODES + 1)
#define NEXT ((me + 1) % RANKS)
#define PREVIOUS ((me + RANKS - 1) % RANKS)
#define FIRST (NUMBER / (step * FAN) * step * FAN)
#define REACHED (NEIGHBOURS - FIRST < step * FAN -> NEIGHBOURS - FIRST : step * FAN)
#define MEMBERS ((REACHED + step - 1) / step)
/* A node has at most three counters: two leaves and the root. */
#define COUNTER arrivals[3 * NODE + (1 == step -> FIRST / FAN : 2)]

mtype = { PUT, LONG_GET, SIGNAL };
chan inbox[RANKS] = [5] of { byte, mtype, byte }; /* source, kind, the epoch or the round */
byte arrivals[3 * NODES], barriers_passed[NODES], heard[NODES * ROUNDS];
byte unacknowledged[RANKS];
bool reply_is_leaving[RANKS];
byte entered[RANKS], left[RANKS], skips[RANKS]; /* fences */

#define TOUCH(target, epoch) assert(entered[target] >= epoch && left[target] <= epoch)

#define APPLY(kind, epoch)                                                                         \
    TOUCH(me, epoch);                                                                              \
    if                                                                                             \
    :: PUT == kind -> unacknowledged[PREVIOUS]--                                                   \
    :: LONG_GET == kind -> reply_is_leaving[me] = true                                             \
    fi

/* Each source's requests are served in order. */
#define SERVE(from)                                                                                \
    atomic {                                                                                       \
        inbox[me] ?? [from, _, _] && (0 == parked_kind || from != PREVIOUS);                       \
        inbox[me] ?? from, kind, value;                                                            \
        if                                                                                         \
        :: SIGNAL == kind -> heard[me * ROUNDS + value]++                                          \
        :: SIGNAL != kind && IS_EARLY(value) -> parked_kind = kind; parked_epoch = value           \
        :: else -> APPLY(kind, value)                                                              \
        fi;                                                                                        \
        kind = 0; value = 0                                                                        \
    }

active [RANKS] proctype engine()
{
    byte me = _pid;
    byte value, parked_epoch;
    mtype kind, parked_kind;
end:
    do
    :: SERVE(0)
    :: SERVE(1)
#if RANKS > 2
    :: SERVE(2)
    :: SERVE(3)
    :: SERVE(4)
#endif
    :: d_step {
            0 != parked_kind && !IS_EARLY(parked_epoch);
            APPLY(parked_kind, parked_epoch);
            parked_kind = 0; parked_epoch = 0
        }
    :: d_step {
            reply_is_leaving[me];
            reply_is_leaving[me] = false;
            TOUCH(me, left[PREVIOUS]);
            unacknowledged[PREVIOUS]--
        }
    od
}

inline arrive() {
    step = 1;
    is_last = true;
    do
    :: d_step {
            if
            :: is_last -> COUNTER++; is_last = COUNTER == entered[me] * MEMBERS
            :: else
            fi
        };
        if
        :: step * FAN >= NEIGHBOURS -> break
        :: else -> step = step * FAN
        fi
    od;
    is_last = false
}

inline disseminate() {
#if defined(ONE_ROUND_SHORT)
    for (round : 0 .. ROUNDS - 2) {
#else
    for (round : 0 .. ROUNDS - 1) {
#endif
#if !defined(SIGNAL_PASSES_LONG_GET)
        !has_long_get || 0 == unacknowledged[me];
#endif
        inbox[(me + (1 << round)) % NODES] ! me, SIGNAL, round;
        heard[me * ROUNDS + round] >= entered[me] - skips[me]
    }
}

inline fence() {
    d_step { SIGNAL_COVERS_OPERATIONS || 0 == unacknowledged[me] -> entered[me]++ };
    arrive();
    if
    :: IS_SKIPPED(entered[me]) -> COUNTER >= entered[me] * MEMBERS; skips[me]++
    :: !IS_SKIPPED(entered[me]) && 0 != NUMBER -> barriers_passed[NODE] >= entered[me]
    :: else ->
        COUNTER >= entered[me] * MEMBERS;
        disseminate();
        barriers_passed[NODE] = entered[me]
    fi;
    d_step { !has_long_get || 0 == unacknowledged[me] -> left[me]++; has_long_get = false }
}

active [RANKS] proctype rank()
{
    byte me = _pid - RANKS;
    byte step, round;
    bool is_last, has_long_get;
    do
    :: fence();
        atomic {
            if
            :: FENCES == left[me] -> break
            :: FENCES > left[me] && OPENS(left[me]) ->
                inbox[NEXT] ! me, PUT, left[me]; unacknowledged[me]++
#if defined(PAIR)
            :: FENCES > left[me] && OPENS(left[me]) ->
                inbox[NEXT] ! me, LONG_GET, left[me]; unacknowledged[me]++; has_long_get = true
#endif
            :: else
            fi
        }
    od
}
