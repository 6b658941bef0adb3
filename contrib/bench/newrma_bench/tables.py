"""Tables of text, for a terminal or for Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]  # a heading that begins with ">" is set flush right
    rows: Sequence[Sequence[str]]

    def _headings(self) -> list[str]:
        return [column.removeprefix(">") for column in self.columns]

    def as_text(self) -> str:
        lines = [self._headings(), *([_printable(cell) for cell in row] for row in self.rows)]
        widths = [max(map(len, cells)) for cells in zip(*lines)]
        aligned = ("  ".join(cell.rjust(width) if column.startswith(">") else cell.ljust(width)
                             for cell, width, column in zip(line, widths, self.columns)).rstrip()
                   for line in lines)
        return "\n".join([f"== {_printable(self.title)}", *aligned, ""])

    def as_markdown(self) -> str:
        rule = ["---:" if column.startswith(">") else "---" for column in self.columns]
        head, *body = ([escape(cell) for cell in line] for line in (self._headings(), *self.rows))
        lines = (f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
        return "\n".join([f"## {escape(self.title)}", "", *lines, ""])


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def escape(text: str) -> str:
    """Keeps text from acting as Markdown or HTML. An underscore inside a word is harmless."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _printable(text))


def digits(value: float) -> str:
    """Three significant digits, never with an exponent."""
    return f"{value:.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def duration(ns: float) -> str:
    for unit, scale in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if ns >= scale * 0.9995:
            return f"{digits(ns / scale)} {unit}"
    return f"{digits(ns)} ns"
