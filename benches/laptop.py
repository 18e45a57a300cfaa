"""Queries on the terms of the library, whose memory must not grow with the store."""

import io
import itertools
import shutil
import subprocess
import tarfile
from pathlib import Path

from commands import DUCKDB, Setup, cell, fresh_ingest, stored_mebibytes
from growth import write_circuit
from measure import Usage, measure, medians, output, row

STORE = "all"
TENFOLD = "all-tenfold"
TABLES = ["instances", "nodes", "assertions", "variables", "queries", "operators", "sources", "quantifiers", "profiles"]
EDGES = (
    "CREATE VIEW edges AS SELECT formula, node AS parent, op AS parent_op, "
    "generate_subscripts(children, 1) AS position, unnest(children) AS child FROM nodes; "
)
CHILD = "nodes n ON n.formula = e.formula AND n.node = e.child"
BELOW = (
    "WITH RECURSIVE below AS (SELECT formula, node FROM nodes WHERE op = 'forall' "
    "UNION SELECT e.formula, e.child FROM below b JOIN edges e ON e.formula = b.formula AND e.parent = b.node) "
)
PAIRS = "pairs of operators"
# DuckDB is stopped after so many seconds, so a ratio to that time is an upper bound.
PATIENCE = 20

# Both engines get the same text.
QUERIES = {
    PAIRS: f"SELECT parent_op, op, count(*) FROM edges e JOIN {CHILD} GROUP BY 1, 2",
    "ten asserted terms": "SELECT * FROM nodes JOIN assertions USING (formula, node) LIMIT 10",
    "`profiles` with `quantifiers`": "SELECT count(*), sum(instantiations) FROM profiles "
    "JOIN quantifiers USING (formula, position)",
    "`instances` with `sources`": "SELECT logic, max(length(content)) FROM instances JOIN sources USING (formula) "
    "GROUP BY 1",
    "a recursion on one logic": f"{BELOW}SELECT count(*) FROM below JOIN instances USING (formula) WHERE logic = 'UFNIA'",
    "a recursion on all": f"{BELOW}SELECT count(*) FROM below",
    "operators of assertions": "SELECT op, count(*) FROM assertions JOIN nodes USING (formula, node) GROUP BY 1",
    "sorts in equations": f"SELECT sort, count(*) FROM edges e JOIN {CHILD} WHERE parent_op = '=' AND position = 1 "
    "GROUP BY 1",
    "constant factors": f"SELECT count(DISTINCT e.formula) FROM edges e JOIN {CHILD} "
    "WHERE parent_op = '*' AND n.op = 'numeral'",
    "three levels": "SELECT n.op, count(*) FROM edges above JOIN edges e ON e.formula = above.formula "
    f"AND e.parent = above.child JOIN {CHILD} WHERE above.parent_op = 'not' AND e.parent_op = '=' GROUP BY 1",
    "terms without a parent": "SELECT count(*) FROM nodes n WHERE NOT EXISTS "
    "(SELECT 1 FROM edges e WHERE n.formula = e.formula AND n.node = e.child)",
    "the most shared terms": "SELECT formula, child, count(*) AS parents FROM edges GROUP BY 1, 2 "
    "ORDER BY 3 DESC, 1, 2 LIMIT 10",
    "parents of variables": "SELECT sort, parent_op, count(*) FROM variables v "
    "JOIN edges e ON e.formula = v.formula AND e.child = v.node GROUP BY 1, 2",
    "the deepest assertion by logic": "SELECT logic, max(height) FROM instances JOIN assertions a USING (formula) "
    "JOIN nodes n ON n.formula = a.formula AND n.node = a.node GROUP BY 1",
    "the highest term of each formula": "SELECT op, count(*) FROM (SELECT op, row_number() OVER "
    "(PARTITION BY formula ORDER BY height DESC, node) AS place FROM nodes) WHERE place = 1 GROUP BY 1",
    "terms that are not asserted": "SELECT count(*), count(line) FROM nodes LEFT JOIN assertions USING (formula, node)",
    "operators that occur together": "SELECT a.op, b.op, count(*) FROM operators a JOIN operators b USING (formula) "
    "GROUP BY 1, 2",
}
CONTENTS = "`Select Name, Content`"
EXPORT = "`export nodes`"


def ours(store: str) -> dict[str, list[str]]:
    commands = {what: ["sql", query] for what, query in QUERIES.items()}
    commands[CONTENTS] = ["qlang", "--format", "exact-csv", "Select Name, Content From *"]
    commands[EXPORT] = ["export", "nodes", "--out", "exported.parquet", "--force"]
    return {what: silent(["smtquery", "--db", store, *command]) for what, command in commands.items()}


def silent(command: list[str]) -> list[str]:
    """Gigabytes of rows go nowhere."""
    return ["sh", "-c", 'exec "$@" > /dev/null', "sh", *command]


def theirs() -> dict[str, list[str]]:
    queries = QUERIES | {
        CONTENTS: "COPY (SELECT name, content FROM instances JOIN sources USING (formula) ORDER BY name) "
        "TO '/dev/stdout' (FORMAT csv)",
        EXPORT: "COPY (FROM nodes) TO 'exported.parquet'",
    }
    commands = {}
    for what, query in queries.items():
        text = (EDGES if "edges" in query else "") + query
        views = [f"CREATE VIEW {table} AS FROM 'all-{table}.parquet'; " for table in TABLES if table in text]
        seconds = 10 * PATIENCE if what == PAIRS else PATIENCE
        patient = ["sh", "-c", f'timeout -s KILL {seconds} "$@"; case $? in 0|137) ;; *) exit 1;; esac', "sh"]
        commands[what] = silent([*patient, DUCKDB, "-c", "".join(views) + text])
    return commands


def prepare(store: str = STORE) -> None:
    """A store of the library, with some profiles."""
    if not Path(store).exists():
        output(*fresh_ingest("library/", store, "auto"))
    profiled = "Extract Profile(Z3) From * Where hasQuantifiers And bytes < 100000 Sample 10 Seed 1"
    measure(["smtquery", "--db", store, "qlang", "--timeout", "1", profiled])


def joins(setup: Setup) -> None:
    if not Path("library").exists():
        return
    prepare()
    for table in TABLES:
        output("smtquery", "--db", STORE, "export", table, "--out", f"all-{table}.parquet", "--force")
    peers = theirs()
    for what, command in ours(STORE).items():
        own, duck = medians([command, peers[what]], 1)
        peer = "DuckDB, stopped" if what != PAIRS and duck.wall >= PATIENCE else "DuckDB"
        row(what, own.wall, peer, duck.wall, 0.15 if what == PAIRS else 1)
        row(f"{what}, memory", own.mebibytes, "1 GiB", 1024, 1, "MiB")
    name = cell("SELECT name FROM instances WHERE has_quantifiers ORDER BY md5(name) LIMIT 1", STORE).replace("'", "''")
    of_one = f"SELECT q.* FROM instances JOIN quantifiers q USING (formula) WHERE name = '{name}'"
    count = "SELECT count(*) FROM instances WHERE has_quantifiers"
    one, plain = medians([["smtquery", "--db", STORE, "sql", query] for query in (of_one, count)], 10 * setup.rounds)
    row("`quantifiers` of one file", one.wall, "the count", plain.wall, 3)


def write_tenfold(archive: str) -> None:
    """Each file ten times, each time with another comment."""
    files = sorted(path for path in Path("library").resolve().rglob("*.smt2"))
    with (
        subprocess.Popen(["zstd", "-1", "-qf", "-o", archive], stdin=subprocess.PIPE) as packer,
        tarfile.open(fileobj=packer.stdin, mode="w|", bufsize=1 << 20) as tar,
    ):
        for copy, path in itertools.product(range(10), files):
            text = path.read_bytes() + f"\n; copy {copy}\n".encode()
            member = tarfile.TarInfo(str(path.relative_to(Path("library").resolve())))
            member.name += f".{copy}.smt2" if copy else ""
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text))


def tenfold_library(_: Setup) -> None:
    """It is a quarter of SMT-LIB."""
    if not Path("library").exists():
        return
    prepare()
    if not Path(TENFOLD).exists():
        write_tenfold("tenfold.tar.zst")
        once = measure(fresh_ingest("library/", "again", "auto"))
        large = measure(fresh_ingest("tenfold.tar.zst", TENFOLD, "auto"))
        row("tenfold: ingest, CPU", large.cpu, "the library", once.cpu, 12)
        row("tenfold: ingest", large.wall, "the library", once.wall, 12)
        row("tenfold: ingest, memory", large.mebibytes, "2 GiB", 2048, 1, "MiB")
        row("tenfold: store", stored_mebibytes(TENFOLD), "the library", stored_mebibytes("again"), 12, "MiB")
    prepare(TENFOLD)
    of_tenfold = ours(TENFOLD)
    for what, command in ours(STORE).items():
        usages: list[Usage] = medians([of_tenfold[what], command], 1)
        row(f"tenfold: {what}, CPU", usages[0].cpu, "the library", usages[1].cpu, 12)
        row(f"tenfold: {what}, memory", usages[0].mebibytes, "2 GiB", 2048, 1, "MiB")


def huge_file(_: Setup) -> None:
    write_circuit(Path("huge.smt2"), 2 << 30, 0)
    row(
        "a file of 2 GiB, memory",
        measure(fresh_ingest("huge.smt2", "huge-store", "auto")).mebibytes,
        "8 GiB",
        8192,
        1,
        "MiB",
    )
    Path("huge.smt2").unlink()
    shutil.rmtree("huge-store")
