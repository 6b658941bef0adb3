"""Compares a run with a stored one by ratios, which carry from one machine to another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

from . import BenchError
from .analysis import Estimate, Row, paired_ratio
from .results import FAILURES, FLOOR, OK
from .tables import Table, digits

PASSED, FAILED, SLOWER = ("passed", "failed", "slower")


@dataclass(frozen=True)
class Finding:
    placement: str
    name: str  # a case, or "group NAME"
    verdict: str
    slowdown: float | None = None
    detail: str = ""


def _slowdown(stored: Row, current: Row) -> Estimate | None:
    """Takes the median over the yardsticks that both runs have, so one erratic peer is ignored."""
    changes = []
    for yardstick in (FLOOR, *(rival.name for rival in current.rivals)):
        then, now = stored.timed(yardstick), current.timed(yardstick)
        if then and now and stored.ours and current.ours:
            before, after = paired_ratio(then, stored.ours), paired_ratio(now, current.ours)
            changes.append((before.low / after.high, before.value / after.value,
                            before.high / after.low))
    if not changes:
        return None
    low, value, high = (median(column) for column in zip(*changes))
    return Estimate(low, value, high)


def _findings(stored: Sequence[Row], current: Sequence[Row], tolerance: float) -> Iterator[Finding]:
    before = {(row.placement, row.case): row for row in stored}
    groups = defaultdict(list)
    for row in current:
        old = before.get((row.placement, row.case))
        found = row.subject
        if found and (found.status in FAILURES or (found.status != OK and old and old.ours)):
            yield Finding(row.placement, str(row.case), FAILED,
                          detail=f"{found.status} {found.detail}".strip())
        elif old and (slowdown := _slowdown(old, row)):
            groups[row.placement, row.group].append(slowdown.value)
            # One case is noisier than a mean, so it has to stand out twice as far.
            verdict = SLOWER if slowdown.low > tolerance ** 2 else PASSED
            yield Finding(row.placement, str(row.case), verdict, slowdown.value)
    for (placement, group), slowdowns in groups.items():
        if len(slowdowns) > 2:
            mean = geometric_mean(slowdowns)
            yield Finding(placement, f"group {group}", SLOWER if mean > tolerance else PASSED, mean)


def compare(stored: Sequence[Row], current: Sequence[Row], tolerance: float) -> list[Finding]:
    findings = list(_findings(stored, current, tolerance))
    if not findings:
        raise BenchError("the two results have no case in common that a peer or a floor also ran")
    return findings


def table(findings: Sequence[Finding]) -> Table:
    return Table("Against the stored result (above 1: slower now)",
                 ("placement", "case", ">slowdown", "verdict", ""),
                 [[found.placement, found.name, digits(found.slowdown) if found.slowdown else "",
                   found.verdict, found.detail] for found in findings])
