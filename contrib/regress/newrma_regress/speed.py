"""The third stage: runs the quick benchmark, and compares its ratios with stored ones."""

from collections.abc import Callable, Sequence
from pathlib import Path

from newrma_bench import BenchError, regression, results
from newrma_bench.analysis import Row, rows_of, subject_of
from newrma_bench.tables import digits

from . import commands
from .checks import Check, Verdict

VERDICTS = {regression.PASSED: Verdict.PASSED, regression.FAILED: Verdict.WRONG,
            regression.SLOWER: Verdict.SLOWER}


def load(path: Path, subject: str) -> list[Row]:
    result = results.load(path)
    return rows_of(result, subject_of(result, subject))


def measure(options: Sequence[str], subject: str, tree: Path, result: Path, log: Path) -> list[Row]:
    result.unlink(missing_ok=True)
    ending = commands.run([tree / "contrib/bench/newrma-bench", "--quick", "--peer", subject,
                           *options, "--cache", tree / "cache", "--json", result], tree, log)
    if ending.status not in (0, 1) or not result.exists():
        raise BenchError("the benchmark did not run: " + ending.tail.rpartition("\n")[2])
    return load(result, subject)


def _check(finding: regression.Finding, is_compared: bool) -> Check:
    message = finding.detail
    if finding.slowdown and is_compared:
        message = f"takes {digits(finding.slowdown)} times as long, relative to its peers"
    return Check(f"benchmark.{finding.placement}", finding.name, VERDICTS[finding.verdict], message)


def judge(run: Callable[[], list[Row]], stored: list[Row] | None, tolerance: float) -> list[Check]:
    """A slowdown counts only if a second run shows it too. A wrong result counts in either."""
    def attempt() -> list[Check]:
        current = run()
        # Held against itself, a run can still fail by its data.
        findings = regression.compare(stored or current, current, tolerance)
        return [_check(finding, bool(stored)) for finding in findings]

    first = attempt()
    if all(check.verdict != Verdict.SLOWER for check in first):
        return first
    second = {(check.suite, check.name): check for check in attempt()}
    pairs = ((check, second.get((check.suite, check.name), check)) for check in first)
    return [again if check.verdict == Verdict.SLOWER or again.verdict == Verdict.WRONG else check
            for check, again in pairs]
