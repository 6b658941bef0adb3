"""Turns the output of one test job, in the Test Anything Protocol, into checks."""

import re

from newrma_bench.jobs import cause_in

from .checks import Check, Verdict
from .commands import Ending

RESULT = re.compile(r"^(not )?ok \d+ (\S+)(?: # SKIP (.*))?$", re.MULTILINE)
PLAN = re.compile(r"^1\.\.(\d+)(?: # SKIP (.*))?$", re.MULTILINE)
VARIANT_START = re.compile(r"^# ([\w-]+(?:/[\w-]+){3})$", re.MULTILINE)
REFUSAL = re.compile(r"^Bail out! (.*)", re.MULTILINE)
WHOLE_JOB = "(job)"


def _complaints(name: str, output: str) -> list[str]:
    """A complaint names its case. Standard error reaches the log in no order with the results."""
    return re.findall(rf"^# (FAILED .*\b{re.escape(name)}/.*)", output, re.MULTILINE)


def _case(suite: str, result: re.Match[str], output: str) -> Check:
    failed, name, reason = result.groups()
    if failed:
        complaints = _complaints(name, output)
        return Check(suite, name, Verdict.WRONG, "".join(complaints[:1]), "\n".join(complaints))
    return Check(suite, name, Verdict.SKIPPED if reason else Verdict.PASSED, reason or "")


def _breakdown(suite: str, ending: Ending) -> Check:
    started = VARIANT_START.findall(ending.output)
    where = f"in or after {started[-1]}" if started else "before its first case"
    return Check(suite, WHOLE_JOB, Verdict.WRONG,
                 f"exit status {ending.status} {where}: {cause_in(ending.tail)}", ending.tail)


def checks_of(suite: str, ending: Ending) -> list[Check]:
    if refusal := REFUSAL.search(ending.output):
        return [Check(suite, WHOLE_JOB, Verdict.UNCHECKED, refusal[1])]
    checks = [_case(suite, result, ending.output) for result in RESULT.finditer(ending.output)]
    plan = PLAN.search(ending.output)
    status_is_explained = ending.status == 0 or any(check.is_fault for check in checks)
    if not plan or int(plan[1]) != len(checks) or not status_is_explained:
        return [*checks, _breakdown(suite, ending)]
    return checks or [Check(suite, WHOLE_JOB, Verdict.SKIPPED, plan[2] or "")]
