"""The first stage: builds the component, the tests and the benchmark."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from newrma_bench import BenchError

from . import commands
from .checks import Check, Verdict
from .open_mpi import OpenMpi

SUITE = "build"
COMPONENT = (("ompi/mca/osc/newrma", "all"), ("ompi/mca/mpool/newrma", "all"))
TOOLS = (("test/support", "all"), ("test/mpi", "rma"), ("contrib/bench", "all"))


def _step(name: str, command: Sequence[str | Path], tree: Path, log: Path) -> Check:
    ending = commands.run(command, tree, log)
    if ending.status == 0:
        return Check(SUITE, name, Verdict.PASSED)
    error = re.search(r"^.*\berror:.*", ending.output, re.MULTILINE)
    return Check(SUITE, name, Verdict.UNBUILT, error[0] if error else f"see {log}", ending.tail)


def configure(source: Path, options: Sequence[str], tree: Path, log: Path) -> Check:
    """Starts afresh: make would not notice that the flags lead to another Open MPI."""
    if tree.exists():
        shutil.rmtree(tree)
    tree.mkdir()
    if source.is_file():
        subprocess.run(["tar", "-xf", source, "--no-same-owner", "-C", tree], check=True)
        source, = tree.iterdir()
    return _step("configure", [source / "configure", *options], tree, log)


def make(with_component: bool, tree: Path, log: Path) -> list[Check]:
    checks = []
    for folder, goal in (*COMPONENT * with_component, *TOOLS):
        cores = len(os.sched_getaffinity(0))
        checks.append(_step(folder, ["make", f"-j{cores}", "-C", folder, goal], tree, log))
        if checks[-1].is_fault:
            break
    return checks


def load(component: str, mpi: OpenMpi, tree: Path, log: Path) -> Check:
    """Without this, a missing component would show as a wrong result in every test."""
    ending = commands.run([tree / "contrib/uninstalled", mpi.ompi_info, "--parsable"], tree, log,
                          {"OMPI_MCA_mca_base_component_show_load_errors": "1"})
    found = sorted(set(re.findall(r"^mca:osc:(\w+):", ending.output, re.MULTILINE)))
    if component in found:
        return Check(SUITE, "load", Verdict.PASSED)
    cause = f"Open MPI does not load osc/{component}, only: {', '.join(found)}; see {log}"
    if component != "newrma":
        raise BenchError(cause)
    return Check(SUITE, "load", Verdict.UNBUILT, cause)
