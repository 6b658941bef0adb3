"""The progress display: one line that is rewritten on a terminal, a line a job elsewhere."""

import shutil
import sys
import time


class Progress:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._terminal = sys.stderr.isatty()
        self._stage = ""

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def stage(self, text: str) -> None:
        self._stage = text
        if self._terminal:
            self.step("")
        else:
            print(f"{self.elapsed:4.0f} s  {text}", file=sys.stderr, flush=True)

    def step(self, text: str) -> None:
        if self._terminal:
            line = f"{self.elapsed:4.0f} s  {self._stage}  {text}"
            self._rewrite(line[:shutil.get_terminal_size().columns - 1])

    def note(self, text: str) -> None:
        self.clear()
        print(f"newrma-bench: {text}", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._terminal:
            self._rewrite("")

    @staticmethod
    def _rewrite(line: str) -> None:
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
