"""Writes a run as a Markdown page with plots."""

import re
from pathlib import Path

from . import BenchError
from .summary import Summary
from .tables import escape

LEGEND = """\
Times are medians over the rounds; a spread is half the distance between the quartiles. A ratio is
the peer's time over the subject's in the same round, so above 1 the subject is faster. Means weigh
each placement alike, and leave out the cases whose target stays out of MPI.
"""


def write(summary: Summary, folder: Path) -> Path:
    # Only a report needs matplotlib, which is slow to load and may be absent on a cluster.
    try:
        from .plots import figures
    except ImportError as error:
        raise BenchError(f"plots need matplotlib (python3-matplotlib): {error}") from error
    folder.mkdir(parents=True, exist_ok=True)
    parts = [f"# MPI one-sided performance: {escape(summary.subject.name)}\n", LEGEND]
    parts += [table.as_markdown() for table in reversed(summary.verdicts())]
    for title, figure in figures(summary):
        name = re.sub(r"\W", "-", title) + ".png"
        figure.savefig(folder / name, dpi=110)
        parts.append(f"![{escape(title)}]({name})\n")
    parts += [table.as_markdown() for table in summary.details(True) + summary.setup()]
    page = folder / "report.md"
    page.write_text("\n".join(parts), encoding="utf-8")
    return page
