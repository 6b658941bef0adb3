"""The real programs under osc/sm, which every Open MPI has. Run from the build folder."""

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

from newrma_bench import peers, placements, plan
from newrma_bench.cases import Case
from newrma_bench.installations import Installation
from newrma_bench.jobs import Outcome, run_cases
from newrma_bench.launchers import launcher
from newrma_bench.site import Site

UNINSTALLED = "../uninstalled"
TIMEOUT = 120
# A second thread needs a second core, which a test machine may lack.
CASES = [case for case in plan.choose(plan.SWEEP, True, plan.Selection(flavors=["allocate"]))
         if case.size <= 1 << 20 and not case.has("threads")]


def run(program: str, cases: Sequence[Case]) -> list[Outcome]:
    mpirun = Path(os.environ["MPIRUN"])
    installation = Installation.inspect("", mpirun, mpirun)
    site = Site("", Path(), Path(), Path(), mpirun, mpirun, ())
    start = launcher(site, peers.parse("sm", [installation]), placements.on_node(2))
    command = [UNINSTALLED, *start.command, program, "--iterations", "4"]
    return list(run_cases(command, start.environment, list(map(str, cases)), TIMEOUT, None))


class Programs(unittest.TestCase):
    def assert_all(self, status: str, outcomes: Sequence[Outcome]) -> None:
        self.assertTrue(outcomes)
        self.assertEqual([outcome for outcome in outcomes if outcome.status != status], [])

    def test_every_case_runs_and_is_right(self) -> None:
        self.assert_all("ok", run("./newrma-measure", CASES))

    def test_every_floor_runs_and_is_right(self) -> None:
        floors = (case.floor(one_node) for case in CASES for one_node in (True, False))
        self.assert_all("ok", run("./newrma-floors", list(filter(None, dict.fromkeys(floors)))))

    def test_lost_data_is_noticed(self) -> None:
        untouched = ("nothing", "get_acc", "cas", "rput", "rget", "racc", "rget_acc")
        self.assert_all("wrong", run("./faulty-measure", [case for case in CASES
                                                          if not case.has(*untouched)]))

    def test_a_bad_word_is_named(self) -> None:
        (outcome,) = run("./newrma-measure", [Case.parse("allocate/put-flush-contended/8")])
        self.assertIn("'contended' is unknown or does not go", outcome.detail)

    def test_a_whole_run_is_stored_and_agrees_with_itself(self) -> None:
        folder = self.enterContext(tempfile.TemporaryDirectory())
        path = Path(folder, "result.json")
        for arguments in (
            ["-p", "sm", "-w", "node", "-c", "allocate/put-flush/8,create/put-flush/8", "-r", "2",
             "--timeout", str(TIMEOUT), "--cache", folder, "-o", str(path)],
            ["compare", str(path), str(path)],
        ):
            subprocess.run([UNINSTALLED, "./newrma-bench", *arguments], check=True)
        stored = json.loads(path.read_text())
        self.assertTrue(stored["peers"][0]["verified"])
        self.assertEqual([(row["peer"], row["status"], len(row["ns"]))
                          for row in stored["measurements"]],
                         [("sm", "ok", 2), ("floor", "ok", 2),
                          ("sm", "unsupported", 0), ("floor", "ok", 2)])
