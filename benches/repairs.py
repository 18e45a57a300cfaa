"""`repair` on proofs that are flaky here."""

import csv
import math
import shutil
import time
from collections import Counter
from pathlib import Path

from commands import Setup
from measure import output, row
from mining import rows, share_row

TRIAL_SECONDS = "3"
FLAKY_PROOFS = 22


def repair_each(files: list[Path], z3: Path) -> None:
    """A file counts if `Stability` calls it flaky. `repair` has its default budget."""
    kinds: Counter[str] = Counter()
    longest = 0.0
    options = f"--solver=new={z3}", f"--timeout={TRIAL_SECONDS}"
    for file in files:
        shutil.rmtree("screened", ignore_errors=True)
        output("smtquery", "--db", "screened", "ingest", str(file), "--set", "proof")
        query = "Extract Stability(new) From proof"
        if rows("screened", "qlang", query, *options, "--trials=30")[0]["stability"] != "flaky":
            continue
        started = time.perf_counter()
        repairs = rows("no-store", "repair", str(file), *options)
        longest = max(longest, time.perf_counter() - started)
        is_mended = repairs and repairs[0]["stability"] == "stable"
        kinds.update([repairs[0]["kind"] if is_mended else "none"])
        if kinds.total() == FLAKY_PROOFS:
            break
    mended = kinds.total() - kinds["none"]
    share_row(
        f"flaky proofs that are stable after `repair`, by kind {dict(kinds)}",
        mended,
        kinds.total(),
        math.ceil(0.75 * kinds.total()),
    )
    row("the longest `repair`", longest, "ten minutes", 600, 1)


def repairs(setup: Setup) -> None:
    if setup.labels and setup.verifiers_z3 and Path("verifiers").exists():
        with setup.labels.open() as table:
            unstable = [label["instance"] for label in csv.DictReader(table) if label["published"] == "unstable"]
        files = [Path("verifiers", *name.split(":")) for name in unstable]
        repair_each(sorted(files, key=lambda file: file.stat().st_size), setup.verifiers_z3)
