"""Patterns beside self-joins of `nodes` in DuckDB, and beside an ingest."""

import statistics
from pathlib import Path

from commands import DUCKDB, Setup, fresh_ingest
from measure import medians, output, row


def joined(parent: str, position: int | None, child: str, condition: str = "true") -> str:
    """The formulas in which the argument at `position` of a term `p` is a term `c`. Without one it is any argument."""
    argument = f"children[{position}]" if position else "unnest(children)"
    return (
        f"SELECT p.formula FROM (SELECT formula, children, {argument} AS argument FROM nodes WHERE op = '{parent}') p "
        f"JOIN nodes c ON c.formula = p.formula AND c.node = p.argument WHERE c.op = '{child}' AND {condition}"
    )


# The sum of the arguments, less one of two, is the other one.
IS_OF_OTHER = "len(p.children) = 2 AND c.children[1] = p.children[1] + p.children[2] - c.node"
JOINS = {
    "(bvadd ?x (bvneg ?x))": joined("bvadd", None, "bvneg", IS_OF_OTHER),
    "(select (store ? ?i ?) ?i)": joined("select", 1, "store", "c.children[2] = p.children[2]"),
    "(not (not ?))": joined("not", 1, "not"),
    "(ite (not ?) ? ?)": joined("ite", 1, "not"),
    "(str.len (str.++ ...))": joined("str.len", 1, "str.++"),
    "((_ extract ? ?) (concat ...))": joined("extract", 1, "concat"),
    "(* (+ ...) ...)": joined("*", None, "+"),
    "(or ?x (not ?x) ...)": joined("or", None, "not", "list_contains(p.children, c.children[1])"),
    "(store (store ? ?i ?) ?i ?)": joined("store", 1, "store", "c.children[2] = p.children[2]"),
    "(not (forall ...))": joined("not", 1, "forall"),
}
ON_BOTH_SIDES = "(= (:has ?x:variable) (:has ?x))"
QLANG = ["smtquery", "--db", "all", "qlang"]


def count(condition: str) -> str:
    return f"Extract Count From * Where {condition}"


def against_joins(setup: Setup) -> None:
    views = ""
    for table in "instances", "nodes":
        output("smtquery", "--db", "all", "export", table, "--out", f"{table}-to-join.parquet")
        views += f"CREATE VIEW {table} AS FROM '{table}-to-join.parquet'; "
    ratios, memory = [], 0.0
    for pattern, join in JOINS.items():
        duck = [DUCKDB, "-list", "-noheader", "-c"]
        selected = output(*QLANG, f"Select Name From * Where matches('{pattern}')").splitlines()
        expected = output(*duck, f"{views} SELECT name FROM instances WHERE formula IN ({join})").splitlines()
        if sorted(selected) != sorted(expected):
            raise SystemExit(f"{pattern} selects {len(selected)} instances, and the join {len(expected)}")
        counted = f"{views} SELECT count(*) FROM instances WHERE formula IN ({join})"
        ours, theirs = medians([[*QLANG, count(f"matches('{pattern}')")], [*duck, counted]], setup.rounds)
        row(f"`{pattern}`", ours.wall, "DuckDB", theirs.wall, 0.5)
        ratios.append(ours.wall / theirs.wall)
        memory = max(memory, ours.mebibytes)
    row("the median of these", 100 * statistics.median(ratios), "DuckDB", 100, 0.2, "%")
    row("the most memory of these", memory, "1 GiB", 1024, 1, "MiB")


def against_ingest(what: str, command: list[str], ingest: list[str], target: float, setup: Setup) -> None:
    ours, theirs = medians([command, ingest], setup.rounds)
    row(what, ours.wall, "the ingest", theirs.wall, target)
    row("the same, memory", ours.mebibytes, "1 GiB", 1024, 1, "MiB")


def patterns(setup: Setup) -> None:
    corpus = fresh_ingest("corpus/", "again")
    on_both_sides = ["smtquery", "qlang", count(f"matches('{ON_BOTH_SIDES}')")]
    against_ingest(f"`{ON_BOTH_SIDES}` on the corpus", on_both_sides, corpus, 0.25, setup)
    grep = ["smtquery", "grep", "(str.len (str.++ ...))", "corpus/", "--dialect", "legacy"]
    against_ingest("`grep` on the files of the corpus", grep, corpus, 0.6, setup)
    if not Path("library").exists():
        return
    output(*fresh_ingest("library/", "all", "auto"))
    against_joins(setup)
    uses, plain = medians([[*QLANG, count("uses(bvmul)")], [*QLANG, count("hasQuantifiers")]], 10 * setup.rounds)
    row("`uses(bvmul)`", uses.wall, "the count", plain.wall, 2)
    library = fresh_ingest("library/", "again", "auto")
    grep = ["smtquery", "grep", "(select (store ? ?i ?) ?i)", "library/"]
    against_ingest("`grep` on the files of the library", grep, library, 0.6, setup)
    if setup.rules:
        against_ingest(
            "`Rules` on the library", [*QLANG, f"Extract Rules(@'{setup.rules}') From *"], library, 0.5, setup
        )
