"""Runs the measuring program over a list of cases, going on past those that crash or hang."""

import os
import re
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from types import TracebackType

from .results import CRASHED, HUNG, OK, UNSUPPORTED, WRONG

GRACE_SECONDS = 2
# The lines of a failed job's output that say most, best first.
CAUSES = (r"^measure: (.*)", r"(Caught signal \d+ \([^:)]*\)?)", r"Signal: (.*)", r"(MPI_ERR_.*)",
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

    def __init__(self, command: Sequence[str], environment: Mapping[str, str],
                 timeout: float) -> None:
        self.timed_out = False
        self._timeout = timeout
        self._errors = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            command, env={**os.environ, **environment}, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=self._errors, start_new_session=True)

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 trace: TracebackType | None) -> None:
        # A launcher passes SIGTERM on to its ranks; SIGKILL alone would orphan them.
        with self._errors, self._process:
            for ending in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                    os.killpg(self._process.pid, ending)
                    self._process.wait(GRACE_SECONDS)

    def lines(self) -> Iterator[str]:
        """Ends when the job does, or when it has reported no case for too long."""
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        pending = b""
        deadline = time.monotonic() + self._timeout
        while select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]:
            chunk = os.read(pipe, 1 << 16)
            if not chunk:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(GRACE_SECONDS)
                return
            *complete, pending = (pending + chunk).split(b"\n")
            for line in complete:
                if line.startswith((b"job ", b"case ")):
                    deadline = time.monotonic() + self._timeout
                yield line.decode(errors="replace").strip()
            if time.monotonic() > deadline:
                break
        self.timed_out = True

    def errors(self) -> str:
        self._errors.seek(0)
        return self._errors.read(1 << 20).decode(errors="replace")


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


def run_cases(command: Sequence[str], environment: Mapping[str, str], cases: Sequence[str],
              timeout: float) -> Iterator[Outcome]:
    """Yields one outcome for each case, in order."""
    waiting = list(cases)
    while waiting:
        started = False
        with Job([*command, *waiting], environment, timeout) as job:
            for line in job.lines():
                started |= line.startswith("job ")
                outcome = _outcome(line)
                if outcome and waiting and outcome.case == waiting[0]:
                    waiting.pop(0)
                    yield outcome
            status = HUNG if job.timed_out else CRASHED
            detail = f"no answer in {timeout:g} s" if job.timed_out else cause_in(job.errors())
        # A job that never began would fare no better with the next case.
        for case in waiting[:1 if started else None]:
            waiting.remove(case)
            yield Outcome(case, status, detail=detail if started else f"at start: {detail}")
