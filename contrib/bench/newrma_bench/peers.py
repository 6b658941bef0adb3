"""The contestants: a component of an installation, with settings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from . import BenchError
from .cases import Case
from .installations import MPICH, Installation

# A setting that begins with one of these is a parameter's full name; any other is the component's.
FRAMEWORKS = ("osc", "pml", "btl", "mtl", "coll", "op", "mpi", "mpool", "smsc", "opal", "mca")
DEFAULT_VARIANTS = ("newrma+transfers=native+atomics=ucx", "newrma+progress_thread=0")
# With its default segments of 8 KiB, UCX over TCP is slower than some peers, and so no floor.
FLOOR_PEER = "sm+UCX_TCP_TX_SEG_SIZE=256k+UCX_TCP_RX_SEG_SIZE=256k"


@dataclass(frozen=True)
class Peer:
    name: str
    installation: Installation
    component: str  # Open MPI's osc component, or MPICH's network module
    environment: tuple[tuple[str, str], ...] = ()
    single_words_only: bool = False

    def runs(self, case: Case) -> bool:
        return not self.single_words_only or (case.single_word and not case.threaded)


def _variable(component: str, key: str) -> str:
    if key.isupper():
        return key
    full = key.lower().partition("_")[0] in FRAMEWORKS
    return f"OMPI_MCA_{key.lower()}" if full else f"OMPI_MCA_osc_{component}_{key.lower()}"


def parse(text: str, installations: Sequence[Installation]) -> Peer:
    """Takes [INSTALLATION:]COMPONENT[+SETTING=VALUE]..."""
    head, *settings = (part.strip() for part in text.split("+"))
    home, _, component = head.lower().rpartition(":")
    component = component.removeprefix("osc/")
    installation = next((known for known in installations if known.name == home), None)
    if not installation:
        raise BenchError(f"'{text}': give the installation first, with --mpi {home}=PREFIX")
    if not re.fullmatch(r"\w+", component):
        raise BenchError(f"'{text}' is not [INSTALLATION:]COMPONENT[+SETTING=VALUE]...")
    environment = []
    for setting in settings:
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals or not re.fullmatch(r"\w+", key):
            raise BenchError(f"'{text}': '{setting}' is not SETTING=VALUE")
        if installation.family == MPICH and not key.isupper():
            raise BenchError(f"'{text}': MPICH takes environment variables only, in capitals")
        environment.append((_variable(component, key), value))
    name = "+".join([f"{home}:{component}" if home else component, *settings])
    return Peer(name, installation, component, tuple(environment))


def _stock_components(installation: Installation) -> tuple[str, ...]:
    if installation.family == MPICH:
        return ("ucx", "ofi")
    has_pt2pt = int(installation.version.partition(".")[0]) < 5
    return ("sm", "rdma", "ucx", "pt2pt") if has_pt2pt else ("sm", "rdma", "ucx")


def _defaults(installations: Sequence[Installation]) -> Iterator[Peer]:
    yield parse("newrma", installations)
    for installation in installations:
        for component in _stock_components(installation):
            yield parse(f"{installation.name}:{component}", installations)


def choose(texts: Sequence[str], installations: Sequence[Installation],
           with_variants: bool) -> list[Peer]:
    """Each text is a peer, or a glob on the default peers. The first peer is the subject."""
    defaults = list(_defaults(installations))
    if not texts:
        return defaults + [replace(parse(variant, installations), single_words_only=True)
                           for variant in DEFAULT_VARIANTS if with_variants]
    chosen = {}
    for text in texts:
        found = ([peer for peer in defaults if fnmatchcase(peer.name, text.lower())]
                 if "*" in text else [parse(text, installations)])
        if not found:
            raise BenchError(f"no peer matches '{text}'")
        chosen.update({peer.name: peer for peer in found})
    return list(chosen.values())
