"""Times whole processes, and prints one row of a Markdown table for each comparison."""

import os
import shlex
import statistics
import subprocess
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    mebibytes: float


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True).stdout


def shell(line: str) -> list[str]:
    return ["bash", "-c", line]


def measure(command: list[str]) -> Usage:
    """One run, with the processes that it waits for."""
    start = time.perf_counter()
    quiet = [
        (os.POSIX_SPAWN_OPEN, stream, "last-run.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644) for stream in (1, 2)
    ]
    _, status, used = os.wait4(os.posix_spawnp(command[0], command, os.environ, file_actions=quiet), 0)
    wall = time.perf_counter() - start
    if status != 0:
        with open("last-run.log") as log:
            raise SystemExit(f"{shlex.join(command)} failed:\n{log.read()[-2000:]}")
    return Usage(wall, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def medians(commands: list[list[str]], rounds: int) -> list[Usage]:
    """The commands take turns, so that a slow spell of the machine hits them all."""
    runs = zip(*([measure(command) for command in commands] for _ in range(rounds)), strict=True)
    return [
        Usage(
            statistics.median(run.wall for run in series),
            statistics.median(run.cpu for run in series),
            max(run.mebibytes for run in series),
        )
        for series in runs
    ]


def row(what: str, ours: float, peer: str, theirs: float, target: float, unit: str = "s") -> None:
    """`target` is the highest ratio that we aim at."""

    def shown(value: float) -> str:
        return f"{value * 1000:.1f} ms" if unit == "s" and value < 1 else f"{value:.1f} {unit}"

    ratio = ours / theirs
    verdict = "met" if ratio <= target else "missed"
    print(f"| {what} | {shown(ours)} | {peer} | {shown(theirs)} | {ratio:.3g} | {target:.3g} | {verdict} |", flush=True)
