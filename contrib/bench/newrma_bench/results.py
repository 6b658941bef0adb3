"""A run's raw results, and their JSON form. Everything shown is derived from these."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from . import BenchError

FORMAT, VERSION = ("newrma-bench", 1)
STATUSES = OK, UNSUPPORTED, WRONG, CRASHED, HUNG = ("ok", "unsupported", "wrong", "crashed", "hung")
FAILURES = (WRONG, CRASHED, HUNG)
FLOOR = "floor"  # stands where a peer's name does


@dataclass
class PeerRecord:
    name: str
    library: str
    version: str
    ucx_version: str
    component: str
    settings: dict[str, str]
    verified: bool  # the library confirmed that it loaded this component alone


@dataclass
class PlacementRecord:
    name: str
    ranks: int
    nodes: int


@dataclass
class CaseRecord:
    placement: str
    name: str
    group: str
    floor: str  # what the peer "floor" ran for this case, or empty


@dataclass
class Measurement:
    """The lists have one entry for each round."""

    placement: str
    case: str
    peer: str
    status: str = OK
    detail: str = ""
    ns: list[float] = field(default_factory=list)
    p99_ns: list[float] = field(default_factory=list)
    segments: list[float] = field(default_factory=list)
    background: list[float] = field(default_factory=list)


@dataclass
class Results:
    run: dict[str, Any]
    machine: dict[str, Any]
    peers: list[PeerRecord]  # the first is the subject
    placements: list[PlacementRecord]
    cases: list[CaseRecord]
    measurements: list[Measurement]

    def save(self, path: Path) -> None:
        """Writes a record a line, so that two results can be searched and compared as text."""
        parts = []
        for key, value in ({"format": FORMAT, "version": VERSION} | asdict(self)).items():
            text = json.dumps(value)
            if isinstance(value, list):
                text = "[\n" + ",\n".join(f"  {json.dumps(row)}" for row in value) + "\n ]"
            parts.append(f" {json.dumps(key)}: {text}")
        path.write_text("{\n" + ",\n".join(parts) + "\n}\n", encoding="utf-8")


Record = TypeVar("Record", PeerRecord, PlacementRecord, CaseRecord, Measurement)


def _records(kind: type[Record], rows: list[dict[str, Any]]) -> list[Record]:
    """Fields that a later release added within this version are passed over."""
    return [kind(**{f.name: row[f.name] for f in fields(kind)}) for row in rows]


def _require_sound(results: Results) -> None:
    placements = {placement.name for placement in results.placements}
    if not results.peers or any(case.placement not in placements for case in results.cases):
        raise ValueError("a peer or a placement is missing")
    for row in results.measurements:
        timed = row.ns and all(0 < value < float("inf") for value in row.ns)
        if row.status not in STATUSES or (row.status == OK and not timed):
            raise ValueError(f"{row.peer} has a bad status or time for {row.case}")


def load(path: Path) -> Results:
    try:
        document = json.loads(path.read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise BenchError(f"{path} is not a result of newrma-bench")
        if document["version"] != VERSION:
            raise BenchError(f"{path} has format version {document['version']}; "
                             f"this release reads version {VERSION}")
        results = Results(dict(document["run"]), dict(document["machine"]),
                          _records(PeerRecord, document["peers"]),
                          _records(PlacementRecord, document["placements"]),
                          _records(CaseRecord, document["cases"]),
                          _records(Measurement, document["measurements"]))
        _require_sound(results)
    except KeyError as error:
        raise BenchError(f"{path} lacks the field {error}") from error
    except (TypeError, ValueError) as error:
        raise BenchError(f"{path} is damaged: {error}") from error
    return results
