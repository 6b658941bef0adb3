"""Ratios, means, gaps and the comparison with a stored run."""

import unittest

from newrma_bench import BenchError
from newrma_bench.analysis import Estimate, Row, mean_ratio
from newrma_bench.regression import compare
from newrma_bench.summary import Summary

from .samples import ACC, GET, PUT, Times, results, rows


def row(**times: list[float] | str) -> Row:
    return rows({("node", PUT): times})[0]


class Ratios(unittest.TestCase):
    def test_rounds_are_paired_so_that_drift_cancels(self) -> None:
        self.assertEqual(row(newrma=[10, 50, 20], sm=[30, 150, 60]).ratio, Estimate(3, 3, 3))

    def test_a_failed_peer_is_not_the_best(self) -> None:
        self.assertEqual(row(newrma=[10], sm="wrong", ucx=[70], rdma=[40]).ratio, Estimate(4, 4, 4))

    def test_a_failed_subject_has_no_ratio(self) -> None:
        self.assertIsNone(row(newrma="hung", sm=[10]).ratio)

    def test_variants_are_rivals_only_when_there_is_no_other(self) -> None:
        times: Times = {("node", PUT): {"newrma": [10], "newrma+a=b": [5], "sm": [30]}}
        self.assertEqual(rows(times)[0].ratio, Estimate(3, 3, 3))
        del times["node", PUT]["sm"]
        self.assertEqual(rows(times)[0].ratio, Estimate(0.5, 0.5, 0.5))

    def test_osc_ucx_is_the_best_installation_and_never_mpich(self) -> None:
        found = rows({("node", PUT): {"newrma": [1], "ucx": [9], "five:ucx": [8],
                                      "mpich:ucx": [2]}})[0].best_of("ucx")
        self.assertEqual(found and found.peer, "five:ucx")

    def test_a_case_is_lost_only_beyond_the_spread(self) -> None:
        self.assertFalse(row(newrma=[10] * 5, sm=[8, 9, 9, 11, 12]).lost)
        self.assertTrue(row(newrma=[10] * 5, sm=[8, 9, 9, 9, 12]).lost)

    def test_the_gap_is_to_the_nearer_goal_but_never_behind_a_peer(self) -> None:
        self.assertAlmostEqual(row(newrma=[30], sm=[20], floor=[1]).gap or 0, 3)
        self.assertAlmostEqual(row(newrma=[23], sm=[20], floor=[10]).gap or 0, 2)
        self.assertAlmostEqual(row(newrma=[20], sm=[10], floor=[20]).gap or 0, 2)

    def test_placements_weigh_alike_whatever_their_cases(self) -> None:
        times: Times = {("node", case): {"newrma": [1], "sm": [2]} for case in (PUT, GET, ACC)}
        times["hosts", PUT] = {"newrma": [1], "sm": [8]}
        mean = mean_ratio(rows(times), lambda found: found.best)
        self.assertAlmostEqual(mean.overall if mean else 0, 4)

    def test_an_absent_target_stays_out_of_the_means(self) -> None:
        times: Times = {("node", PUT): {"newrma": [1], "sm": [2]},
                        ("node", "create/acc-lock-busy/8"): {"newrma": [1], "sm": [1000]}}
        made = results(times)
        means = Summary(made, made.peers[0], rows(times)).verdicts()[-1]
        self.assertEqual(means.rows[0][:3], ["best peer of each case", "1", "2.00"])


def run(ours: tuple[float | str, ...], theirs: float = 40) -> list[Row]:
    return rows({("node", case): {"newrma": time if isinstance(time, str) else [time],
                                  "sm": [theirs]} for case, time in zip((PUT, GET, ACC), ours)})


class Regression(unittest.TestCase):
    def complaints(self, current: list[Row]) -> dict[str, str]:
        findings = compare(run((10, 10, 10)), current, 1.4)
        return {found.name: found.verdict for found in findings if found.verdict != "passed"}

    def test_a_slower_machine_passes(self) -> None:
        self.assertEqual(self.complaints(run((30, 30, 30), theirs=120)), {})

    def test_one_case_may_stray_further_than_a_group(self) -> None:
        self.assertEqual(self.complaints(run((18, 10, 10))), {})
        self.assertEqual(self.complaints(run((21, 10, 10))), {PUT: "slower"})
        self.assertEqual(self.complaints(run((15, 15, 15))), {"group latency": "slower"})

    def test_wrong_data_and_a_new_refusal_fail(self) -> None:
        self.assertEqual(self.complaints(run(("wrong", "unsupported", 10))),
                         {PUT: "failed", GET: "failed"})

    def test_nothing_in_common_is_no_pass(self) -> None:
        with self.assertRaisesRegex(BenchError, "no case in common"):
            self.complaints(rows({("hosts", PUT): {"newrma": [1], "sm": [1]}}))
