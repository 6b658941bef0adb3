"""The Open MPI under test, found from its prefix or its build tree."""

import re
from dataclasses import dataclass
from pathlib import Path

from newrma_bench import BenchError
from newrma_bench.installations import OPEN_MPI, Installation, output_of

from .commands import configured


@dataclass(frozen=True)
class OpenMpi:
    prefix: Path
    version: str
    tree: Path | None = None

    @property
    def ompi_info(self) -> Path:
        return self.prefix / "bin/ompi_info"

    @property
    def installation(self) -> Installation:
        programs = self.ompi_info.parent
        return Installation("", programs / "mpicc", programs / "mpirun", OPEN_MPI, self.version)

    @property
    def configure_options(self) -> list[str]:
        """A tree has the internal headers that the installation may lack."""
        headers = [f"--with-ompi-source={self.tree}"] if self.tree else []
        return [f"--with-ompi={self.prefix}", *headers]


def find(path: Path) -> OpenMpi:
    tree = path if (path / "config.status").exists() and (path / "opal").is_dir() else None
    prefix = Path(configured(tree, "prefix")) if tree else path
    ompi_info = prefix / "bin/ompi_info"
    if not ompi_info.exists():
        raise BenchError(f"{tree} is not installed in {prefix}: run 'make install' in it" if tree
                         else f"{path} is neither a prefix of Open MPI (with bin/ompi_info) "
                              "nor a build tree of it (with config.status and opal/)")
    banner = output_of(ompi_info, "--version")
    version = re.search(r"^Open MPI v(\S+)", banner, re.MULTILINE)
    if not version:
        raise BenchError(f"{ompi_info} does not run: {banner.strip()}")
    return OpenMpi(prefix, version[1], tree)
