"""MPI installations, and the measuring program as each one's own compiler wrapper builds it."""

import hashlib
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import BenchError

OPEN_MPI, MPICH = ("Open MPI", "MPICH")


@dataclass(frozen=True)
class Installation:
    name: str  # empty for the Open MPI that newrma was built for
    mpicc: Path
    mpirun: Path
    family: str
    version: str

    @staticmethod
    def inspect(name: str, mpicc: Path, mpirun: Path) -> "Installation":
        for program in (mpicc, mpirun):
            if not os.access(program, os.X_OK):
                raise BenchError(f"no MPI installation there: {program} is missing")
        banner = output_of(mpirun, "--version")
        version = re.search(r"\d+\.\d+[\w.]*", banner)
        if not version or not re.search("Open ?MPI|OpenRTE|HYDRA", banner):
            raise BenchError(f"{mpirun} is neither Open MPI's launcher nor MPICH's Hydra")
        family = MPICH if "HYDRA" in banner else OPEN_MPI
        return Installation(name, mpicc, mpirun, family, version[0])

    @staticmethod
    def from_option(text: str) -> "Installation":
        """Takes PREFIX or NAME=PREFIX."""
        name, _, path = (part.strip() for part in text.rpartition("="))
        prefix = Path(path).expanduser().absolute()
        name = (name or prefix.name).lower()
        if not re.fullmatch(r"[\w.-]+", name):
            raise BenchError(f"'{name}' cannot name an installation: write --mpi NAME=PREFIX")
        return Installation.inspect(name, prefix / "bin/mpicc", prefix / "bin/mpirun")

    def ucx_version(self) -> str:
        tool = self.mpicc.with_name("ucx_info")
        found = re.search(r"\d+\.\d+\.\d+", output_of(tool, "-v")) if tool.exists() else None
        return found[0] if found else ""

    def build(self, sources: Path, cache: Path) -> Path:
        """Compiles the measuring program, unless the cache has it for these sources."""
        compiler = os.environ.get("CC", "cc")
        digest = hashlib.sha256(f"{self.mpicc} {self.version} {compiler}".encode())
        for source in sorted(sources.glob("*.[ch]")):
            digest.update(source.read_bytes())
        program = cache / f"measure-{digest.hexdigest()[:16]}"
        if program.exists():
            return program
        cache.mkdir(parents=True, exist_ok=True)
        partial = program.with_suffix(f".{os.getpid()}")
        # A packaged wrapper may name a compiler that only its packager had.
        compiled = subprocess.run(
            [self.mpicc, "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-o", partial,
             *sorted(sources.glob("*.c")), f"-Wl,-rpath,{self.mpicc.parent.parent / 'lib'}"],
            env=os.environ | {"OMPI_CC": compiler, "MPICH_CC": compiler},
            capture_output=True, text=True, errors="replace", check=False)
        if compiled.returncode != 0:
            raise BenchError(f"{self.mpicc} cannot build the benchmark:\n{compiled.stderr}")
        return partial.rename(program)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          errors="replace", check=False, timeout=60).stdout
