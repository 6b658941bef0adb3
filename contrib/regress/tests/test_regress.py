"""The logic of newrma-regress, on made-up output. "make check-planted" runs the real thing."""

import contextlib
import io
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from newrma_bench import BenchError
from newrma_regress import cli, open_mpi, report, speed, suite, tap
from newrma_regress.checks import Check, Verdict, gravest
from newrma_regress.commands import Ending
from tests.samples import ACC, GET, PUT, rows

UNBUILT, WRONG, UNCHECKED, SLOWER, PASSED, SKIPPED = Verdict


def verdicts(checks):
    return [check.verdict for check in checks]


class TestOutput(unittest.TestCase):
    def test_a_failed_case_carries_its_own_complaints(self):
        checks = tap.checks_of("job", Ending(1, (
            "ok 1 a/put\nnot ok 2 a/get\nok 3 a/own # SKIP particular\nnot ok 4 a/get-more\n1..4\n"
            "# FAILED a/get-more/allocate/own on rank 0: other\n"
            "# FAILED a/get/allocate/own on rank 1: expected 1\n")))
        self.assertEqual([PASSED, WRONG, SKIPPED, WRONG], verdicts(checks))
        self.assertEqual("FAILED a/get/allocate/own on rank 1: expected 1", checks[1].output)

    def test_a_job_that_does_not_end_well_is_a_wrong_result(self):
        for status, output in ((139, "ok 1 a/b\n"), (0, "ok 1 a/b\n"), (0, "ok 1 a/b\n1..2\n"),
                               (124, "ok 1 a/b\n1..1\n"), (0, "")):
            with self.subTest(status=status, output=output):
                self.assertEqual(WRONG, gravest(tap.checks_of("job", Ending(status, output))))

    def test_a_crash_is_placed(self):
        output = "# a/b/shared/own\nok 1 a/b\n# a/c/shared/fence\nSignal: Bus error (7)\n"
        self.assertEqual("exit status 135 in or after a/c/shared/fence: Bus error (7)",
                         tap.checks_of("job", Ending(135, output))[-1].message)

    def test_a_job_that_runs_nothing_does_not_pass(self):
        self.assertEqual([SKIPPED], verdicts(tap.checks_of("job", Ending(0, "1..0 # SKIP no\n"))))
        self.assertEqual([UNCHECKED], verdicts(tap.checks_of("job", Ending(1, "Bail out! No\n"))))


def run_with(ours, rival=100.0):
    return rows({("node", case): {"newrma": ours if isinstance(ours, str) else [ours] * 3,
                                  "sm": [rival] * 3} for case in (PUT, GET, ACC)})


class Speed(unittest.TestCase):
    def judge(self, *runs, stored=run_with(10.0)):
        waiting = list(runs)
        checks = speed.judge(lambda: waiting.pop(0), stored, 1.4)
        self.assertEqual([], waiting)
        return gravest(checks)

    def test_a_slower_machine_is_no_slowdown(self):
        self.assertEqual(PASSED, self.judge(run_with(30.0, rival=300.0)))

    def test_a_slowdown_has_to_show_twice(self):
        self.assertEqual(SLOWER, self.judge(run_with(20.0), run_with(20.0)))
        self.assertEqual(PASSED, self.judge(run_with(20.0), run_with(10.0)))

    def test_wrong_data_counts_in_any_run(self):
        self.assertEqual(WRONG, self.judge(run_with("wrong"), stored=None))
        self.assertEqual(WRONG, self.judge(run_with(20.0), run_with("wrong")))


class Reports(unittest.TestCase):
    def test_the_gravest_fault_sets_the_exit_status(self):
        checks = [Check("s", "n", verdict) for verdict in Verdict]
        self.assertEqual([4, 1, 2, 3, 0], [gravest(checks[i:][::-1]).status for i in range(5)])

    def test_junit_counts_and_keeps_text_as_text(self):
        text = "<a b='c'>&\"]]>"
        checks = [Check(text, text, verdict, text, f"\x1b{text}\0\udc80") for verdict in Verdict]
        root = ElementTree.fromstring(report.junit(text, checks).encode())
        self.assertEqual({"name": text, "tests": "6", "failures": "2", "errors": "2",
                          "skipped": "1"}, root[0].attrib)
        self.assertEqual([("wrong result", text, f"\ufffd{text}\ufffd\ufffd"),
                          ("slowdown", text, f"\ufffd{text}\ufffd\ufffd")],
                         [(f.get("type"), f.get("message"), f.text) for f in root.iter("failure")])

    def test_the_summary_is_short(self):
        checks = [Check("tests.a", "n", WRONG)] * 30 + [Check("tests.b", "n", PASSED)]
        totals, faults = report.summary("run", checks)
        self.assertEqual(("run: wrong result", [["tests", "1", "30", "0"]]),
                         (totals.title, totals.rows))
        self.assertEqual(("20 of 30 faults", 20), (faults.title, len(faults.rows)))


class Input(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.top = Path(folder.name).resolve()
        self.script("prefix/bin/ompi_info", "echo Open MPI v5.0.7")
        self.script("source/configure", "echo 'configure: error: no UCX'; exit 1")

    def script(self, name, body):
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)

    def main(self, *arguments):
        said = io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            status = cli.main("0", self.top / "source", [*map(str, arguments), f"-o{self.top}/out"])
        return status, said.getvalue()

    def test_a_tree_leads_to_its_prefix(self):
        tree = self.top / "tree"
        (tree / "opal").mkdir(parents=True)
        self.script("tree/config.status", f"sed 's|@prefix@|{self.top}/prefix|'")
        found = open_mpi.find(tree)
        self.assertEqual((self.top / "prefix", "5.0.7"), (found.prefix, found.version))
        (self.top / "prefix/bin/ompi_info").unlink()
        self.assertRaisesRegex(BenchError, "make install", open_mpi.find, tree)

    def test_a_build_failure_is_reported_with_its_cause(self):
        status, said = self.main(self.top / "prefix")
        self.assertEqual(4, status)
        self.assertIn("configure: error: no UCX", said)
        error = ElementTree.parse(self.top / "out/junit.xml").find(".//error")
        self.assertEqual("configure: error: no UCX", error.get("message"))

    def test_bad_input_is_named_before_any_build(self):
        prefix = self.top / "prefix"
        for cause, arguments in {
            "neither a prefix": [self.top],
            "is not SETTING=VALUE": [prefix, "--osc", "sm+fast"],
            "is damaged": [prefix, "-b", self.top / "source/configure"],
            "overwrite its baseline": [prefix, "-b", self.top / "out/bench.json"],
            "holds no build": [prefix, "--reuse-build"],
        }.items():
            with self.subTest(cause):
                status, said = self.main(*arguments)
                self.assertEqual(2, status)
                self.assertIn(cause, said)
                self.assertFalse((self.top / "out").exists())

    def test_jobs_as_people_type_them(self):
        def command(job):
            return suite.command_for(job, ["mixed"], Path("job"))

        self.assertEqual(["job", "mixed"], command(" Mixed "))
        self.assertEqual(command("2x1:locks,^*/shared"), command("2X1: Locks, ^*/shared,"))
        for job in ("mixd", "0x1:locks", ""):
            self.assertRaisesRegex(BenchError, "nor one of: mixed", command, job)


if __name__ == "__main__":
    unittest.main()
