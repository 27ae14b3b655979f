"""The time and memory of a whole `aesfeat` command."""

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
    gigabytes: float
    """The peak of the sum over its processes, which counts shared libraries once for each."""

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.gigabytes:.2f} GB"


def cost_of(*words: object, quiet: bool = True) -> Cost:
    command = [sys.executable, "-m", "aesfeat", *map(str, words)]
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL if quiet else None)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            tree = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in tree))
        time.sleep(SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        sys.exit(f"Failed: {' '.join(command)}")
    return Cost(time.perf_counter() - start, peak / 1e9)


if __name__ == "__main__":
    print(cost_of(*sys.argv[1:], quiet=False))
