"""The benchmarks on the corpus: many small files of string logic."""

import os
import shutil
import sys
from pathlib import Path

from commands import (
    CORES,
    COUNT,
    DUCKDB,
    INGEST,
    Setup,
    cell,
    find_instances,
    fresh_ingest,
    hash_instances,
    store_with_results,
    stored_mebibytes,
)
from measure import measure, medians, output, row, shell

OPERATORS = "SELECT op, sum(occurrences) FROM {} GROUP BY op"
# z3 ends with status 1 on a file with an option of cvc5, though it answers. `xargs` then ends with 123.
DESPITE_OPTIONS = "|| [ $? = 123 ]"


def ingest(setup: Setup) -> None:
    ours, hashing = medians([fresh_ingest("corpus/", "fresh"), hash_instances("corpus/")], setup.rounds)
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
    files = int(cell("SELECT sum(bytes) FROM instances")) / 2**20
    row("store", stored_mebibytes("fresh"), "the instances", files, 0.15, "MiB")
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
            shell(f"xargs -d '\\n' -n1 -P{CORES} z3 -T:1 smt.string_solver=seq < easy.txt {DESPITE_OPTIONS}"),
            ["smtquery", "--db", "reused", *solve, "--reuse"],
        ],
        1,
    )
    row(f"`solve`, {len(files.splitlines())} easy instances", once.wall, "`xargs`", xargs.wall, 1.1)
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
        [mutants, shell(f"find mutants/smtfiles -type f -print0 | xargs -0 -n1 -P{CORES} z3 -T:1 {DESPITE_OPTIONS}")], 1
    )
    row("making 1,000 mutants", making.wall, "z3 on them", deciding.wall, 0.1)


def results(setup: Setup) -> None:
    if not setup.results:
        return
    ours = ["smtquery", "--db", store_with_results(setup.results)]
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
    row("`selector train`", training.wall, "scikit-learn", scikit.wall, 0.3)


def scale(setup: Setup) -> None:
    """Each tenth starts with a comment of its own, so that no two share a formula."""
    for file in output(*shell(find_instances("corpus/"))).splitlines():
        text, (_, own_set, rest) = Path(file).read_bytes(), file.split("/", 2)
        for copy in range(10):
            path = Path(f"tenfold/{own_set}-{copy}/{rest}")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"; copy %d\n" % copy + text)
    os.sync()
    large, small = medians([fresh_ingest("tenfold", "large"), fresh_ingest("corpus/", "fresh")], 1)
    shutil.rmtree("tenfold")
    row("tenfold: ingest", large.wall, "the corpus", small.wall, 12)
    row("tenfold: ingest, memory", large.mebibytes, "1 GiB", 1024, 1, "MiB")
    for what, query in ("count", COUNT), ("operators", ["smtquery", "sql", OPERATORS.format("nodes")]):
        large, small = medians([[*query, "--db", "large"], query], 3 * setup.rounds)
        row(f"tenfold: {what}", large.wall, "the corpus", small.wall, 12)
