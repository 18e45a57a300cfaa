"""Measures smtquery beside its peers, in a temporary folder. docs/performance.md gives the method."""

import argparse
import csv
import itertools
import json
import os
import random
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from measure import measure, medians, output, row, shell

COUNT = ["smtquery", "qlang", "Extract Count From * Where hasRegex"]
OPERATORS = "SELECT op, sum(occurrences) FROM {} GROUP BY op"
INSTANCES = r"find -L corpus/ -type f -iregex '.*\.smt\(2\|25\)?'"
INGEST = ["smtquery", "ingest", "corpus/", "--dialect", "legacy"]
# The command `duckdb` of the package is a Python script, whose start would count against it.
DUCKDB = str(Path(sysconfig.get_path("platlib"), "duckdb_cli", "duckdb"))
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Setup:
    rounds: int
    reference: Path | None
    results: Path | None


def cell(sql: str) -> str:
    return next(csv.reader(output("smtquery", "sql", "--format", "csv", sql).splitlines()[1:]))[0]


def fresh_ingest(root: str, store: str) -> list[str]:
    return shell(f"rm -rf {store}; exec smtquery --db {store} ingest {root} --dialect legacy")


def ingest(setup: Setup) -> None:
    ours, hashing = medians(
        [fresh_ingest("corpus/", "fresh"), shell(f"{INSTANCES} -print0 | xargs -0 sha256sum")], setup.rounds
    )
    row("ingest, CPU", ours.cpu, "`sha256sum`", hashing.cpu, 2.5)
    if setup.reference:
        row(
            "ingest, CPU",
            ours.cpu,
            "the same facts on Z3's parser",
            measure([str(setup.reference), "corpus/"]).cpu,
            0.25,
        )
    row("ingest, wall", ours.wall, "its CPU", ours.cpu, 0.65)
    row("ingest, memory", ours.mebibytes, "1 GiB", 1024, 1, "MiB")
    stored = sum(file.stat().st_size for file in Path("fresh").rglob("*.parquet"))
    row("store", stored / 2**20, "the instances", int(cell("SELECT sum(bytes) FROM instances")) / 2**20, 0.15, "MiB")
    again, find = medians([INGEST, shell("find corpus/ -type f -printf '%s %T@\\n'")], 3 * setup.rounds)
    row("ingest, nothing changed", again.wall, "`find` with `stat`", find.wall, 2)


def queries(setup: Setup) -> None:
    for table in "instances", "nodes":
        output("smtquery", "export", table, "--out", f"{table}.parquet")
    name = cell("SELECT name FROM instances ORDER BY md5(name) LIMIT 1").replace("'", "''")
    place = ":".join(f"'{part}'" for part in name.split(":", 2))
    predicates = str(Path(__file__).parent.parent / "examples/udfs")
    by_set = "SELECT benchmark, count(*) FILTER (has_regex), count(*) FROM 'instances.parquet' GROUP BY 1 ORDER BY 1"
    count, duck, content, nodes, own = medians(
        [
            COUNT,
            [DUCKDB, "-c", by_set],
            ["smtquery", "qlang", f"Select Content From {place}"],
            ["smtquery", "sql", f"SELECT n.* FROM instances JOIN nodes n USING (formula) WHERE name = '{name}'"],
            ["smtquery", "--udfs", predicates, "qlang", "Select Name From * Where myLength And hasRegex"],
        ],
        10 * setup.rounds,
    )
    grep, operators, duck_operators = medians(
        [
            ["grep", "-rlF", "str.in.re", "corpus/"],
            ["smtquery", "sql", OPERATORS.format("nodes")],
            [DUCKDB, "-c", OPERATORS.format("'nodes.parquet'")],
        ],
        3 * setup.rounds,
    )
    row("count", count.wall, "DuckDB", duck.wall, 1)
    row("count", count.wall, "`grep -rlF`", grep.wall, 1 / 40)
    row("operators over all nodes", operators.wall, "DuckDB", duck_operators.wall, 1.5)
    row("content by name", content.wall, "the count", count.wall, 2)
    row("nodes by name", nodes.wall, "the count", count.wall, 2)
    row("own predicate on `nodes`", own.wall, "the count", count.wall, 10)


def export(_: Setup) -> None:
    ours, reading, copying = medians(
        [
            ["smtquery", "qlang", "Extract SMTLib From *", "--out", "written"],
            fresh_ingest("corpus/", "fresh"),
            ["cp", "-r", "corpus/", "copied"],
        ],
        1,
    )
    row("`SMTLib`, CPU", ours.cpu, "2 × ingest + `cp -r`", 2 * reading.cpu + copying.cpu, 1)
    row("`SMTLib`, memory", ours.mebibytes, "1 GiB", 1024, 1, "MiB")
    for folder in "written", "copied":
        shutil.rmtree(folder)


def solving(_: Setup) -> None:
    small = "From * Where Not isDuplicate And dag_nodes < 60 And Not hasRegex Sample 2600 Seed 1"
    output("smtquery", "qlang", f"Extract SMTLib {small}", "--out", "small")
    output("smtquery", "--db", "probe", "ingest", "small/smtfiles", "--dialect", "standard")
    easy = "Extract SMTLib From * Where isSAT(Z3Seq) Or isUNSAT(Z3Seq) Limit 2000"
    files = output("smtquery", "--db", "probe", "qlang", easy, "--timeout", "0.1", "--reuse", "--out", "easy")
    Path("easy.txt").write_text(files)
    for store in "once", "reused":
        output("smtquery", "--db", store, "ingest", "easy/smtfiles", "--dialect", "standard")
    solve = ["solve", "--solvers", "Z3Seq", "--timeout", "1"]
    once, xargs, reused = medians(
        [
            ["smtquery", "--db", "once", *solve],
            shell(f"xargs -d '\\n' -n1 -P{CORES} z3 -T:1 smt.string_solver=seq < easy.txt"),
            ["smtquery", "--db", "reused", *solve, "--reuse"],
        ],
        1,
    )
    row(f"`solve`, {len(files.splitlines())} easy instances", once.wall, "`xargs`", xargs.wall, 1.25)
    row("`solve --reuse`", reused.wall, "`xargs`", xargs.wall, 1)
    mutants = [
        "smtquery",
        "--db",
        "once",
        "qlang",
        "Extract SMTLib From * Sample 100 Apply Mutate(10, 1)",
        "--out",
        "mutants",
    ]
    making, deciding = medians(
        [mutants, shell(f"find mutants/smtfiles -type f -print0 | xargs -0 -n1 -P{CORES} z3 -T:1")], 1
    )
    row("making 1,000 mutants", making.wall, "z3 on them", deciding.wall, 0.1)


def results(setup: Setup) -> None:
    if not setup.results:
        return
    shutil.copytree(".smtquery", "judged")
    ours = ["smtquery", "--db", "judged"]
    output(*ours, "import", str(setup.results), "--timeout", "120", "--origin", "r")
    better = (
        "Select Name From woorpje Where ((isCorrect({0}) and (not isCorrect({1}))) "
        "or (isCorrect({1}) and isFaster({0},{1})))"
    )
    imported, solved = ([*ours, "qlang", better.format(*pair)] for pair in [("cvc5@r", "z3@r"), ("CVC5", "Z3Str3")])
    output(*solved, "--timeout", "0.2")
    on_imported, on_solved, count = medians([imported, solved, COUNT], 10 * setup.rounds)
    row("query on imported results", on_imported.wall, "the count", count.wall, 3)
    row("query on our own runs", on_solved.wall, "the count", count.wall, 3)
    solvers = ["--solvers", "cvc5@r,z3@r,ostrich@r"]
    output(*ours, "selector", "aslib", *solvers, "--out", "scenario")
    peer = [sys.executable, str(Path(__file__).with_name("scikit_selector.py")), "scenario"]
    training, scikit = medians([[*ours, "selector", "train", *solvers, "--out", "model.json"], peer], 1)
    row("`selector train`", training.wall, "scikit-learn", scikit.wall, 2)


def growing_script(queries: int) -> str:
    """Each query is quick, and sees all the bounds before it."""
    step = "(assert (> n {0}))\n(push 1)\n(assert (< n {0}))\n(check-sat)\n(pop 1)\n"
    return "(set-logic QF_LIA)\n(declare-const n Int)\n" + "".join(map(step.format, range(queries)))


def incremental(setup: Setup) -> None:
    for queries in 5_000, 10_000, 100_000:
        Path(f"script{queries}.smt2").write_text(growing_script(queries))
    large, small = medians([fresh_ingest(f"script{queries}.smt2", "script") for queries in (100_000, 10_000)], 3)
    row("100,000 queries: ingest", large.wall, "10,000", small.wall, 12)
    row("100,000 queries: ingest, memory", large.mebibytes, "10,000", small.mebibytes, 12, "MiB")
    output("smtquery", "--db", "quick", "ingest", "script5000.smt2")
    solve = ["smtquery", "--db", "quick", "solve", "--solvers", "Z3", "--incremental", "--rerun", "--timeout", "600"]
    ours, alone = medians([solve, ["z3", "script5000.smt2"]], setup.rounds)
    row("`--incremental`, 5,000 queries", ours.wall, "1.3 × z3 on the file + 50 µs each", 1.3 * alone.wall + 0.25, 1)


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
        for number, own in enumerate(csv.DictReader(rows)):
            _, logic, family, name = own["benchmark"].split("/")
            entry = {
                "track": "SingleQuery",
                "solver": own["solver"],
                "file": {"incremental": False, "logic": logic, "family": [family], "name": name},
                "result": own["result"].replace("starexec-unknown", "Timeout"),
                "cpu_time": float(own["cpu time"]),
                "wallclock_time": float(own["wallclock time"]),
                "memory_usage": 1e8,
            }
            file.write(("," if number else "") + json.dumps(entry, indent=1))
        file.write("]}")


def archive(setup: Setup) -> None:
    """Five million runs: ten solvers on 500,000 instances that we do not have."""
    bring, solvers = "import --keep-unmatched --timeout 1200 --origin", [f"solver{number}" for number in range(10)]
    for part in range(5):
        write_runs("runs.csv", range(100_000 * part, 100_000 * (part + 1)), solvers)
        output(*shell(f"smtquery --db archive {bring} year runs.csv"))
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
        f"sum({own}) FILTER (correct)" for own in ("1", "seconds", "cpu_seconds")
    )
    grouping = f"SELECT logic, solver, {sums} FROM 'results.parquet' GROUP BY ALL"
    scores = ["smtquery", "--db", "archive", "qlang", "--no-solve", "Extract Scores From * By logic"]
    ours, duck = medians([scores, [DUCKDB, "-c", grouping]], 3 * setup.rounds)
    row("`Scores By logic` of 5 million runs", ours.wall, "DuckDB", duck.wall, 3)
    for what, instances in ("of two families", range(1000)), ("from all over", range(0, 500_000, 500)):
        write_runs("nightly.csv", instances, ["nightly"])
        adding = [f"smtquery --db {store} {bring} $RANDOM$RANDOM nightly.csv" for store in ("archive", "empty$$")]
        full, empty = medians([shell(line) for line in adding], 3 * setup.rounds)
        row(f"adding 1,000 runs {what} to those", full.wall, "an empty store", empty.wall, 3)


def scale(setup: Setup) -> None:
    """Each tenth starts with a comment of its own, so that no two share a formula."""
    for file in output(*shell(INSTANCES)).splitlines():
        text, (_, own_set, rest) = Path(file).read_bytes(), file.split("/", 2)
        for copy in range(10):
            path = Path(f"tenfold/{own_set}-{copy}/{rest}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"; copy %d\n" % copy + text)
    os.sync()
    large, small = medians([fresh_ingest("tenfold", "large"), fresh_ingest("corpus/", "fresh")], 1)
    shutil.rmtree("tenfold")
    row("tenfold: ingest", large.wall, "the corpus", small.wall, 12)
    row("tenfold: ingest, memory", large.mebibytes, "2 GiB", 2048, 1, "MiB")
    for what, query in ("count", COUNT), ("operators", ["smtquery", "sql", OPERATORS.format("nodes")]):
        large, small = medians([[*query, "--db", "large"], query], 3 * setup.rounds)
        row(f"tenfold: {what}", large.wall, "the corpus", small.wall, 12)


GROUPS: dict[str, Callable[[Setup], None]] = {
    group.__name__: group for group in (ingest, queries, export, solving, results, incremental, archive, scale)
}


def main() -> None:
    def absolute(text: str) -> Path:
        return Path(text).resolve(strict=True)

    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("corpus", type=absolute, help="a folder of SET/TRACK/FILE in SMT-LIB 2.5")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS), help="the groups to measure")
    parser.add_argument("--rounds", type=int, default=3, help="runs of a long command; short ones get more")
    parser.add_argument("--reference", type=absolute, help="a program that computes the facts of a folder")
    parser.add_argument("--results", type=absolute, help="a CSV with results of cvc5, z3 and ostrich within 120 s")
    arguments = parser.parse_args()
    os.environ.pop("SMTQUERY_DB", None)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("corpus").symlink_to(arguments.corpus)
        output(*INGEST)
        print("| what | smtquery | against | that | ratio | target | |\n|---|---|---|---|---|---|---|")
        for name in arguments.only:
            GROUPS[name](Setup(arguments.rounds, arguments.reference, arguments.results))


if __name__ == "__main__":
    main()
