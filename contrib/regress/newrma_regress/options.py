"""The command line."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from newrma_bench import options as benchmark

BENCHMARK_OPTIONS = {"-p": "peer", "-c": "case", "-f": "flavor", "-w": "placement", "-r": "rounds"}


def _path(text: str) -> Path:
    return Path(text).expanduser().resolve()


def _path_for_make(text: str) -> Path:
    path = _path(text)
    if any(letter.isspace() for letter in str(path)):
        raise argparse.ArgumentTypeError(f"make cannot handle the space in '{path}'")
    return path


def parse(arguments: Sequence[str], version: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="newrma-regress",
        description="Builds against an Open MPI, then tests and times one of its osc components.",
        epilog="Exit status: 0 passed, 1 wrong result, 2 usage or set-up error, 3 slowdown, "
               "4 build failure.")
    add = parser.add_argument
    add("--version", action="version", version=f"%(prog)s {version}")
    add("open_mpi", type=_path_for_make, metavar="OPEN_MPI", help="its prefix, or its build tree")
    add("--osc", default="newrma", metavar="COMPONENT[+SETTING=VALUE]...",
        help="the component to check (%(default)s)")
    add("-b", "--baseline", type=_path, metavar="FILE", help="the bench.json of a good run")
    add("--tolerance", metavar="X", help="slowdown allowed, as in newrma-bench compare")
    add("-o", "--output", type=_path_for_make, default="regress", metavar="DIR",
        help="for the reports, the logs and the build (%(default)s)")
    add("-t", "--test", action="append", default=[], metavar="JOB",
        help="a job of the MPI tests, or PLACEMENT:PATTERN,... (all jobs)")
    add("--configure", action="append", default=[], metavar="ARGUMENT",
        help="for configure, as in --configure=--with-ucx=/opt/ucx")
    add("--reuse-build", action="store_true", help="keep the build of the last run in DIR")
    passed_on = parser.add_argument_group("passed on to newrma-bench --quick")
    for flag, name in BENCHMARK_OPTIONS.items():
        passed_on.add_argument(flag, f"--{name}", action="append", default=[])
    given = parser.parse_args(arguments)
    # The benchmark reads its own options, now, so that a slip costs no build.
    given.peer = benchmark.parse(["run", *for_benchmark(given)], version).peer
    tolerance = [] if given.tolerance is None else [f"--tolerance={given.tolerance}"]
    given.tolerance = benchmark.parse(["compare", "old", "new", *tolerance], version).tolerance
    return given


def for_benchmark(given: argparse.Namespace) -> list[str]:
    return [f"--{name}={value}" for name in BENCHMARK_OPTIONS.values()
            for value in getattr(given, name)]
