"""The benchmarks on the library: larger files of all logics, which repeat themselves little."""

from pathlib import Path

from commands import DUCKDB, Setup, cell, find_instances, fresh_ingest, hash_instances, stored_mebibytes
from measure import measure, medians, output, row, shell

# Both engines get the same text.
QUERIES = {
    "count": "SELECT logic, count(*) FILTER (WHERE has_quantifiers) FROM instances GROUP BY 1",
    "operators by logic": "SELECT logic, op, sum(occurrences) FROM instances JOIN nodes USING (formula) GROUP BY 1, 2",
    "`nodes` joined with itself": "SELECT count(*) FROM nodes parent JOIN nodes child "
    "ON child.formula = parent.formula AND child.node = parent.children[1] "
    "WHERE parent.op = 'select' AND child.op = 'store'",
    "a sum over `queries`": "SELECT status, sum(assertions) FROM queries GROUP BY 1",
}


def library(setup: Setup) -> None:
    if not Path("library").exists():
        return
    ours, hashing = medians([fresh_ingest("library/", "all", "auto"), hash_instances("library/")], setup.rounds)
    row("library: ingest, CPU", ours.cpu, "`sha256sum`", hashing.cpu, 4.6)
    if setup.klammerhammer:
        # It stops at files that it cannot read, and those count in its favour.
        peer = measure(shell(f"{find_instances('library/')} -print0 | xargs -0 -n 1 '{setup.klammerhammer}'; true"))
        row("library: ingest, CPU", ours.cpu, "Klammerhammer", peer.cpu, 0.5)
    row("library: ingest, memory", ours.mebibytes, "1 GiB", 1024, 1, "MiB")
    files = int(cell("SELECT sum(bytes) FROM instances", "all")) / 2**20
    row("library: store", stored_mebibytes("all"), "the instances", files, 0.15, "MiB")

    sql, views = ["smtquery", "--db", "all", "sql"], {}
    for table in "instances", "nodes", "queries":
        output("smtquery", "--db", "all", "export", table, "--out", f"all-{table}.parquet")
        views[table] = f"CREATE VIEW {table} AS FROM 'all-{table}.parquet'; "
    for what, query in QUERIES.items():
        needed = "".join(view for table, view in views.items() if table in query)
        ours, duck = medians(
            [[*sql, query], [DUCKDB, "-c", needed + query]], (1 if "nodes" in query else 10) * setup.rounds
        )
        row(f"library: {what}", ours.wall, "DuckDB", duck.wall, 0.9 if "itself" in what else 1)
    name = cell("SELECT name FROM instances ORDER BY md5(name) LIMIT 1", "all").replace("'", "''")
    by_name = f"SELECT n.* FROM instances JOIN nodes n USING (formula) WHERE name = '{name}'"
    nodes, count = medians([[*sql, by_name], [*sql, QUERIES["count"]]], 10 * setup.rounds)
    row("library: nodes by name", nodes.wall, "the count", count.wall, 2)
