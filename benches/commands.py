"""What all groups of benchmarks share. They run in a folder with `corpus`, `library` and the corpus's store."""

import csv
import os
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from measure import output, shell

COUNT = ["smtquery", "qlang", "Extract Count From * Where hasRegex"]
INGEST = ["smtquery", "ingest", "corpus/", "--dialect", "legacy"]
# The command `duckdb` of the package is a Python script, whose start would count against it.
DUCKDB = str(Path(sysconfig.get_path("platlib"), "duckdb_cli", "duckdb"))
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Setup:
    rounds: int
    reference: Path | None
    results: Path | None
    rules: Path | None
    klammerhammer: Path | None
    labels: Path | None = None
    verifiers_z3: Path | None = None
    smt_select: Path | None = None


def cell(sql: str, store: str = ".smtquery") -> str:
    return next(csv.reader(output("smtquery", "--db", store, "sql", "--format", "csv", sql).splitlines()[1:]))[0]


def find_instances(root: str) -> str:
    return rf"find -L {root} -type f -iregex '.*\.smt\(2\|25\)?'"


def hash_instances(root: str) -> list[str]:
    return shell(f"{find_instances(root)} -print0 | xargs -0 sha256sum")


def fresh_ingest(root: str, store: str, dialect: str = "legacy") -> list[str]:
    return shell(f"rm -rf {store}; exec smtquery --db {store} ingest {root} --dialect {dialect}")


def stored_mebibytes(store: str) -> float:
    return sum(file.stat().st_size for file in Path(store).rglob("*.parquet")) / 2**20


def store_with_results(results: Path) -> str:
    """A copy of the corpus's store with `results`, as the solvers `NAME@r`."""
    if not Path("judged").exists():
        output("cp", "-r", ".smtquery", "judged")
        output("smtquery", "--db", "judged", "import", str(results), "--timeout", "120", "--origin", "r")
    return "judged"
