"""Where a job's ranks run."""

import re
from dataclasses import dataclass
from pathlib import Path

from . import BenchError

NODE, TEST_HOSTS, HOSTFILE = ("node", "hosts", "hostfile")


@dataclass(frozen=True)
class Placement:
    name: str
    ranks: int
    hosts: tuple[str, ...] = ()

    @property
    def one_node(self) -> bool:
        return len(self.hosts) < 2

    @property
    def host_list(self) -> str:
        """Ranks go to the hosts in equal blocks, so the first and the last rank are apart."""
        share, extra = divmod(self.ranks, len(self.hosts))
        return ",".join(f"{host}:{share + (i < extra)}" for i, host in enumerate(self.hosts))


def on_node(ranks: int) -> Placement:
    return Placement(NODE, ranks)


def on_test_hosts() -> Placement:
    return Placement(TEST_HOSTS, 2, ("host0", "host1"))


def on_hostfile(path: Path, ranks: int | None) -> Placement:
    """Reads Open MPI's and MPICH's formats. Only the names count: slots follow from the ranks."""
    hosts: dict[str, None] = {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for number, line in enumerate(lines, 1):
        for field in line.partition("#")[0].split()[:1]:
            match = re.fullmatch(r"(\w[\w.@-]*)(:[0-9]+)?", field, re.ASCII)
            if not match:
                raise BenchError(f"{path}, line {number}: {field!r} is not a host name")
            hosts[match[1]] = None
    if not hosts:
        raise BenchError(f"{path} names no host")
    ranks = ranks or max(2, len(hosts))
    return Placement(HOSTFILE, ranks, tuple(hosts)[:ranks])
