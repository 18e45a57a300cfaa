"""The import of SMT-LIB's catalog, and selectors on the splits of SMT-Select."""

import csv
import json
import shutil
import sqlite3
import statistics
from contextlib import closing
from pathlib import Path

from commands import Setup
from laptop import silent
from measure import measure, output, row

SCHEMA = Path(__file__).parent.parent / "tests/fixtures/catalog.sql"
BENCHMARKS = 450_000

# Each of 20 years has 30 solvers, and 15 of them run on each of 100,000 benchmarks.
ROWS = f"""
CREATE TEMP TABLE numbers AS
    WITH RECURSIVE up(n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM up WHERE n < {BENCHMARKS - 1}) SELECT n FROM up;
INSERT INTO Families SELECT n, '2020-family' || n FROM numbers WHERE n < 900;
INSERT INTO Benchmarks (id, name, family, logic, isIncremental, size, category, description, queryCount)
    SELECT n, 'part' || (n % 7) || '/problem' || n || '.smt2', n / 500,
        json_extract('["QF_BV", "QF_LIA", "QF_UF", "QF_S", "UFLIA", "QF_NRA"]', '$[' || (n / 5000 % 6) || ']'),
        0, abs(random() % 100000), 'industrial', printf('%.200c', 'x') || (n / 500), 1 FROM numbers;
INSERT INTO Queries (id, benchmark, idx, assertsCount, status)
    SELECT n, n, 1, n % 100, iif(n % 5 = 0, 'unknown', iif(n % 3, 'sat', 'unsat')) FROM numbers;
INSERT INTO Symbols SELECT n, 'symbol' || n FROM numbers WHERE n < 8;
INSERT INTO SymbolCounts SELECT s.id, n, abs(random() % 1000) FROM numbers CROSS JOIN Symbols s;
INSERT INTO Solvers SELECT n, 'solver' || n FROM numbers WHERE n < 15;
INSERT INTO Evaluations (id, name, date, wallclockLimit)
    SELECT n, 'SMT-COMP ' || (2005 + n), (2005 + n) || '-07-01', 1200 FROM numbers WHERE n < 20;
INSERT INTO SolverVariants SELECT n, 'solver' || (n % 15) || '-' || n || '_default', n % 15, n / 30 FROM numbers WHERE n < 600;
INSERT INTO Results (evaluation, query, solverVariant, cpuTime, wallclockTime, status)
    SELECT year, query, variant, seconds * 0.99, seconds, iif(seconds >= 1200, 'unknown', iif(query % 3, 'sat', 'unsat'))
    FROM (
        SELECT e.id AS year, (n * 9 / 2 + e.id % 4) AS query, 30 * e.id + 15 * (n % 2) + s.id AS variant,
            min(1200, 1 / (0.0001 + abs(random() % 1000000) / 1e8) / 10) AS seconds
        FROM Evaluations e CROSS JOIN numbers CROSS JOIN Solvers s WHERE n < 100000 LIMIT -1 OFFSET 0
    );
"""

LOGICS = "ABV", "ALIA", "BV", "QF_IDL", "QF_LIA", "QF_NRA", "UFNIA"
SPLITS = 0, 10, 20, 30, 40


def catalog(_: Setup) -> None:
    if not Path("made.sqlite").exists():
        with closing(sqlite3.connect("made.sqlite")) as connection:
            connection.executescript(f"{SCHEMA.read_text()} PRAGMA journal_mode = off; {ROWS}")
    shutil.rmtree("twenty-years", ignore_errors=True)
    ours = measure(["smtquery", "--db", "twenty-years", "import", "made.sqlite"])
    printing = measure(silent(["sqlite3", "made.sqlite", "SELECT * FROM Results"]))
    row("import of a catalog with 30 million results, CPU", ours.cpu, "`sqlite3` printing them", printing.cpu, 3)
    row("the same, memory", ours.mebibytes, "2 GiB", 2048, 1, "MiB")


def import_performance(data: Path, logic: str, store: str) -> None:
    runs = json.loads((data / f"raw_data/smtcomp24_performance/{logic}.json").read_text())
    with open("comp.csv", "w") as file:
        table = csv.writer(file)
        table.writerow(["instance", "solver", "result", "seconds"])
        for path, of_solvers in runs.items():
            for solver, run in of_solvers.items():
                table.writerow([path, solver, run["result"].replace("OutOfMemory", "memout"), run["wallclock_time"]])
    shutil.rmtree(store, ignore_errors=True)
    output("smtquery", "--db", store, "import", "comp.csv", "--timeout", "1200", "--keep-unmatched")


def selectors(setup: Setup) -> None:
    """Each figure is the share of the gap that is closed on a test part, as the mean of five splits."""
    if not setup.smt_select:
        return
    data = setup.smt_select / "data"
    print("| logic | SMT-Select | kept model | best single choice | kept, families left out |\n|---|---|---|---|---|")
    table = []
    for logic in LOGICS:
        import_performance(data, logic, "selecting")
        theirs = data / "results/graph+text/all-mpnet-base-v2" / logic
        training = ["smtquery", "--db", "selecting", "selector", "train", "--solvers", "@comp", "--out", "model.json"]
        training += [
            "--features",
            str(data / f"features/syntactic/{logic}/features.csv"),
            "--format",
            "json",
            "--force",
        ]
        reports = [json.loads(output(*training, "--test", f"@{theirs}/seed{split}/test_eval.csv")) for split in SPLITS]
        figures = [json.loads((theirs / "summary.json").read_text())["aggregated"]["test"]["gap_cls_par2_mean"]]
        for key in "gap_closed", "gap_closed_single_choice", "gap_closed_families_left_out":
            figures.append(statistics.mean(report[key] for report in reports))
        table.append(figures)
        print(f"| {logic} |", *(f"{figure:.2f} |" for figure in figures), flush=True)
    print("| mean |", *(f"{statistics.mean(column):.3f} |" for column in zip(*table, strict=True)))
