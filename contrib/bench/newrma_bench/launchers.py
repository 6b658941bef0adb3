"""The command line and environment that give each peer its best sensible configuration."""

import os
from dataclasses import dataclass

from .installations import MPICH
from .peers import Peer
from .placements import HOSTFILE, NODE, TEST_HOSTS, Placement
from .site import Site

FORWARDED = ("UCX_", "FI_")


@dataclass(frozen=True)
class Launcher:
    command: tuple[str, ...]  # the program and its arguments follow
    environment: dict[str, str]  # beyond the user's own


def _oversubscribed(placement: Placement) -> bool:
    return placement.name == NODE and placement.ranks > len(os.sched_getaffinity(0))


def _binding(placement: Placement) -> str:
    """A test host is already pinned to a core of its own."""
    return "none" if placement.name == TEST_HOSTS or _oversubscribed(placement) else "core"


def _open_mpi_parameters(peer: Peer, placement: Placement) -> dict[str, str]:
    # The last two make a failed job end at once, with its own message.
    parameters = {"osc": peer.component, "odls_base_sigkill_timeout": "0",
                  "orte_base_help_aggregate": "0"}
    if placement.name != HOSTFILE:
        transports = "self,vader" if placement.one_node else "self,vader,tcp"
        parameters |= {"pml": "ob1", "btl": transports}
    if placement.name == NODE:
        parameters |= {"oob_tcp_if_include": "lo"}
    if peer.component == "ucx":
        # By default both decline a machine with no InfiniBand.
        parameters |= {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any",
                       "osc_ucx_tls": "any", "osc_ucx_devices": "any"}
    return {f"OMPI_MCA_{name}": value for name, value in parameters.items()}


def _open_mpi(peer: Peer, placement: Placement, environment: dict[str, str]) -> list[str]:
    environment |= _open_mpi_parameters(peer, placement)
    environment |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    options = ["--host", placement.host_list] if placement.hosts else []
    if _oversubscribed(placement):
        options.append("--oversubscribe")
    inherited = (name for name in os.environ if name.startswith(FORWARDED))
    for name in sorted({*inherited, *dict(peer.environment)}):
        options += ["-x", name]
    return [*options, "--bind-to", _binding(placement)]


def _mpich(peer: Peer, placement: Placement, environment: dict[str, str]) -> list[str]:
    environment["MPIR_CVAR_CH4_NETMOD"] = peer.component
    if placement.hosts:
        return ["-hosts", placement.host_list, "-bind-to", _binding(placement)]
    return ["-localhost", "127.0.0.1", "-hosts", "127.0.0.1", "-bind-to", _binding(placement)]


def launcher(site: Site, peer: Peer, placement: Placement) -> Launcher:
    environment: dict[str, str] = {}
    if placement.name == NODE:
        local = {"UCX_TLS": "sm,self", "UCX_NET_DEVICES": "lo", "FI_TCP_IFACE": "lo"}
        environment = {name: value for name, value in local.items() if name not in os.environ}
    configure = _mpich if peer.installation.family == MPICH else _open_mpi
    options = configure(peer, placement, environment)
    command = [str(peer.installation.mpirun), *options, "-np", str(placement.ranks)]
    if peer.component == "newrma" and not peer.installation.name:
        command = [*site.uninstalled, *command]
    if placement.name == TEST_HOSTS:
        command = [str(site.hosts), str(len(placement.hosts)), *command]
    return Launcher(tuple(command), environment | dict(peer.environment))
