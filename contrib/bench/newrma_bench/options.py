"""The command line."""

import argparse
import math
import os
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from .cases import FLAVOR_GROUPS
from .placements import HOSTFILE, NODE, TEST_HOSTS
from .plan import FULL, QUICK, SWEEP


def _names(allowed: Collection[str] = ()) -> Callable[[str], list[str]]:
    def split(text: str) -> list[str]:
        names = text.lower().replace(",", " ").split()
        for name in names:
            if allowed and name not in allowed:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(allowed)}")
        return names
    return split


def _peers(text: str) -> list[str]:
    """Commas separate peers, except within a setting's value."""
    return [text] if "=" in text else [name for name in re.split(r"[,\s]+", text) if name]


def _above(limit: float, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        value = kind(text)
        if not limit < value < math.inf:
            raise argparse.ArgumentTypeError(f"{text} is not above {limit:g}")
        return value
    return number


def _add_filters(parser: argparse.ArgumentParser) -> None:
    for flags, allowed, text in (
        (("-c", "--case"), (), "groups, words, globs or whole names of cases"),
        (("-f", "--flavor"), FLAVOR_GROUPS, ", ".join(FLAVOR_GROUPS)),
        (("-w", "--placement"), (NODE, TEST_HOSTS, HOSTFILE),
         "node, hosts (two test hosts), hostfile"),
    ):
        parser.add_argument(*flags, type=_names(allowed), action="extend", default=[], help=text)


def _add_modes(parser: argparse.ArgumentParser) -> None:
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("-q", "--quick", dest="mode", action="store_const", const=QUICK,
                       default=FULL, help="fewer cases and rounds: about a minute")
    modes.add_argument("--sweep", dest="mode", action="store_const", const=SWEEP,
                       help="also every call at every size")


def _add_job(parser: argparse.ArgumentParser) -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "newrma-bench"
    add = parser.add_argument
    add("-p", "--peer", type=_peers, action="extend", default=[],
        help="[INSTALLATION:]COMPONENT[+SETTING=VALUE]..., or a glob; the first is the subject")
    add("--mpi", action="append", default=[], metavar="[NAME=]PREFIX",
        help="another installation of Open MPI or MPICH")
    add("--hostfile", type=Path, metavar="FILE", help="run on these hosts")
    add("-n", "--ranks", type=_above(1, int), metavar="N",
        help="on the node (2), or on the hostfile (one a host)")
    add("--cache", type=Path, default=cache, metavar="DIR",
        help="for the compiled programs; every host must see it")


def _add_views(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-a", "--all-peers", action="store_true", help="also print every peer's times")
    add("-s", "--summary", action="store_true", help="print no table of all cases")
    add("--report", type=Path, metavar="DIR", help="write report.md and its plots there")


def _parser(version: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="newrma-bench", description="Compares implementations of MPI one-sided communication.",
        epilog="With no command, 'run' is meant. See 'newrma-bench run --help' and the man page.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {version}")
    commands = parser.add_subparsers(dest="command")

    run = commands.add_parser("run", help="measure")
    for add_options in (_add_modes, _add_filters, _add_job, _add_views):
        add_options(run)
    run.add_argument("-o", "--json", type=Path, metavar="FILE", help="store the result")
    run.add_argument("-r", "--rounds", type=_above(0, int), metavar="N", help="5; 3 when quick")
    run.add_argument("--seconds", type=_above(0, float), default=0.01, metavar="S",
                     help="for each case, peer and round (%(default)s)")
    run.add_argument("--timeout", type=_above(0, float), default=10, metavar="S",
                     help="beyond its time, after which a case has hung (%(default)s)")

    show = commands.add_parser("show", help="print a stored result, or make its report")
    show.add_argument("result", type=Path)
    _add_filters(show)
    _add_views(show)

    compare = commands.add_parser("compare", help="check a result against a stored one")
    compare.add_argument("stored", type=Path)
    compare.add_argument("current", type=Path)
    compare.add_argument("--tolerance", type=_above(1, float), default=1.4, metavar="X",
                         help="slowdown allowed to a group; to one case, its square (%(default)s)")
    compare.add_argument("-o", "--json", type=Path, metavar="FILE", help="store the findings")
    for command in (show, compare):
        command.add_argument("--subject", metavar="PEER", help="instead of the first peer")

    listing = commands.add_parser("list", help="print the cases, their groups and floors")
    _add_modes(listing)
    _add_filters(listing)
    listing.set_defaults(hostfile=None, ranks=None)

    by_hand = commands.add_parser("command", help="print the commands that run cases by hand")
    for add_options in (_add_modes, _add_filters, _add_job):
        add_options(by_hand)
    return parser


def parse(arguments: Sequence[str], version: str) -> argparse.Namespace:
    if not arguments or (arguments[0].startswith("-")
                         and arguments[0] not in ("-h", "--help", "--version")):
        arguments = ["run", *arguments]
    return _parser(version).parse_args(arguments)
