"""How often `diff` sees a difference that is not there, and misses one that is."""

import csv
import random
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from commands import Setup
from measure import output, row, shell

# It runs z3, and before it passes on an answer it works for SHARE of the CPU time that z3 took for it.
STAND_IN = """
#include <time.h>
#include <unistd.h>
static double seconds(clockid_t clock) {
    struct timespec now = {0, 0};
    clock_gettime(clock, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}
int main(int count, char **words) {
    int ends[2];
    char text[65536];
    clockid_t of_z3;
    if (pipe(ends)) return 1;
    pid_t z3 = fork();
    if (!z3) return dup2(ends[1], 1), execvp("z3", words);
    close(ends[1]);
    clock_getcpuclockid(z3, &of_z3);
    double start = seconds(CLOCK_PROCESS_CPUTIME_ID);
    for (ssize_t length; (length = read(ends[0], text, sizeof text)) > 0;) {
        for (double due = SHARE * seconds(of_z3); seconds(CLOCK_PROCESS_CPUTIME_ID) - start < due;) {}
        if (write(1, text, length) < 0) return 1;
    }
}
"""
SMTQUERY = ["smtquery", "--db", "noise"]


@contextmanager
def changing_load() -> Iterator[None]:
    """Keeps one core busy and idle in turns of up to three seconds."""
    has_ended = threading.Event()

    def load() -> None:
        while not has_ended.wait(random.uniform(0, 3)):
            with subprocess.Popen(["sha256sum", "/dev/zero"]) as busy:
                time.sleep(random.uniform(0, 3))
                busy.kill()

    thread = threading.Thread(target=load)
    thread.start()
    try:
        yield
    finally:
        has_ended.set()
        thread.join()


def diff(old: str, new: str, *flags: str) -> tuple[bool, bool, int]:
    """Whether it shows any difference, whether it shows the new solver to be slower, and its exit status."""
    solvers = ["--solver", f"old={old}", "--solver", f"new={new}"]
    command = [*SMTQUERY, "diff", "old", "new", *solvers, "--from", "@quick.csv", "--rerun", "--format", "csv", *flags]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    counts = next(csv.DictReader(ran.stdout.splitlines()))
    low, high, par2_low, par2_high = (
        float(counts[name]) for name in ("ratio_low", "ratio_high", "par2_low", "par2_high")
    )
    return low > 1 or high < 1 or par2_low > 0 or par2_high < 0, low > 1, ran.returncode


def noise(_: Setup) -> None:
    """On 50 files of the library that z3 solves within a fifth of a second."""
    if not Path("library").exists():
        return
    files = random.Random(1).sample(sorted(Path("library").rglob("*.smt2")), 2000)
    output(
        *SMTQUERY,
        "ingest",
        "--set",
        "some",
        *{file.name: str(file) for file in files if file.stat().st_size < 20_000}.values(),
    )
    quick = "Select Name From * Where True Sample 250 Where isCorrect(Z3) Limit 50"
    Path("quick.csv").write_text(
        output(*SMTQUERY, "qlang", "--solvers", "Z3", "--timeout", "0.2", "--format", "csv", quick)
    )
    Path("stand-in.c").write_text(STAND_IN)
    output(*shell("cc -DSHARE=0 stand-in.c -o plain; cc -DSHARE=0.1 stand-in.c -o slower"))
    with changing_load():
        false = sum(diff("z3", "z3")[0] for _ in range(40))
        missed = sum(not diff("./plain", "./slower")[1] for _ in range(20))
        passed = sum(
            diff("./plain", "./slower", "--precision", "2%", "--fail-on", "slowdown:5%")[2] != 4 for _ in range(5)
        )
    row("z3 differs from itself", false, "comparisons", 40, 3 / 40, "times")
    row("a tenth more work is missed", missed, "comparisons", 20, 2 / 20, "times")
    row("it passes `slowdown:5%` with `--precision 2%`", passed, "comparisons", 5, 0, "times")
