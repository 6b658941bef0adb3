"""Medians, paired ratios and geometric means. A ratio above 1 favours the subject."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean, median, quantiles

from . import BenchError
from .cases import Case, floor_kind
from .installations import OPEN_MPI
from .results import FLOOR, OK, Measurement, PeerRecord, Results

# The project's goal for a case: this many times the best peer's speed, or this close to the floor.
GOAL_RATIO = 2.0
GOAL_OVER_FLOOR = 1.15


@dataclass(frozen=True)
class Estimate:
    """The median of the rounds, between their quartiles."""

    low: float
    value: float
    high: float

    @staticmethod
    def of(values: Sequence[float]) -> "Estimate":
        if len(values) == 1:
            return Estimate(values[0], values[0], values[0])
        return Estimate(*quantiles(values, method="inclusive"))

    @property
    def spread(self) -> float:
        return (self.high - self.low) / 2 / self.value


def paired_ratio(other: Measurement, subject: Measurement) -> Estimate:
    return Estimate.of([theirs / ours for theirs, ours in zip(other.ns, subject.ns)])


def fastest(measurements: Iterable[Measurement | None]) -> Measurement | None:
    timed = [found for found in measurements if found and found.status == OK]
    timed.sort(key=lambda found: median(found.ns))
    return timed[0] if timed else None


@dataclass(frozen=True)
class Row:
    """One case in one placement."""

    placement: str
    one_node: bool
    case: Case
    group: str
    by_peer: dict[str, Measurement]
    subject: Measurement | None
    rivals: tuple[PeerRecord, ...]
    floor_kind: str

    def timed(self, peer: str) -> Measurement | None:
        return fastest([self.by_peer.get(peer)])

    @cached_property
    def floor(self) -> Measurement | None:
        return self.timed(FLOOR)

    @cached_property
    def ours(self) -> Measurement | None:
        return fastest([self.subject])

    @cached_property
    def best(self) -> Measurement | None:
        return fastest(self.by_peer.get(rival.name) for rival in self.rivals)

    @cached_property
    def ratio(self) -> Estimate | None:
        return self.ratio_to(self.best)

    def ratio_to(self, other: Measurement | None) -> Estimate | None:
        return paired_ratio(other, self.ours) if other and self.ours else None

    def best_of(self, component: str) -> Measurement | None:
        """The best of one Open MPI component, over the installations."""
        return fastest(self.by_peer.get(rival.name) for rival in self.rivals
                       if (rival.library, rival.component) == (OPEN_MPI, component))

    @property
    def lost(self) -> bool:
        """Slower than the best peer beyond the spread of the paired rounds."""
        return self.ratio is not None and self.ratio.high < 1

    @property
    def over_floor(self) -> float | None:
        ratio = self.ratio_to(self.floor)
        return 1 / ratio.value if ratio else None

    @property
    def gap(self) -> float | None:
        """The speed-up still needed to reach the goal, which is never to be behind a peer."""
        if not self.ratio:
            return None
        needed = GOAL_RATIO / self.ratio.value
        if self.over_floor:
            needed = min(needed, self.over_floor / GOAL_OVER_FLOOR)
        return max(needed, 1 / self.ratio.value)


def subject_of(results: Results, name: str | None) -> PeerRecord:
    for peer in results.peers:
        if not name or peer.name.lower() == name.strip().lower():
            return peer
    raise BenchError(f"'{name}' is not among {', '.join(peer.name for peer in results.peers)}")


def rivals_of(results: Results, subject: PeerRecord) -> tuple[PeerRecord, ...]:
    """The subject's own variants are no rivals, unless there is nothing else to compare with."""
    def base(peer: PeerRecord) -> str:
        return peer.name.partition("+")[0]

    others = tuple(peer for peer in results.peers if peer != subject)
    return tuple(peer for peer in others if base(peer) != base(subject)) or others


def rows_of(results: Results, subject: PeerRecord) -> list[Row]:
    measured: dict[tuple[str, str], dict[str, Measurement]] = defaultdict(dict)
    for found in results.measurements:
        measured[found.placement, found.case][found.peer] = found
    nodes = {placement.name: placement.nodes for placement in results.placements}
    rivals = rivals_of(results, subject)
    rows = []
    for case in results.cases:
        by_peer = measured[case.placement, case.name]
        rows.append(Row(case.placement, nodes[case.placement] == 1, Case.parse(case.name),
                        case.group, by_peer, by_peer.get(subject.name), rivals,
                        floor_kind(Case.parse(case.floor)) if case.floor else ""))
    return rows


@dataclass(frozen=True)
class Mean:
    """A geometric mean in which each placement weighs the same, however many cases it has."""

    overall: float
    by_placement: dict[str, float]
    count: int
    worst: Row
    worst_ratio: float


def mean_ratio(rows: Iterable[Row], other: Callable[[Row], Measurement | None]) -> Mean | None:
    ratios = [(ratio.value, row) for row in rows if (ratio := row.ratio_to(other(row)))]
    if not ratios:
        return None
    placements = dict.fromkeys(row.placement for _, row in ratios)
    means = {name: geometric_mean(ratio for ratio, row in ratios if row.placement == name)
             for name in placements}
    worst_ratio, worst = min(ratios, key=lambda pair: pair[0])
    return Mean(geometric_mean(means.values()), means, len(ratios), worst, worst_ratio)
