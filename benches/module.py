"""The benchmarks of the Python module. They run in this process, from the installed wheel."""

import statistics
import time
from collections.abc import Callable

import polars
import smtquery
import z3
from commands import Setup
from measure import row


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def z3_finds_length(script: str) -> bool:
    pending, seen = list(z3.parse_smt2_string(script, ctx=z3.Context())), set()
    while pending:
        term = pending.pop()
        if term.get_id() not in seen:
            seen.add(term.get_id())
            if z3.is_app_of(term, z3.Z3_OP_SEQ_LENGTH):
                return True
            pending.extend(term.children())
    return False


def module(setup: Setup) -> None:
    db = smtquery.open(".smtquery")

    @db.predicate
    def finds_length(formula: smtquery.Formula) -> bool:
        return any(term.op == "str.len" for term in formula.terms())

    def names(condition: str) -> list[str]:
        return [own["name"] for own in db.qlang(f"Select Name From * Where {condition}").to_pylist()]

    selected: list[str] = []
    ours = seconds(lambda: selected.extend(names("findsLength")))
    if selected != names("hasLength"):
        raise SystemExit("the predicate in Python and hasLength select different instances")
    sample = "SELECT content FROM instances JOIN sources USING (formula) ORDER BY md5(name) LIMIT 1000"
    scripts = [own["content"] for own in db.sql(sample).to_pylist()]
    instances = db.sql("SELECT count(*) AS n FROM instances").to_pylist()[0]["n"]
    theirs = seconds(lambda: list(map(z3_finds_length, scripts))) * instances / len(scripts)
    row("a predicate in Python", ours, "z3's Python API, scaled from 1,000 files", theirs, 0.2)

    db.export("features", "features.parquet")
    readers = [lambda: db.sql("SELECT * FROM features").to_polars(), lambda: polars.read_parquet("features.parquet")]
    times = zip(*([seconds(read) for read in readers] for _ in range(5 * setup.rounds)), strict=True)
    ours, theirs = map(statistics.median, times)
    row("`features` to polars", ours, "1.5 × `read_parquet` + 30 ms", 1.5 * theirs + 0.03, 1)
