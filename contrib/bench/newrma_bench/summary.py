"""The tables that describe a run."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean, median

from .analysis import GOAL_OVER_FLOOR, GOAL_RATIO, Estimate, Mean, Row, mean_ratio
from .cases import FLAVOR_GROUPS, Case
from .results import FAILURES, OK, Measurement, PeerRecord, Results
from .tables import Table, digits, duration

WORST_GAPS = 25
NOTABLE_SHARE = 0.001
CASE_COLUMNS = ("case", ">time", ">spread", "best peer", ">its time", ">spread", ">ratio",
                "quartiles", ">floor", "kind", ">over floor")
Line = tuple[str, Mean | None]


def _time(measurement: Measurement | None) -> str:
    if not measurement:
        return ""
    return duration(median(measurement.ns)) if measurement.status == OK else measurement.status


def _spread(measurement: Measurement | None) -> str:
    return f"{Estimate.of(measurement.ns).spread:.0%}" if measurement else ""


def _case_cells(row: Row) -> list[str]:
    ratio = row.ratio
    return [str(row.case), _time(row.subject), _spread(row.ours),
            row.best.peer if row.best else "", _time(row.best), _spread(row.best),
            digits(ratio.value) if ratio else "",
            f"{digits(ratio.low)}-{digits(ratio.high)}{' LOST' * row.lost}" if ratio else "",
            _time(row.floor), row.floor_kind,
            digits(row.over_floor) if row.over_floor else ""]


class Summary:
    def __init__(self, results: Results, subject: PeerRecord, rows: Sequence[Row]) -> None:
        self.results = results
        self.subject = subject
        self.rows = rows
        self.placements = list(dict.fromkeys(row.placement for row in rows))
        # Where the target stays away, the benchmark's own choice of pause would set the ratio.
        self.scored = [row for row in rows if not row.case.target_absent]

    def details(self, every_peer: bool) -> list[Table]:
        tables = [self._cases(placement) for placement in self.placements]
        if every_peer:
            tables += [self._every_peer(placement) for placement in self.placements]
            tables += [self._segments(), self._other_threads()]
        return [table for table in (*tables, self._absent_target()) if table.rows]

    def verdicts(self) -> list[Table]:
        tables = (self._failures(), self._gaps(), self._lost(),
                  self._means("Against itself (above 1: the first is faster)", self._own_lines()),
                  self._means("Geometric means of the ratios (above 1: faster than the peer)",
                              self._rival_lines()))
        return [table for table in tables if table.rows]

    def setup(self) -> list[Table]:
        facts = self.results.run | self.results.machine | {
            f"placement {p.name}": f"{p.ranks} ranks on {p.nodes} node{'s' * (p.nodes > 1)}"
            for p in self.results.placements}
        peers = [[peer.name, f"{peer.library} {peer.version}", peer.ucx_version,
                  "yes" if peer.verified else "no"] for peer in self.results.peers]
        return [Table("Peers", ("peer", "library", "UCX", "component confirmed"), peers),
                Table("Run", ("", "value"), [[key.replace("_", " "), str(value)]
                                             for key, value in facts.items()])]

    def peers_in(self, placement: str) -> list[str]:
        """Those that did more there than refuse every case."""
        seen = {found.peer for row in self.rows if row.placement == placement
                for found in row.by_peer.values() if found.status in (OK, *FAILURES)}
        return [peer.name for peer in self.results.peers if peer.name in seen]

    def _cases(self, placement: str) -> Table:
        return Table(f"{self.subject.name} on {placement}, time for one operation", CASE_COLUMNS,
                     [_case_cells(row) for row in self.rows if row.placement == placement])

    def _every_peer(self, placement: str) -> Table:
        peers = self.peers_in(placement)
        return Table(f"Every peer on {placement}", ["case", *(f">{name}" for name in peers)],
                     [[str(row.case), *(_time(row.by_peer.get(name)) for name in peers)]
                      for row in self.rows if row.placement == placement])

    def _segments(self) -> Table:
        peers = [peer.name for peer in self.results.peers]
        rows = []
        for row in self.scored:
            if not row.one_node and row.case.single_word:
                found = (row.timed(name) for name in peers)
                rows.append([row.placement, str(row.case),
                             *(f"{median(one.segments):.2f}" if one else "" for one in found)])
        return Table("TCP segments that the origin's host sends for one operation",
                     ["placement", "case", *(f">{name}" for name in peers)], rows)

    def _other_threads(self) -> Table:
        shares: dict[tuple[str, str], list[float]] = defaultdict(list)
        for row in self.scored:
            for found in row.by_peer.values():
                if found.status == OK and not row.case.threaded:
                    shares[row.placement, found.peer] += found.background
        return Table("Share of a core that a library's own threads take while the ranks poll",
                     ("placement", "peer", ">mean"),
                     [[*key, f"{fmean(values):.2%}"] for key, values in shares.items()
                      if fmean(values) >= NOTABLE_SHARE])

    def _absent_target(self) -> Table:
        rows = [[row.placement, str(row.case), found.peer, _time(found),
                 duration(median(found.p99_ns))]
                for row in self.rows if row.case.has("busy")
                for found in row.by_peer.values() if found.status == OK]
        return Table("While the target computes",
                     ("placement", "case", "peer", ">median", ">99th percentile"), rows)

    def _failures(self) -> Table:
        cases = defaultdict(list)
        for found in (found for row in self.rows for found in row.by_peer.values()):
            if found.status in FAILURES:
                cases[found.peer, found.placement, found.status, found.detail].append(found.case)
        rows = [[peer, placement, status, first + f" and {len(more)} more" * bool(more), detail]
                for (peer, placement, status, detail), (first, *more) in cases.items()]
        return Table("Failures", ("peer", "placement", "status", "case", "cause"), sorted(rows))

    def _gaps(self) -> Table:
        short = sorted(((row.gap, row) for row in self.scored if row.gap and row.gap > 1),
                       key=lambda pair: -pair[0])
        return Table(f"Worst gaps: {len(short)} of {len(self.scored)} cases are neither "
                     f"{GOAL_RATIO:g}x the best peer nor within {GOAL_OVER_FLOOR - 1:.0%} of "
                     "the floor", (">gap", "placement", *CASE_COLUMNS),
                     [[digits(gap), row.placement, *_case_cells(row)]
                      for gap, row in short[:WORST_GAPS]])

    def _lost(self) -> Table:
        lost = sorted((row for row in self.rows if row.lost),
                      key=lambda row: row.ratio.value if row.ratio else 0)
        return Table(f"Lost cases: {len(lost)} slower than the best peer beyond the spread",
                     ("placement", *CASE_COLUMNS),
                     [[row.placement, *_case_cells(row)] for row in lost])

    def _means(self, title: str, lines: Iterator[Line]) -> Table:
        rows = [[label, str(mean.count), digits(mean.overall),
                 *(digits(mean.by_placement[name]) if name in mean.by_placement else ""
                   for name in self.placements),
                 digits(mean.worst_ratio), f"{mean.worst.placement} {mean.worst.case}"]
                for label, mean in lines if mean]
        return Table(title, ["", ">cases", ">mean", *(f">{name}" for name in self.placements),
                             ">worst", "worst case"], rows)

    def _rival_lines(self) -> Iterator[Line]:
        def against_best(keep: Callable[[Row], bool]) -> Mean | None:
            return mean_ratio(filter(keep, self.scored), lambda row: row.best)

        yield "best peer of each case", against_best(lambda row: True)
        for memory in dict.fromkeys(FLAVOR_GROUPS.values()):
            yield f"- {memory}", against_best(lambda row: FLAVOR_GROUPS[row.case.flavor] == memory)
        for group in dict.fromkeys(row.group for row in self.scored):
            yield f"- {group}", against_best(lambda row: row.group == group)
        yield "osc/ucx", mean_ratio(self.scored, lambda row: row.best_of("ucx"))
        ground = [row for row in self.scored if row.one_node and row.case.flavor == "allocate"]
        for label, copy_bound in (("not copy-bound", False), ("copy-bound", True)):
            yield f"osc/sm, MPI_Win_allocate, {label}", mean_ratio(
                (row for row in ground if row.case.copy_bound == copy_bound),
                lambda row: row.best_of("sm"))
        for kind in ("binding", "memcpy", "cache_line", "ucx"):
            yield f"floor: {kind}", mean_ratio(
                (row for row in self.scored if row.floor_kind == kind), lambda row: row.floor)

    def _own_lines(self) -> Iterator[Line]:
        ours = {(row.placement, row.case): row.ours for row in self.rows}

        def against(word: str, twin: Callable[[Case], Case]) -> Mean | None:
            return mean_ratio((row for row in self.rows if word in str(row.case)),
                              lambda row: ours.get((row.placement, twin(row.case))))

        def one_thread(case: Case) -> Case:
            return replace(case, words=(*case.without("threads").words, "multiple"))

        yield "MPI_Alloc_mem memory, MPI_Win_allocate", against(
            "alloc_mem", lambda case: replace(case, flavor="allocate"))
        yield "MPI_THREAD_MULTIPLE, MPI_THREAD_SINGLE", against(
            "multiple", lambda case: case.without("multiple"))
        yield "two threads, one thread", against("threads", one_thread)
        rivals = self.rows[0].rivals
        for peer in self.results.peers:
            if peer != self.subject and peer not in rivals:
                yield f"{self.subject.name}, {peer.name}", mean_ratio(
                    self.scored, lambda row: row.timed(peer.name))
