"""Runs other programs."""

import os
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TAIL_LINES = 60


@dataclass(frozen=True)
class Ending:
    status: int
    output: str

    @property
    def tail(self) -> str:
        return "\n".join(self.output.splitlines()[-TAIL_LINES:])


def run(command: Sequence[str | Path], folder: Path, log: Path,
        environment: Mapping[str, str] | None = None) -> Ending:
    """Appends the command and its output to the log. An interrupt ends all that it started."""
    with log.open("a+b", buffering=0) as file:
        file.write(os.fsencode(f"$ {shlex.join(map(str, command))}\n"))
        start = file.tell()
        with subprocess.Popen(command, cwd=folder, env={**os.environ, **(environment or {})},
                              stdin=subprocess.DEVNULL, stdout=file, stderr=file,
                              start_new_session=True) as process:
            try:
                process.wait()
            except KeyboardInterrupt:
                os.killpg(process.pid, signal.SIGTERM)
                raise
        file.seek(start)
        return Ending(process.returncode, file.read().decode(errors="replace"))


def configured(tree: Path, variable: str) -> str:
    """The value that configure gave a variable in a build tree."""
    return subprocess.run(["./config.status", "--file=-"], cwd=tree, input=f"@{variable}@\n",
                          capture_output=True, text=True, check=True).stdout.strip()
