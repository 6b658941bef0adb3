"""What every stage reports, and the exit status that follows from it."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum


class Verdict(Enum):
    """The faults come first, the gravest at the top. Each has a word and an exit status."""

    UNBUILT = ("build failure", 4)
    WRONG = ("wrong result", 1)
    UNCHECKED = ("set-up error", 2)
    SLOWER = ("slowdown", 3)
    PASSED = ("passed", 0)
    SKIPPED = ("skipped", 0)

    def __init__(self, word: str, status: int) -> None:
        self.word = word
        self.status = status


@dataclass(frozen=True)
class Check:
    suite: str  # the stage, and its test job or placement
    name: str
    verdict: Verdict
    message: str = ""  # one line
    output: str = ""

    @property
    def is_fault(self) -> bool:
        return self.verdict.status != 0


def gravest(checks: Iterable[Check]) -> Verdict:
    return min((check.verdict for check in checks), key=list(Verdict).index)
