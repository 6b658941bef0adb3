"""Peers, filters, hostfiles and stored results, as people write them."""

import json
import tempfile
import unittest
from pathlib import Path

from newrma_bench import BenchError, peers, placements, plan, results
from newrma_bench.analysis import rows_of
from newrma_bench.cases import Case
from newrma_bench.installations import MPICH, OPEN_MPI, Installation
from newrma_bench.summary import Summary
from newrma_bench.tables import Table

from .samples import PUT, STORED

INSTALLATIONS = [Installation(name, Path(), Path(), family, version) for name, family, version in
                 (("", OPEN_MPI, "4.1.4"), ("five", OPEN_MPI, "5.0.7"), ("mpich", MPICH, "5.0"))]


class WithFile(unittest.TestCase):
    def file(self, content: str) -> Path:
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "file")
        path.write_bytes(content.encode())
        return path


class Peers(unittest.TestCase):
    def test_settings_are_the_components_or_full_names_or_variables(self) -> None:
        peer = peers.parse("NewRMA + transfers=native+btl=self,tcp+UCX_TLS=rc", INSTALLATIONS)
        self.assertEqual(dict(peer.environment), {"OMPI_MCA_osc_newrma_transfers": "native",
                                                  "OMPI_MCA_btl": "self,tcp", "UCX_TLS": "rc"})

    def test_a_glob_adds_default_peers_after_the_subject(self) -> None:
        chosen = peers.choose(["five:ucx", "five:*"], INSTALLATIONS, with_variants=True)
        self.assertEqual([peer.name for peer in chosen], ["five:ucx", "five:sm", "five:rdma"])

    def test_mistakes_are_named(self) -> None:
        for text, cause in (("six:sm", "--mpi six=PREFIX"), ("sm+fast", "SETTING=VALUE"),
                            ("mpich:ucx+a=1", "environment variables"), ("x*", "no peer")):
            with self.subTest(text), self.assertRaisesRegex(BenchError, cause):
                peers.choose([text], INSTALLATIONS, with_variants=False)


class Filters(unittest.TestCase):
    def chosen(self, *patterns: str) -> set[str]:
        return set(map(str, plan.choose(plan.QUICK, True, plan.Selection(patterns, ["allocate"]))))

    def test_word_group_and_glob(self) -> None:
        self.assertEqual(self.chosen("PSCW"), {"allocate/put-pscw/8"})
        self.assertEqual(self.chosen("contention"), {"allocate/fetch_op-flush-contended/8"})
        self.assertEqual(self.chosen("put-flush/*k"), {"allocate/put-flush/64K"})

    def test_a_whole_name_runs_though_no_mode_has_it(self) -> None:
        self.assertEqual(self.chosen("allocate/put-lock/49152"), {"allocate/put-lock/48K"})

    def test_each_pattern_has_to_match(self) -> None:
        with self.assertRaisesRegex(BenchError, "no case matches 'fense'"):
            plan.require_all_matched(plan.Selection(["put", "fense"]), [(Case.parse(PUT), "")])

    def test_floors_follow_memory_size_and_placement(self) -> None:
        for name, on_node, across in (
            (PUT, PUT, "allocate/ucx/8"),
            ("create/put-flush/8", "allocate/cache_line/8", "allocate/ucx/8"),
            ("create/get-flush/8M", "allocate/memcpy/8M", "allocate/ucx/8M"),
            ("allocate/halo/16", "None", "None"),
        ):
            case = Case.parse(name)
            self.assertEqual((str(case.floor(True)), str(case.floor(False))), (on_node, across))


class Hostfiles(WithFile):
    def test_both_formats_with_comments_repeats_and_windows_line_ends(self) -> None:
        path = self.file("\ufeff# racks\r\n  a slots=4\r\n\r\nb:8 # big\r\na\r\n")
        self.assertEqual(placements.on_hostfile(path, 5).host_list, "a:3,b:2")

    def test_a_name_cannot_be_an_option(self) -> None:
        with self.assertRaisesRegex(BenchError, "line 2"):
            placements.on_hostfile(self.file("a\n-x\n"), None)


class StoredResults(WithFile):
    def test_version_1_opens_and_is_summarized(self) -> None:
        stored = results.load(STORED)
        summary = Summary(stored, stored.peers[0], rows_of(stored, stored.peers[0]))
        self.assertEqual(summary.details(False)[0].rows[1][:7],
                         [PUT, "471 ns", "1%", "sm", "15.6 ns", "0%", "0.03"])
        self.assertEqual(summary.verdicts()[0].rows[0][:3], ["rdma", "node", "crashed"])

    def test_saving_loses_nothing(self) -> None:
        path = self.file("")
        results.load(STORED).save(path)
        self.assertEqual(json.loads(path.read_text()), json.loads(STORED.read_text()))

    def test_faults_are_named(self) -> None:
        text = STORED.read_text()
        for content, cause in ((text[:200], "damaged"), ("[]", "not a result"),
                               (text.replace('"version": 1,', '"version": 2,'), "version 2"),
                               (text.replace('"status"', '"state"'), "lacks the field 'status'"),
                               (text.replace('"ns": [', '"ns": [-'), "damaged")):
            with self.subTest(cause), self.assertRaisesRegex(BenchError, cause):
                results.load(self.file(content))

    def test_text_stays_text_in_a_report(self) -> None:
        page = Table("t", ["peer"], [["a|<b>*c*\nget_acc"]]).as_markdown()
        self.assertIn(r"| a\|\<b\>\*c\* get_acc |", page)
