"""A case that crashes or hangs is shown as that, and the others still run."""

import tempfile
import unittest
from pathlib import Path

from newrma_bench.jobs import Turns, run_cases

# Stands in for a launcher and the measuring program. Each case's name says what it does.
PROGRAM = ["sh", "-c", """
echo job ranks=1 nodes=1
if [ "$1" = --turns ]; then exec <"$2"; shift 2; fi
for name; do
    head -c 1 >/dev/null
    echo "$name" >>"$LOG"
    case $name in
    crash) echo 'measure: the cause' >&2; exit 1 ;;
    hang) exec sleep 1000 ;;
    wrong | unsupported) echo "case $name $name" ;;
    *) echo noise; echo "case $name ok ns=2.5" ;;
    esac
done""", "program"]


class Jobs(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.log = self.folder / "log"
        self.environment = {"LOG": str(self.log)}

    def test_every_case_gets_its_own_outcome(self) -> None:
        cases = ["a", "crash", "wrong", "hang", "unsupported", "b"]
        outcomes = list(run_cases(PROGRAM, self.environment, cases, 5, None))
        self.assertEqual([outcome.status for outcome in outcomes],
                         ["ok", "crashed", "wrong", "hung", "unsupported", "ok"])
        self.assertEqual((outcomes[1].detail, outcomes[5].figures), ("the cause", {"ns": 2.5}))

    def test_a_job_that_cannot_start_is_tried_once(self) -> None:
        command = ["sh", "-c", 'echo tried >>"$LOG"; echo no such host >&2']
        outcomes = run_cases(command, self.environment, ["a", "b"], 60, None)
        self.assertEqual([outcome.detail for outcome in outcomes], ["at start: no such host"] * 2)
        self.assertEqual(self.log.read_text(), "tried\n")

    def test_jobs_take_turns(self) -> None:
        jobs = [run_cases(PROGRAM, self.environment, cases, 60, Turns(self.folder, 1))
                for cases in (["a1", "a2", "a3"], ["b1", "crash", "b3"])]
        self.assertEqual(len(list(zip(*jobs, strict=True))), 3)
        self.assertEqual(self.log.read_text().split(), ["a1", "b1", "a2", "crash", "a3", "b3"])
