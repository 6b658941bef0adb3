"""The cases that each mode runs, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product

from . import BenchError
from .cases import CALLS, Case

# Each mode runs the cases of those before it too.
MODES = QUICK, FULL, SWEEP = ("quick", "full", "sweep")
ANYWHERE, NODE, NETWORK = ("anywhere", "node", "network")

ALL_CALLS = " ".join(f"{call}-flush" for call in CALLS)
BULK_CALLS = ("put-flush get-flush rput-flush rget-flush acc-flush-replace get_acc-flush-no_op "
              "racc-flush-replace rget_acc-flush-no_op")
BULK_SUMS = "acc-flush-double get_acc-flush-double racc-flush-double rget_acc-flush-double"
CORE_CALLS = "put-flush get-flush acc-flush fetch_op-flush"
TYPED_CALLS = " ".join(f"{call}-flush-{layout}" for call in ("put", "get", "acc")
                       for layout in ("vector", "subarray", "indexed"))
FRESH_TYPES = "put-flush-vector-fresh put-flush-subarray-fresh put-flush-indexed-fresh"
OWN_MEMORY = "create dynamic"

# For each group: mode, where, and the flavors, words and sizes that are multiplied out.
TABLE = {
    "latency": [
        (QUICK, ANYWHERE, "allocate", CORE_CALLS + " cas-flush", "8"),
        (QUICK, ANYWHERE, OWN_MEMORY, "put-flush", "8"),
        (QUICK, NODE, "create_alloc_mem", "put-flush", "8"),
        (FULL, ANYWHERE, "allocate", ALL_CALLS + " acc-flush-replace get_acc-flush-no_op "
         "fetch_op-flush-no_op put-flush_local rget-wait", "8"),
        (FULL, ANYWHERE, OWN_MEMORY, CORE_CALLS, "8"),
        (FULL, NODE, "create_alloc_mem", ALL_CALLS, "8"),
        (FULL, NODE, "dynamic_alloc_mem shared", "put-flush fetch_op-flush", "8"),
    ],
    "rate": [
        (QUICK, ANYWHERE, "allocate", "put-burst get-burst acc-burst", "8"),
        (FULL, ANYWHERE, "allocate", "get_acc-burst fetch_op-burst cas-burst", "8"),
        (FULL, ANYWHERE, "allocate", "put-burst get-burst acc-burst-double", "1K"),
        (FULL, NODE, OWN_MEMORY, "put-burst get-burst", "8"),
    ],
    "size": [
        (QUICK, ANYWHERE, "allocate", "put-flush get-flush acc-flush-double", "64K"),
        (QUICK, ANYWHERE, "allocate create", "put-flush", "1M"),
        (FULL, ANYWHERE, "allocate", "put-flush get-flush", "1 61 4099 1M 8M 64M"),
        (FULL, ANYWHERE, "allocate", "acc-flush-double", "64 4K 1M 8M"),
        (FULL, ANYWHERE, "allocate", "get_acc-flush-double acc-flush-replace-double "
         "get_acc-flush-no_op-double", "4K 1M"),
        (FULL, NODE, "create", "put-flush get-flush", "4099 64K 8M"),
        (FULL, NODE, "create", "acc-flush-double", "64K"),
        (FULL, NODE, "dynamic create_alloc_mem", "put-flush", "64K 8M"),
        (SWEEP, ANYWHERE, "allocate create", BULK_CALLS,
         "1 8 61 512 4099 32K 262147 2M 16M 64M"),
        (SWEEP, ANYWHERE, "allocate create", BULK_SUMS, "8 56 512 4104 32K 256K 2M 16M 64M"),
    ],
    "synchronization": [
        (QUICK, ANYWHERE, "allocate", "put-lock put-fence put-pscw", "8"),
        (FULL, ANYWHERE, "allocate", "acc-lock get-lock_shared put-lock_all nothing-flush_all "
         "nothing-sync nothing-fence get-fence put-fence_chain-mutual", "8"),
        (FULL, ANYWHERE, "create", "put-lock", "8"),
        (FULL, NODE, "create", "put-fence put-pscw", "8"),
        (FULL, NODE, "dynamic", "put-lock", "8"),
    ],
    "datatype": [
        (QUICK, ANYWHERE, "allocate", "put-flush-vector get-flush-indexed", "4K"),
        (FULL, ANYWHERE, "allocate", f"{TYPED_CALLS} {FRESH_TYPES}", "4K"),
        (FULL, NODE, "create", "put-flush-vector get-flush-indexed", "4K"),
        (SWEEP, ANYWHERE, "allocate create", f"{TYPED_CALLS} {FRESH_TYPES}", "512 4K 256K"),
    ],
    "contention": [
        (QUICK, ANYWHERE, "allocate", "fetch_op-flush-contended", "8"),
        (FULL, ANYWHERE, "allocate", "acc-burst-contended acc-lock-contended "
         "acc-flush-mutual", "8"),
        (FULL, ANYWHERE, "allocate", "acc-flush-double-contended", "4K"),
    ],
    "threads": [
        (FULL, ANYWHERE, "allocate", "put-flush-multiple fetch_op-flush-multiple", "8"),
        (FULL, NODE, "allocate", "put-flush-asleep-multiple put-flush-asleep-threads "
         "fetch_op-flush-asleep-multiple fetch_op-flush-asleep-threads", "8"),
    ],
    "progress": [
        (FULL, NODE, "create", "acc-lock-busy", "8"),
        (FULL, NETWORK, "allocate", "acc-lock-busy", "8"),
    ],
    "creation": [
        (QUICK, ANYWHERE, "allocate", "window", "4K"),
        (FULL, ANYWHERE, "allocate", "window-used", "4K 1M"),
        (FULL, ANYWHERE, OWN_MEMORY, "window", "4K"),
        (FULL, ANYWHERE, "dynamic", "attach", "4K"),
    ],
    "kernel": [
        (QUICK, ANYWHERE, "allocate", "random_access", "1M"),
        (QUICK, ANYWHERE, "allocate", "halo tasks", "16"),
        (QUICK, ANYWHERE, "allocate", "hash_table", "64K"),
        (SWEEP, ANYWHERE, "allocate create", "halo tasks", "16 64"),
        (SWEEP, ANYWHERE, "allocate create", "random_access hash_table", "64K 16M"),
    ],
}


def _planned(mode: str, one_node: bool) -> dict[Case, str]:
    """A case that several rows give belongs to the first one's group."""
    groups: dict[Case, str] = {}
    for group, rows in TABLE.items():
        for first_mode, where, *parts in rows:
            here = where in (ANYWHERE, NODE if one_node else NETWORK)
            if here and MODES.index(first_mode) <= MODES.index(mode):
                for name in product(*(part.split() for part in parts)):
                    groups.setdefault(Case.parse("/".join(name)), group)
    return groups


@dataclass(frozen=True)
class Selection:
    """The user's filters. An empty one lets everything through."""

    patterns: Sequence[str] = ()
    flavors: Sequence[str] = ()

    def admits(self, case: Case, group: str) -> bool:
        if self.flavors and case.flavor not in self.flavors:
            return False
        return not self.patterns or any(_matches(p, case, group) for p in self.patterns)


def _whole_case(pattern: str) -> Case | None:
    whole = pattern.count("/") == 2 and not set(pattern) & set("*?[")
    return Case.parse(pattern) if whole else None


def _matches(pattern: str, case: Case, group: str) -> bool:
    """A pattern is a group, one word, a whole name, or a glob on the name or its last parts."""
    parts = str(case).lower().split("/")
    names = ("/".join(parts), "/".join(parts[1:]), parts[1], group, *case.words)
    return case == _whole_case(pattern) or any(fnmatchcase(n, pattern.lower()) for n in names)


def choose(mode: str, one_node: bool, selection: Selection) -> dict[Case, str]:
    """Maps each chosen case to its group. A whole name is run even if no mode has it."""
    known = _planned(SWEEP, one_node)
    named = [(case, known.get(case, "other"))
             for case in map(_whole_case, selection.patterns) if case]
    groups = [*TABLE, "other"]
    candidates = (*_planned(mode, one_node).items(), *named)
    chosen = [entry for entry in candidates if selection.admits(*entry)]
    return dict(sorted(chosen, key=lambda entry: (groups.index(entry[1]), entry[0].flavor,
                                                  entry[0].words, entry[0].size)))


def require_all_matched(selection: Selection, chosen: Sequence[tuple[Case, str]]) -> None:
    for pattern in selection.patterns:
        if not any(_matches(pattern, *entry) for entry in chosen):
            raise BenchError(f"no case matches '{pattern}'; see 'newrma-bench list'")
    if not chosen:
        raise BenchError("the filters leave no case")
