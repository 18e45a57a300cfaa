"""The benchmarks on millions of imported runs."""

import csv
import itertools
import json
import random
import sys
from collections.abc import Iterable

from commands import DUCKDB, Setup
from measure import medians, output, row, shell


def write_runs(path: str, instances: Iterable[int], solvers: Iterable[str]) -> None:
    """Each solver on each instance, in the columns of StarExec. A family has 500 instances."""
    logics, chance = ["QF_BV", "QF_LIA", "QF_UF", "QF_S", "UFLIA", "QF_NRA", "QF_ABV", "LRA"], random.Random(path)
    with open(path, "w") as file:
        file.write("benchmark,solver,configuration,status,cpu time,wallclock time,memory usage,result,expected\n")
        for instance, solver in itertools.product(instances, solvers):
            name = f"Single Query Track/{logics[instance // 5000 % 8]}/family{instance // 500}/problem{instance}.smt2"
            seconds = min(chance.lognormvariate(1, 4), 1200)
            answer = "sat" if instance % 3 else "unsat"
            status, result = ("complete", answer) if seconds < 1200 else ("timeout (wallclock)", "starexec-unknown")
            file.write(f"{name},{solver},default,{status},{seconds * 0.99:.5f},{seconds:.5f},113176.0,{result},-\n")


def write_competition(table: str, path: str) -> None:
    """The rows of `table` as SMT-COMP's JSON."""
    with open(table) as rows, open(path, "w") as file:
        file.write('{"results": [')
        for number, run in enumerate(csv.DictReader(rows)):
            _, logic, family, name = run["benchmark"].split("/")
            entry = {
                "track": "SingleQuery",
                "solver": run["solver"],
                "file": {"incremental": False, "logic": logic, "family": [family], "name": name},
                "result": run["result"].replace("starexec-unknown", "Timeout"),
                "cpu_time": float(run["cpu time"]),
                "wallclock_time": float(run["wallclock time"]),
                "memory_usage": 1e8,
            }
            file.write(("," if number else "") + json.dumps(entry, indent=1))
        file.write("]}")


def archive(setup: Setup) -> None:
    """Five million runs: ten solvers on 500,000 instances that we do not have."""
    bring, solvers = "import --keep-unmatched --timeout 1200 --origin", [f"solver{number}" for number in range(10)]
    for part in range(5):
        write_runs("runs.csv", range(100_000 * part, 100_000 * (part + 1)), solvers)
        # Under one name, each part would replace the one before it.
        output(*shell(f"ln runs.csv part{part}.csv; smtquery --db archive {bring} year part{part}.csv"))
    write_competition("runs.csv", "runs.json")
    for file, peer, code in [
        ("runs.csv", "`csv.reader`", "import csv; rows = list(csv.reader(open('runs.csv')))"),
        ("runs.json", "`json.load`", "import json; rows = json.load(open('runs.json'))"),
    ]:
        importing = shell(f"rm -rf year; exec smtquery --db year {bring} year {file}")
        ours, python = medians([importing, [sys.executable, "-c", code]], setup.rounds)
        row(f"import of a million rows, {file[5:].upper()}", ours.wall, peer, python.wall, 2)
        row("the same, memory", ours.mebibytes, "1 GiB", 1024, 1, "MiB")
    output(
        "smtquery",
        "--db",
        "archive",
        "export",
        "SELECT logic, r.* FROM results r JOIN instances USING (name)",
        "--out",
        "results.parquet",
    )
    sums = "count(*) FILTER (wrong), " + ", ".join(
        f"sum({column}) FILTER (correct)" for column in ("1", "seconds", "cpu_seconds")
    )
    grouping = f"SELECT logic, solver, {sums} FROM 'results.parquet' GROUP BY ALL"
    scores = ["smtquery", "--db", "archive", "qlang", "--no-solve", "Extract Scores From * By logic"]
    ours, duck = medians([scores, [DUCKDB, "-c", grouping]], 3 * setup.rounds)
    row("`Scores By logic` of 5 million runs", ours.wall, "DuckDB", duck.wall, 1)

    join = (
        "SELECT name, a.result, a.seconds, b.result, b.seconds FROM 'results.parquet' a JOIN 'results.parquet' b "
        "USING (name) WHERE a.solver = 'solver0@year' AND b.solver = 'solver1@year' AND (a.correct <> b.correct OR "
        "(a.correct AND abs(a.seconds - b.seconds) > 0.5 "
        "AND greatest(a.seconds, b.seconds) > 2 * least(a.seconds, b.seconds)))"
    )
    diff = ["smtquery", "--db", "archive", "diff", "solver0", "solver1", "--list", "--format", "csv"]
    ours, duck = medians([diff, [DUCKDB, "-csv", "-c", join]], setup.rounds)
    row("`diff` of two of those solvers", ours.wall, "the same join in DuckDB", duck.wall, 1)
    for what, instances in ("of two families", range(1000)), ("from all over", range(0, 500_000, 500)):
        write_runs("nightly.csv", instances, ["nightly"])
        adding = [f"smtquery --db {store} {bring} $RANDOM$RANDOM nightly.csv" for store in ("archive", "empty$$")]
        full, empty = medians([shell(line) for line in adding], 3 * setup.rounds)
        row(f"adding 1,000 runs {what} to those", full.wall, "an empty store", empty.wall, 3)
