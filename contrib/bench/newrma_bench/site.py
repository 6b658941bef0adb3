"""Where the tool's parts are: in a build tree, or installed. The launcher script fills this in."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Site:
    version: str
    sources: Path  # of the measuring program
    floors: Path
    hosts: Path
    mpicc: Path  # of the Open MPI that newrma was built for
    mpirun: Path
    uninstalled: tuple[str, ...]  # the command prefix that makes newrma visible, if any
