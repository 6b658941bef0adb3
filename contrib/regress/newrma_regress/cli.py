"""Takes a run through its stages, and writes the reports whichever way it ends."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from subprocess import SubprocessError

from newrma_bench import BenchError, peers
from newrma_bench.analysis import Row
from newrma_bench.progress import Progress

from . import build, commands, open_mpi, options, report, speed, suite
from .checks import Check, Verdict, gravest

TREE = "regress-build"
FILES = JUNIT, SUMMARY, RESULT, BUILD_LOG, TEST_LOG, BENCH_LOG = (
    "junit.xml", "summary.md", "bench.json", "build.log", "tests.log", "bench.log")
SET_UP_ERRORS = (BenchError, OSError, SubprocessError)


class Run:
    """Making one checks all the input that can be checked before the build."""

    def __init__(self, given: Namespace, source: Path, progress: Progress) -> None:
        self._given = given
        self._source = source
        self._progress = progress
        self._output: Path = given.output
        self._tree = self._output / TREE
        self._mpi = open_mpi.find(given.open_mpi)
        home = [self._mpi.installation]
        self._subject = peers.parse(given.osc, home)
        if not given.peer:
            given.peer = [peer.name for peer in peers.choose([], home, with_variants=False)
                          if peer.component not in ("newrma", self._subject.component)]
        everyone = peers.choose([given.osc, *given.peer], home, with_variants=False)
        self._uses_newrma = any(peer.component == "newrma" for peer in everyone)
        if given.baseline == self._output / RESULT:
            raise BenchError(f"this run would overwrite its baseline: copy {given.baseline} first")
        self._stored = speed.load(given.baseline, self._subject.name) if given.baseline else None
        if given.reuse_build and not self._is_built_for_this_mpi():
            raise BenchError(f"{self._output} holds no build against {self._mpi.prefix}")

    @property
    def title(self) -> str:
        return (f"osc/{self._subject.name} on Open MPI {self._mpi.version} in {self._mpi.prefix}"
                + ("" if self._stored else " (speed not compared: no baseline)"))

    def checks(self) -> Iterator[Check]:
        for check in self._build():
            yield check
            if check.is_fault:
                return
        yield from self._test()
        yield from speed.judge(self._measure, self._stored, self._given.tolerance)

    def _is_built_for_this_mpi(self) -> bool:
        return ((self._tree / "config.status").exists()
                and commands.configured(self._tree, "OMPI_INFO") == str(self._mpi.ompi_info)
                and commands.configured(self._tree, "OMPI_VERSION") == self._mpi.version)

    def _build(self) -> Iterator[Check]:
        self._progress.stage("building")
        log = self._output / BUILD_LOG
        if not self._given.reuse_build:
            arguments = [*self._mpi.configure_options, *self._given.configure]
            yield build.configure(self._source, arguments, self._tree, log)
        yield from build.make(self._uses_newrma, self._tree, log)
        yield build.load(self._subject.component, self._mpi, self._tree, log)

    def _test(self) -> Iterator[Check]:
        verdicts = set()
        for job, command in suite.plan(self._given.test, self._tree).items():
            self._progress.stage(f"testing {job}")
            for check in suite.run(job, command, self._subject, self._mpi, self._tree,
                                   self._output / TEST_LOG):
                verdicts.add(check.verdict)
                yield check
        if verdicts == {Verdict.SKIPPED}:
            raise BenchError("every chosen test was skipped")

    def _measure(self) -> list[Row]:
        self._progress.stage("timing")
        return speed.measure(options.for_benchmark(self._given), self._subject.name, self._tree,
                             self._output / RESULT, self._output / BENCH_LOG)


def _check_and_report(given: Namespace, source: Path) -> Verdict:
    progress = Progress()
    run = Run(given, source, progress)
    given.output.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        (given.output / name).unlink(missing_ok=True)
    checks = []
    try:
        for check in run.checks():
            checks.append(check)
    except SET_UP_ERRORS as error:
        checks.append(Check("set-up", "run", Verdict.UNCHECKED, str(error)))
    finally:
        progress.clear()
    tables = report.summary(run.title, checks)
    (given.output / JUNIT).write_text(report.junit(run.title, checks), encoding="utf-8")
    (given.output / SUMMARY).write_text("\n".join(table.as_markdown() for table in tables),
                                        encoding="utf-8")
    print(*(table.as_text() for table in tables), f"Reports and logs: {given.output}", sep="\n")
    return gravest(checks)


def main(version: str, source: Path, arguments: Sequence[str]) -> int:
    given = options.parse(arguments, version)
    # Ending by an exception takes the running command down too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return _check_and_report(given, source).status
    except SET_UP_ERRORS as error:
        print(f"newrma-regress: {error}", file=sys.stderr)
        return Verdict.UNCHECKED.status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
