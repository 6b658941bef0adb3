"""Runs mpi4py's window tests, and prints one verdict for each over all ranks.

The suite skips what an MPI library cannot do and still says OK, so here a skip is a failure.
Start it with the tests' launcher, and with the suite's directory on PYTHONPATH.
"""

import os
import sys
import unittest
from collections.abc import Iterator

from mpi4py import MPI

MODULES = ["test_win", "test_rma", "test_rma_nb"]
NEEDS_ONE_NODE = "test_win.TestWinAllocateSharedWorld."


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def find_problems(test: unittest.TestCase) -> list[str]:
    """Runs a test, and returns what kept it from passing on any rank."""
    result = unittest.TestResult()
    test.run(result)
    problems = [trace for _, trace in result.errors + result.failures]
    problems += [f"skipped: {reason}" for _, reason in result.skipped]
    return [problem for of_rank in MPI.COMM_WORLD.allgather(problems) for problem in of_rank]


def say(line: str) -> None:
    if MPI.COMM_WORLD.Get_rank() == 0:
        print(line, flush=True)


def main() -> int:
    tests = list(flatten(unittest.defaultTestLoader.loadTestsFromNames(MODULES)))
    if int(os.environ["NEWRMA_TEST_NODES"]) > 1:
        tests = [test for test in tests if not test.id().startswith(NEEDS_ONE_NODE)]

    passed = 0
    for test in tests:
        problems = find_problems(test)
        say(f"FAIL: {test.id()}: {problems[0]}" if problems else f"PASS: {test.id()}")
        passed += not problems
    say(f"{passed} of {len(tests)} tests passed")
    return 0 if passed == len(tests) else 1


if __name__ == "__main__":
    sys.exit(main())
