"""The commands."""

import json
import shlex
import signal
import subprocess
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict

from . import BenchError, options, peers, placements, plan, regression, report, results
from .analysis import Row, rows_of, subject_of
from .installations import Installation
from .launchers import launcher
from .placements import HOSTFILE, NODE, TEST_HOSTS, Placement
from .progress import Progress
from .runner import Plan, Runner, Settings
from .site import Site
from .summary import Summary
from .tables import Table

EXIT_FAILED, EXIT_USAGE, EXIT_SLOWER = (1, 2, 3)
# A case takes a few times its budget: to warm up and calibrate, or to wait for an absent target.
BUDGETS_PER_CASE = 20


def _placements(given: Namespace) -> list[Placement]:
    names = given.placement or ([HOSTFILE] if given.hostfile else [NODE, TEST_HOSTS])
    if (HOSTFILE in names) != bool(given.hostfile):
        raise BenchError("--hostfile FILE and the placement 'hostfile' need each other")
    return [placements.on_node(given.ranks or 2) if name == NODE
            else placements.on_test_hosts() if name == TEST_HOSTS
            else placements.on_hostfile(given.hostfile, given.ranks) for name in names]


def _usable(site: Site, given: Namespace, progress: Progress) -> list[Placement]:
    wanted = _placements(given)
    if placements.on_test_hosts() in wanted:
        trial = subprocess.run([site.hosts, "1", "true"], capture_output=True, text=True,
                               check=False)
        if trial.returncode != 0:
            cause = f"test hosts cannot be made here: {trial.stderr.strip()}"
            if given.placement:
                raise BenchError(cause)
            progress.note(f"{cause}; running on one node only")
            wanted.remove(placements.on_test_hosts())
    return wanted


def _plan(given: Namespace, where: Sequence[Placement]) -> Plan:
    selection = plan.Selection(given.case, given.flavor)
    chosen = {place: plan.choose(given.mode, place.one_node, selection) for place in where}
    plan.require_all_matched(selection, [e for cases in chosen.values() for e in cases.items()])
    return {place: cases for place, cases in chosen.items() if cases}


def _installations(site: Site, given: Namespace) -> list[Installation]:
    found = [Installation.inspect("", site.mpicc, site.mpirun),
             *map(Installation.from_option, given.mpi)]
    if len({installation.name for installation in found}) < len(found):
        raise BenchError("two installations have the same name: write --mpi NAME=PREFIX")
    return found


def _present(given: Namespace, summary: Summary) -> None:
    details = [] if given.summary else summary.details(given.all_peers)
    print("\n".join(table.as_text() for table in details + summary.verdicts()))
    if given.report:
        print(f"The report is {report.write(summary, given.report)}")


def _run(site: Site, given: Namespace) -> int:
    progress = Progress()
    installations = _installations(site, given)
    contestants = peers.choose(given.peer, installations, given.mode != plan.QUICK)
    planned = _plan(given, _usable(site, given, progress))
    if given.json and (given.json.is_dir() or not given.json.parent.is_dir()):
        raise BenchError(f"cannot write {given.json}: give a file in a folder that exists")
    settings = Settings(given.mode, given.rounds or (3 if given.mode == plan.QUICK else 5),
                        given.seconds, given.timeout + BUDGETS_PER_CASE * given.seconds,
                        given.cache.absolute())
    try:
        result = Runner(site, settings, progress).run(
            contestants, peers.parse(peers.FLOOR_PEER, installations), planned)
    finally:
        progress.clear()
    if given.json:
        result.save(given.json)
    subject = subject_of(result, None)
    rows = rows_of(result, subject)
    _present(given, Summary(result, subject, rows))
    if any(row.subject and row.subject.status in results.FAILURES for row in rows):
        return EXIT_FAILED
    if not any(row.ours for row in rows):
        raise BenchError(f"{subject.name} refused every case")
    return 0


def _show(_site: Site, given: Namespace) -> int:
    result = results.load(given.result)
    subject = subject_of(result, given.subject)
    selection = plan.Selection(given.case, given.flavor)
    rows = [row for row in rows_of(result, subject)
            if row.subject and selection.admits(row.case, row.group)
            and (not given.placement or row.placement in given.placement)]
    plan.require_all_matched(selection, [(row.case, row.group) for row in rows])
    _present(given, Summary(result, subject, rows))
    return 0


def _compare(_site: Site, given: Namespace) -> int:
    def rows(result: results.Results) -> list[Row]:
        return rows_of(result, subject_of(result, name))

    current = results.load(given.current)
    name = subject_of(current, given.subject).name
    findings = regression.compare(rows(results.load(given.stored)), rows(current), given.tolerance)
    print(regression.table(findings).as_text())
    if given.json:
        given.json.write_text(json.dumps([asdict(found) for found in findings], indent=1) + "\n")
    verdicts = {found.verdict for found in findings}
    if regression.FAILED in verdicts:
        return EXIT_FAILED
    return EXIT_SLOWER if regression.SLOWER in verdicts else 0


def _list(_site: Site, given: Namespace) -> int:
    for place, cases in _plan(given, _placements(given)).items():
        rows = [[str(case), group, str(case.floor(place.one_node) or "")]
                for case, group in cases.items()]
        print(Table(f"{place.name}: {len(rows)} cases", ("case", "group", "floor"), rows).as_text())
    return 0


def _command(site: Site, given: Namespace) -> int:
    contestants = peers.choose(given.peer, _installations(site, given), with_variants=False)
    for place, cases in _plan(given, _placements(given)).items():
        for peer in contestants:
            start = launcher(site, peer, place)
            program = peer.installation.build(site.sources, given.cache.absolute())
            settings = (f"{name}={value}" for name, value in start.environment.items())
            print(f"# {peer.name} on {place.name}")
            print(shlex.join(["env", *settings, *start.command, str(program), "--seconds", "5",
                              *map(str, cases)]))
    return 0


def main(site: Site, arguments: Sequence[str]) -> int:
    given = options.parse(arguments, site.version)
    # Ending by an exception takes the running job down too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    commands = {"run": _run, "show": _show, "compare": _compare, "list": _list,
                "command": _command}
    try:
        return commands[given.command](site, given)
    except (BenchError, OSError) as error:
        print(f"newrma-bench: {error}", file=sys.stderr)
        return EXIT_USAGE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
