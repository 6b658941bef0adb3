/*
 * Post, start, complete and wait (sync/pscw.c), with every choice of groups. An access must fall
 * in the exposure epoch that matches its own.
 *
 * Origin 0 shares a node with the targets, and reaches each directly or by the ring, as on a
 * dynamic window. Origin 1 is remote. A post that comes late looks like an origin that does.
 * With STARTS_EARLY, the remote origin does not wait, and its first request consumes the post.
 */
#define EPOCHS 2
#define PAIR (2 * o + t)
#define IS_LOCAL (0 == o)
#define MEET (groups[epoch] & 1 << PAIR)

#if defined(POSTS_ARE_ANONYMOUS)
#define SLOT (2 * o)
#else
#define SLOT PAIR
#endif

#if defined(STARTS_EARLY)
#define IS_EARLY (!IS_LOCAL)
#else
#define IS_EARLY false
#endif

mtype = { ACCESS, COMPLETE };
byte groups[EPOCHS + 1];
chan stream[4] = [2 * EPOCHS] of { mtype, byte };
byte posts[4], posts_used[4], completes[2];
byte exposed_in[2]; /* the epoch, or 0 */

active [4] proctype link()
{
    byte o = _pid / 2;
    byte t = _pid % 2;
    byte epoch;
end:
    do
    :: atomic {
#if !defined(EARLY_REQUEST_IS_SERVED)
            stream[PAIR] ? [ACCESS, _] && (!IS_EARLY || posts[SLOT] != posts_used[SLOT]);
#endif
            stream[PAIR] ? ACCESS, epoch;
            posts_used[SLOT] = posts_used[SLOT] + IS_EARLY;
            assert(exposed_in[t] == epoch);
            epoch = 0
        }
    :: atomic { stream[PAIR] ? COMPLETE, _ -> completes[t]++ }
    od
}

proctype target(byte t)
{
    byte epoch, o, completes_due;
    do
    :: atomic {
            epoch < EPOCHS;
            epoch++;
            exposed_in[t] = epoch;
            for (o : 0 .. 1) {
                if
                :: MEET -> completes_due++; posts[SLOT]++
                :: else
                fi
            }
        };
        atomic { completes[t] == completes_due -> exposed_in[t] = 0 }
    :: EPOCHS == epoch -> break
    od
}

inline start() {
    for (t : 0 .. 1) {
        if
        :: MEET && !IS_EARLY && posts[SLOT] != posts_used[SLOT] -> posts_used[SLOT]++
        :: !MEET || IS_EARLY
        fi
    }
}

inline access_and_complete() {
    if
    :: MEET && IS_LOCAL -> assert(exposed_in[t] == epoch)
    :: MEET -> stream[PAIR] ! ACCESS, epoch; pending[t] = true
    :: !MEET
    fi;
    if
#if defined(COMPLETE_PASSES_THE_RING)
    :: MEET && IS_LOCAL -> completes[t]++
#else
    :: MEET && IS_LOCAL && !pending[t] -> completes[t]++
#endif
    :: !MEET
    :: else -> stream[PAIR] ! COMPLETE, 0
    fi
}

proctype origin(byte o)
{
    byte epoch, t;
    bool pending[2];
    do
    :: atomic { epoch < EPOCHS -> epoch++; start(); t = 0; access_and_complete() };
        atomic { t = 1; access_and_complete() }
    :: EPOCHS == epoch -> break
    od
}

init
{
    byte epoch, choice;
    atomic {
        for (epoch : 1 .. EPOCHS) {
            select (choice : 0 .. 15);
            groups[epoch] = choice
        }
        run target(0); run target(1); run origin(0); run origin(1)
    }
}
