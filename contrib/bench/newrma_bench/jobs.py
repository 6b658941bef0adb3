"""Runs the measuring program over a list of cases, going on past those that crash or hang."""

import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from .results import CRASHED, HUNG, OK, UNSUPPORTED, WRONG

GRACE_SECONDS = 2
# The lines of a failed job's output that say most, best first.
CAUSES = (r"^measure: (.*)", r"(Caught signal \d+ \([^:)]*\)?)", r"Signal: (.*)", r"(MPI_ERR_.*)",
          r"(Fatal error in .*)",
          r"(A requested component was not found)", r"(?i)^(.*(?:assert|error|fail).*)",
          r"^(.*\w.*)")


@dataclass(frozen=True)
class Outcome:
    case: str
    status: str
    figures: Mapping[str, float] = field(default_factory=dict)
    detail: str = ""


class Job:
    """A launcher and its processes. It ends with the block, whatever state they are in."""

    def __init__(self, command: Sequence[str], environment: Mapping[str, str]) -> None:
        self.timed_out = False
        self._unread = b""
        self._errors = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            command, env={**os.environ, **environment}, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=self._errors, start_new_session=True)

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_exception: object) -> None:
        # A launcher passes SIGTERM on to its ranks; SIGKILL alone would orphan them.
        with self._errors, self._process:
            for ending in (signal.SIGTERM, signal.SIGKILL):
                if self._process.poll() is None:
                    os.killpg(self._process.pid, ending)
                    self.wait()

    def wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)

    def lines(self, timeout: float) -> Iterator[str]:
        """Goes on from the last line read, until the job ends or the time is up."""
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        deadline = time.monotonic() + timeout
        while True:
            while b"\n" in self._unread:
                line, _, self._unread = self._unread.partition(b"\n")
                yield line.decode(errors="replace").strip()
            left = deadline - time.monotonic()
            self.timed_out = left <= 0 or not select.select([pipe], [], [], left)[0]
            chunk = b"" if self.timed_out else os.read(pipe, 1 << 16)
            if not chunk:
                return
            self._unread += chunk

    def errors(self) -> str:
        return os.pread(self._errors.fileno(), 1 << 20, 0).decode(errors="replace")


@dataclass(frozen=True)
class Turns:
    """Makes a job sleep before each case: its ranks wait for a byte each from a FIFO."""

    folder: Path
    ranks: int


@contextmanager
def _gate(turns: Turns | None) -> Iterator[tuple[list[str], Callable[[], object]]]:
    """Gives the program's options, and a function that lets it run one case."""
    if not turns:
        yield [], lambda: None
        return
    with tempfile.TemporaryDirectory(dir=turns.folder) as folder:
        path = Path(folder, "turns")
        os.mkfifo(path)
        tokens = bytes(turns.ranks)
        with path.open("r+b", buffering=0) as fifo:
            yield ["--turns", str(path)], lambda: fifo.write(tokens)


def cause_in(output: str) -> str:
    for pattern in CAUSES:
        if match := re.search(pattern, output, re.MULTILINE):
            return " ".join(match[1].split())[:160]
    return "ended with no message"


def _outcome(line: str) -> Outcome | None:
    match = re.fullmatch(rf"case (\S+) ({OK}|{WRONG}|{UNSUPPORTED})((?: \w+=-?[0-9.]+)*)", line)
    if not match:
        return None
    pairs = (pair.split("=") for pair in match[3].split())
    return Outcome(match[1], match[2], {name: float(value) for name, value in pairs})


def _await_outcome(job: Job, case: str, timeout: float) -> Outcome:
    for line in job.lines(timeout):
        outcome = _outcome(line)
        if outcome and outcome.case == case:
            return outcome
    return _failure(job, case, timeout)


def _failure(job: Job, case: str, timeout: float) -> Outcome:
    if job.timed_out:
        return Outcome(case, HUNG, detail=f"no answer in {timeout:.0f} s")
    job.wait()
    return Outcome(case, CRASHED, detail=cause_in(job.errors()))


def run_cases(command: Sequence[str], environment: Mapping[str, str], cases: Sequence[str],
              timeout: float, turns: Turns | None) -> Generator[Outcome, None, None]:
    """Yields an outcome for each case, in order. With turns, nothing runs between the yields."""
    waiting = list(cases)
    while waiting:
        with (_gate(turns) as (options, grant),
              Job([*command, *options, *waiting], environment) as job):
            if not any(line.startswith("job ") for line in job.lines(timeout)):
                # It would fare no better with the next case.
                failure = _failure(job, "", timeout)
                last = [Outcome(case, failure.status, detail=f"at start: {failure.detail}")
                        for case in waiting]
                waiting.clear()
            while waiting:
                grant()
                last = [_await_outcome(job, waiting.pop(0), timeout)]
                if last[0].status in (CRASHED, HUNG):
                    break
                if waiting:
                    yield last[0]
                else:
                    job.wait()
        yield from last
