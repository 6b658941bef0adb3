"""Describes the machine that starts the jobs."""

import os
import platform
import re
from pathlib import Path

from .installations import output_of


def describe() -> dict[str, str | int]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / (1 << 30)),
        "system": platform.freedesktop_os_release()["PRETTY_NAME"],
        "kernel": platform.release(),
        "compiler": output_of(*os.environ.get("CC", "cc").split(), "--version").partition("\n")[0],
    }
