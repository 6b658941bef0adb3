"""Made-up results, whose right summary can be worked out by hand."""

from pathlib import Path

from newrma_bench.analysis import Row, rows_of
from newrma_bench.cases import Case
from newrma_bench.results import CaseRecord, Measurement, PeerRecord, PlacementRecord, Results

STORED = Path(__file__).with_name("version-1.json")
PUT, GET, ACC = (f"allocate/{call}-flush/8" for call in ("put", "get", "acc"))

# For each placement and case, each peer's times by round, or its status.
Times = dict[tuple[str, str], dict[str, list[float] | str]]


def results(times: Times) -> Results:
    names = dict.fromkeys(name for row in times.values() for name in row if name != "floor")
    return Results(
        {}, {},
        [PeerRecord(name, "MPICH" if "mpich" in name else "Open MPI", "1", "",
                    name.rpartition(":")[2].partition("+")[0], {}, True) for name in names],
        [PlacementRecord("node", 2, 1), PlacementRecord("hosts", 2, 2)],
        [CaseRecord(place, case, "latency", str(Case.parse(case).floor(place == "node") or ""))
         for place, case in times],
        [Measurement(place, case, peer, status=ns) if isinstance(ns, str)
         else Measurement(place, case, peer, ns=ns, p99_ns=ns, segments=ns, background=ns)
         for (place, case), row in times.items() for peer, ns in row.items()])


def rows(times: Times) -> list[Row]:
    made = results(times)
    return rows_of(made, made.peers[0])
