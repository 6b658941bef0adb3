"""Runs every peer once a round, in rotating order, so that drift touches all alike."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path

from . import BenchError, machine
from .cases import Case
from .installations import OPEN_MPI
from .jobs import Job, Outcome, cause_in, run_cases
from .launchers import launcher
from .peers import Peer
from .placements import Placement
from .progress import Progress
from .results import FLOOR, OK, CaseRecord, Measurement, PeerRecord, PlacementRecord, Results
from .site import Site

Plan = Mapping[Placement, Mapping[Case, str]]
PROBE_CASE = "allocate/put-flush/8"
PROBE_SETTINGS = {"OMPI_MCA_osc_base_verbose": "10", "MPIR_CVAR_DEBUG_SUMMARY": "1"}


@dataclass(frozen=True)
class Settings:
    mode: str
    rounds: int
    seconds: float
    timeout: float
    cache: Path


@dataclass(frozen=True)
class Entry:
    """What one peer has to run in one placement."""

    peer: Peer
    program: Path
    cases: tuple[Case, ...]


def loaded_components(peer: Peer, output: str) -> set[str]:
    """What the library's own diagnostics say that it loaded."""
    if peer.installation.family == OPEN_MPI:
        return set(re.findall(r"components_open: found loaded component (\w+)", output))
    return {name.lower() for name in re.findall(r"==== (UCX|OFI) (?:netmod|dyn|Capab)", output)}


class Runner:
    def __init__(self, site: Site, settings: Settings, progress: Progress) -> None:
        self._site = site
        self._settings = settings
        self._progress = progress
        self._measurements: dict[tuple[str, str, str], Measurement] = {}

    def run(self, peers: Sequence[Peer], floor_peer: Peer, plan: Plan) -> Results:
        programs = {peer: self._build(peer) for peer in peers}
        records = [self._probe(peer, programs[peer], next(iter(plan))) for peer in peers]
        entries = {placement: list(self._entries(programs, floor_peer, placement, cases))
                   for placement, cases in plan.items()}
        for number in range(self._settings.rounds):
            for placement, order in entries.items():
                shift = number * len(order) // self._settings.rounds
                for entry in order[shift:] + order[:shift]:
                    self._run_entry(entry, placement, number)
        return Results(
            run={"tool_version": self._site.version, "mode": self._settings.mode,
                 "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
                 "rounds": self._settings.rounds, "seconds_per_case": self._settings.seconds,
                 "duration_seconds": round(self._progress.elapsed)},
            machine=machine.describe(),
            peers=records,
            placements=[PlacementRecord(p.name, p.ranks, len(p.hosts) or 1) for p in plan],
            cases=[CaseRecord(p.name, str(case), group, str(case.floor(p.one_node) or ""))
                   for p, cases in plan.items() for case, group in cases.items()],
            measurements=list(self._measurements.values()))

    def _build(self, peer: Peer) -> Path:
        self._progress.step(f"building for {peer.name}")
        return peer.installation.build(self._site.sources, self._settings.cache)

    def _probe(self, peer: Peer, program: Path, placement: Placement) -> PeerRecord:
        """A job of its own, since the diagnostics would disturb the timing."""
        self._progress.stage(f"checking {peer.name}")
        start = launcher(self._site, peer, placement)
        with Job([*start.command, str(program), "--iterations", "1", PROBE_CASE],
                 start.environment | PROBE_SETTINGS, self._settings.timeout) as job:
            output = "\n".join(job.lines()) + "\n" + job.errors()
        shape = re.search(r"^job ranks=(\d+) nodes=(\d+)", output, re.MULTILINE)
        expected = (placement.ranks, len(placement.hosts) or 1)
        if shape and tuple(map(int, shape.groups())) != expected:
            raise BenchError(f"{peer.name} ran {shape[1]} ranks on {shape[2]} nodes, "
                             f"not {expected[0]} on {expected[1]}")
        verified = loaded_components(peer, output) == {peer.component}
        if not verified:
            cause = "" if shape else f": {cause_in(output)}"
            self._progress.note(f"{peer.name} did not confirm loading {peer.component}{cause}")
        home = peer.installation
        return PeerRecord(peer.name, home.family, home.version, home.ucx_version(), peer.component,
                          dict(peer.environment), verified)

    def _entries(self, programs: Mapping[Peer, Path], floor_peer: Peer, placement: Placement,
                 cases: Mapping[Case, str]) -> Iterator[Entry]:
        for peer, program in programs.items():
            yield Entry(peer, program, tuple(filter(peer.runs, cases)))
        floors = dict.fromkeys(case.floor(placement.one_node) for case in cases)
        yield Entry(replace(floor_peer, name=FLOOR), self._site.floors,
                    tuple(floor for floor in floors if floor))

    def _run_entry(self, entry: Entry, placement: Placement, number: int) -> None:
        def measurement(case: str) -> Measurement:
            key = (placement.name, case, entry.peer.name)
            return self._measurements.setdefault(key, Measurement(*key))

        # A case that was refused or has failed is not tried again.
        cases = [case for case in entry.cases if measurement(str(case)).status == OK]
        if cases:
            self._progress.stage(f"round {number + 1} of {self._settings.rounds}, "
                                 f"{placement.name}, {entry.peer.name}")
        start = launcher(self._site, entry.peer, placement)
        command = [*start.command, str(entry.program), "--seconds", str(self._settings.seconds)]
        # The thread level is a whole job's.
        for threaded in (False, True):
            names = [str(case) for case in cases if case.threaded == threaded]
            outcomes = run_cases(command, start.environment, names, self._settings.timeout)
            for done, outcome in enumerate(outcomes, 1):
                self._progress.step(f"{done}/{len(names)} {outcome.case}")
                _record(measurement(outcome.case), outcome)


def _record(measurement: Measurement, outcome: Outcome) -> None:
    measurement.status = outcome.status
    measurement.detail = outcome.detail
    if outcome.status == OK:
        measurement.ns.append(outcome.figures["ns"])
        measurement.p99_ns.append(outcome.figures["p99_ns"])
        measurement.segments.append(outcome.figures["segments"])
        measurement.background.append(outcome.figures["background"])
