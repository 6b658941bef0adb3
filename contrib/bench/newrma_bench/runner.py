"""Runs the rounds. Peers run each case one right after another, so drift touches all alike."""

import re
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from itertools import product
from pathlib import Path
from typing import NamedTuple

from . import BenchError, machine
from .cases import Case
from .installations import OPEN_MPI
from .jobs import Job, Outcome, Turns, cause_in, run_cases
from .launchers import launcher
from .peers import Peer
from .placements import HOSTFILE, Placement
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


class Step(NamedTuple):
    peer: Peer
    case: Case
    program_case: Case  # what the program is asked to run: the case itself, or its floor


def schedule(peers: Sequence[Peer], floor_peer: Peer, cases: Iterable[Case], one_node: bool,
             shift: int) -> list[Step]:
    """Case by case, each with its floor. The shift rotates the order of the peers."""
    order = deque(peers)
    order.rotate(-shift)
    steps = []
    for case in cases:
        steps += [Step(peer, case, case) for peer in order if peer.runs(case)]
        if floor := case.floor(one_node):
            steps.append(Step(floor_peer, case, floor))
    return steps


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
        self._programs: dict[Peer, Path] = {}
        self._measurements: dict[tuple[str, str, str], Measurement] = {}

    def run(self, peers: Sequence[Peer], floor_peer: Peer, plan: Plan) -> Results:
        floor_peer = replace(floor_peer, name=FLOOR)
        self._programs = {peer: self._build(peer) for peer in peers}
        self._programs[floor_peer] = self._site.floors
        records = [self._probe(peer, next(iter(plan)), peer == peers[0]) for peer in peers]
        rounds = self._settings.rounds
        # The thread level is a whole job's, so threaded cases go in jobs of their own.
        for number, placement, threaded in product(range(rounds), plan, (False, True)):
            if cases := [case for case in plan[placement] if case.threaded == threaded]:
                self._progress.stage(f"round {number + 1} of {rounds}, {placement.name}"
                                     + ", threads" * threaded)
                self._run_steps(placement, schedule(peers, floor_peer, cases, placement.one_node,
                                                    number * len(peers) // rounds))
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

    def _probe(self, peer: Peer, placement: Placement, is_subject: bool) -> PeerRecord:
        """A job of its own, since the diagnostics would disturb the timing."""
        self._progress.stage(f"checking {peer.name}")
        start = launcher(self._site, peer, placement)
        with Job([*start.command, str(self._programs[peer]), "--iterations", "1", PROBE_CASE],
                 start.environment | PROBE_SETTINGS) as job:
            output = "\n".join(job.lines(self._settings.timeout)) + "\n" + job.errors()
        shape = re.search(r"^job ranks=(\d+) nodes=(\d+)", output, re.MULTILINE)
        expected = (placement.ranks, len(placement.hosts) or 1)
        if shape and tuple(map(int, shape.groups())) != expected:
            raise BenchError(f"{peer.name} ran {shape[1]} ranks on {shape[2]} nodes, "
                             f"not {expected[0]} on {expected[1]}")
        verified = loaded_components(peer, output) == {peer.component}
        if not verified and not shape:
            fault = f"{peer.name} is not installed, or its job cannot start: {cause_in(output)}"
            if is_subject:
                raise BenchError(fault)
            self._progress.note(fault)
        elif not verified:
            self._progress.note(f"{peer.name} did not confirm loading {peer.component} alone")
        home = peer.installation
        return PeerRecord(peer.name, home.family, home.version, home.ucx_version(), peer.component,
                          dict(peer.environment), verified)

    def _measurement(self, placement: Placement, step: Step) -> Measurement:
        key = (placement.name, str(step.case), step.peer.name)
        return self._measurements.setdefault(key, Measurement(*key))

    def _run_steps(self, placement: Placement, steps: Sequence[Step]) -> None:
        """Keeps a job for each peer. On this machine they take turns; elsewhere each runs whole."""
        # A case that was refused or has failed is not tried again.
        steps = [step for step in steps if self._measurement(placement, step).status == OK]
        peers = list(dict.fromkeys(step.peer for step in steps))
        turns = None
        if placement.name == HOSTFILE:
            steps.sort(key=lambda step: peers.index(step.peer))
        else:
            turns = Turns(self._settings.cache, placement.ranks)
        with ExitStack() as stack:
            jobs = {}
            for peer in peers:
                start = launcher(self._site, peer, placement)
                command = [*start.command, str(self._programs[peer]),
                           "--seconds", str(self._settings.seconds)]
                names = [str(step.program_case) for step in steps if step.peer == peer]
                jobs[peer] = stack.enter_context(closing(
                    run_cases(command, start.environment, names, self._settings.timeout, turns)))
            for done, step in enumerate(steps):
                self._progress.step(f"{done / len(steps):.0%} {step.case} {step.peer.name}")
                _record(self._measurement(placement, step), next(jobs[step.peer]))


def _record(measurement: Measurement, outcome: Outcome) -> None:
    measurement.status = outcome.status
    measurement.detail = outcome.detail
    if outcome.status == OK:
        measurement.ns.append(outcome.figures["ns"])
        measurement.p99_ns.append(outcome.figures["p99_ns"])
        measurement.segments.append(outcome.figures["segments"])
        measurement.background.append(outcome.figures["background"])
