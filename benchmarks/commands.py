"""The time and memory of a whole `aesfeat` command."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

SECONDS_BETWEEN_SAMPLES = 0.1


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float
    gigabytes: float
    """The peak of the sum over its processes, which counts shared libraries once for each."""

    def __str__(self) -> str:
        time = f"{self.seconds:,.1f} s ({self.processor_seconds:,.1f} s of processor time)"
        return f"{time}, {self.gigabytes:.2f} GB"


def cost_of(*words: object, quiet: bool = True, checkout: str | None = None) -> Cost:
    """`checkout` is the folder of another version, to run in place of this one."""
    command = [sys.executable, "-m", "aesfeat", *map(str, words)]
    start, peak, before = time.perf_counter(), 0, sum(os.times()[2:4])
    process = psutil.Popen(command, cwd=checkout, stdout=subprocess.DEVNULL if quiet else None)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in tree))
        time.sleep(SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    return Cost(time.perf_counter() - start, sum(os.times()[2:4]) - before, peak / 1e9)


if __name__ == "__main__":
    print(cost_of(*sys.argv[1:], quiet=False))
