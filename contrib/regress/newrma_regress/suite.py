"""The second stage: runs jobs of the MPI tests."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from newrma_bench import BenchError
from newrma_bench.peers import Peer

from . import commands, tap
from .checks import Check
from .open_mpi import OpenMpi

FOLDER = "test/mpi"
PLACEMENT = re.compile(r"(pretend-)?(node|spread|mixed|[1-9]\d*x[1-9]\d*)")


def job_names(tree: Path) -> list[str]:
    """The jobs of "make check"."""
    return subprocess.run(["make", "-s", "--no-print-directory",
                           "--eval", "names: ; @echo $(jobs)", "names"], cwd=tree / FOLDER,
                          capture_output=True, text=True, check=True).stdout.split()


def command_for(job: str, names: Sequence[str], script: Path) -> list[str]:
    """A job is one of the names, or PLACEMENT:PATTERN[,PATTERN]..."""
    name, colon, patterns = (part.strip() for part in job.lower().partition(":"))
    if not colon and name in names:
        return [str(script), name]
    if colon and PLACEMENT.fullmatch(name):
        return ["../support/launch", name, "./rma", "--verbose", "--",
                *patterns.replace(",", " ").split()]
    raise BenchError(f"the test '{job}' is not PLACEMENT:PATTERN,... (with node, spread, mixed or "
                     f"NxM for a placement), nor one of: {', '.join(names)}")


def plan(jobs: Sequence[str], tree: Path) -> dict[str, list[str]]:
    names = job_names(tree)
    script = Path(commands.configured(tree, "abs_top_srcdir"), FOLDER, "job")
    return {job: command_for(job, names, script) for job in jobs or names}


def run(job: str, command: Sequence[str], subject: Peer, mpi: OpenMpi, tree: Path,
        log: Path) -> list[Check]:
    environment = {"NEWRMA_TEST_OSC": subject.component, "OMPI_INFO": str(mpi.ompi_info),
                   **dict(subject.environment)}
    return tap.checks_of(f"tests.{job}", commands.run(command, tree / FOLDER, log, environment))
