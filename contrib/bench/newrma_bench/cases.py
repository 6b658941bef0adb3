"""What a case's name says about it."""

import re
from dataclasses import dataclass

from . import BenchError

FLAVOR_GROUPS = {
    "allocate": "allocated windows",
    "shared": "allocated windows",
    "create": "malloc memory",
    "dynamic": "malloc memory",
    "create_alloc_mem": "MPI_Alloc_mem memory",
    "dynamic_alloc_mem": "MPI_Alloc_mem memory",
}
UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20}
CALLS = ("put", "get", "acc", "get_acc", "fetch_op", "cas", "rput", "rget", "racc", "rget_acc")
LAYOUTS = ("vector", "subarray", "indexed")

COPY_BOUND_BYTES = 1 << 10
LARGE_COPY_BYTES = 64 << 10  # from here on memcpy outweighs a call or a cache line's round trip
# The words that floors/binding.c has a bare form of.
BARE_WORDS = {
    *CALLS, "nothing", "replace", "no_op", "contended", "mutual", "flush", "flush_all",
    "flush_local", "wait", "sync", "burst", "lock", "lock_shared", "fence", "fence_chain",
} - {"racc", "rget_acc"}
ROUND_TRIP_EPOCHS = {"flush", "flush_all", "lock", "lock_shared", "lock_all", "pscw"}


@dataclass(frozen=True)
class Case:
    flavor: str
    words: tuple[str, ...]
    size: int

    @staticmethod
    def parse(name: str) -> "Case":
        match = re.fullmatch(r"(\w+)/(\w+(?:-\w+)*)/([1-9][0-9]*)([km]?)", name.lower())
        if not match:
            raise BenchError(f"'{name}' is not FLAVOR/WORDS/SIZE, such as allocate/put-flush/4K")
        flavor, words, number, unit = match.groups()
        if flavor not in FLAVOR_GROUPS:
            raise BenchError(f"'{flavor}' is no flavor; there are {', '.join(FLAVOR_GROUPS)}")
        return Case(flavor, tuple(words.split("-")), int(number) * UNITS[unit.upper()])

    def __str__(self) -> str:
        return f"{self.flavor}/{'-'.join(self.words)}/{size_text(self.size)}"

    def has(self, *words: str) -> bool:
        return any(word in self.words for word in words)

    def without(self, word: str) -> "Case":
        return Case(self.flavor, tuple(kept for kept in self.words if kept != word), self.size)

    @property
    def threaded(self) -> bool:
        return self.has("multiple", "threads")

    @property
    def target_absent(self) -> bool:
        """A peer that needs its target then waits for as long as the benchmark chooses."""
        return self.has("busy", "asleep")

    @property
    def contiguous(self) -> bool:
        return self.has(*CALLS) and not self.has(*LAYOUTS)

    @property
    def single_word(self) -> bool:
        return self.contiguous and self.size == 8

    @property
    def copy_bound(self) -> bool:
        return self.contiguous and self.size >= COPY_BOUND_BYTES

    def floor(self, one_node: bool) -> "Case | None":
        """The case of the floors program that this one cannot beat."""
        if self.target_absent or self.has("threads"):
            return None
        if one_node:
            return self._node_floor()
        # Between hosts, an origin need not wait for its target's post.
        waits = self._round_trip and not self.has("pscw")
        return Case("allocate", ("ucx",), self.size) if waits else None

    @property
    def _round_trip(self) -> bool:
        return self.has(*CALLS) and self.has(*ROUND_TRIP_EPOCHS)

    def _node_floor(self) -> "Case | None":
        mapped = FLAVOR_GROUPS[self.flavor] != "malloc memory"
        words = self.without("multiple").words
        plain_copy = self.has("put", "get", "rput", "rget") and self.size < LARGE_COPY_BYTES
        if mapped and BARE_WORDS.issuperset(words) and (self.size == 8 or plain_copy):
            return Case("allocate", words, self.size)
        needs_target = self._round_trip and (not mapped or self.has("pscw"))
        if self.contiguous and needs_target and self.size < LARGE_COPY_BYTES:
            return Case("allocate", ("cache_line",), 8)
        return Case("allocate", ("memcpy",), self.size) if self.copy_bound else None


def size_text(size: int) -> str:
    unit = max((unit for unit in UNITS if size % UNITS[unit] == 0), key=UNITS.__getitem__)
    return f"{size // UNITS[unit]}{unit}"


def floor_kind(floor: Case) -> str:
    return floor.words[0] if floor.has("ucx", "memcpy", "cache_line") else "binding"
