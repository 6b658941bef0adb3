"""The checks as JUnit XML, and as a short summary."""

import re
from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree

from newrma_bench.tables import Table

from .checks import Check, Verdict, gravest

LISTED_FAULTS = 20
TAGS = {Verdict.UNBUILT: "error", Verdict.UNCHECKED: "error", Verdict.WRONG: "failure",
        Verdict.SLOWER: "failure", Verdict.SKIPPED: "skipped"}
NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def _totals(checks: Sequence[Check]) -> dict[str, str]:
    tags = Counter(TAGS.get(check.verdict) for check in checks)
    return {"tests": str(len(checks)), "failures": str(tags["failure"]),
            "errors": str(tags["error"]), "skipped": str(tags["skipped"])}


def junit(title: str, checks: Sequence[Check]) -> str:
    root = ElementTree.Element("testsuites", _totals(checks), name=title)
    for name in dict.fromkeys(check.suite for check in checks):
        members = [check for check in checks if check.suite == name]
        suite = ElementTree.SubElement(root, "testsuite", _totals(members), name=name)
        for check in members:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=check.name)
            if tag := TAGS.get(check.verdict):
                ElementTree.SubElement(case, tag, type=check.verdict.word,
                                       message=check.message).text = check.output
            elif check.message:
                ElementTree.SubElement(case, "system-out").text = check.message
    ElementTree.indent(root)
    # ElementTree lets through control characters, such as a compiler's colours, that XML forbids.
    return NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode")) + "\n"


def summary(title: str, checks: Sequence[Check]) -> list[Table]:
    stages: dict[str, Counter[Verdict]] = {}
    for check in checks:
        stages.setdefault(check.suite.partition(".")[0], Counter())[check.verdict] += 1
    counts = [[stage, *map(str, (tally[Verdict.PASSED],
                                 sum(n for verdict, n in tally.items() if verdict.status),
                                 tally[Verdict.SKIPPED]))] for stage, tally in stages.items()]
    tables = [Table(f"{title}: {gravest(checks).word}",
                    ("stage", ">passed", ">failed", ">skipped"), counts)]
    if faults := [check for check in checks if check.is_fault]:
        rows = [[fault.verdict.word, fault.suite, fault.name, fault.message]
                for fault in faults[:LISTED_FAULTS]]
        heading = "Faults" if len(rows) == len(faults) else f"{len(rows)} of {len(faults)} faults"
        tables.append(Table(heading, ("kind", "where", "what", "cause"), rows))
    return tables
