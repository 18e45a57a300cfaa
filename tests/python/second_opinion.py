"""Asks smtquery and DuckDB the same seeded, generated queries, and prints those on which they differ.

The arguments are the first seed and the number of queries. DuckDB reads the tables that smtquery exports.
"""

import json
import random
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import duckdb

# The columns of each table with their kinds. Many of them hold NULL.
TABLES = {
    "instances": {"formula": "int", "depth": "int", "name": "text", "status": "text", "has_regex": "bool"},
    "results": {"formula": "int", "name": "text", "solver": "text", "standing": "text", "correct": "bool"},
    "variables": {"formula": "int", "occurrences": "int", "length_bound": "int", "variable": "text"},
    "queries": {"formula": "int", "query": "int", "line": "int", "status": "text"},
    "assertions": {"formula": "int", "node": "int", "line": "int", "assertion_name": "text"},
    "nodes": {"formula": "int", "node": "int", "height": "int", "op": "text", "value": "text"},
    "edges": {"formula": "int", "parent": "int", "child": "int", "position": "int", "parent_op": "text"},
    "operators": {"formula": "int", "nodes": "int", "op": "text"},
}
# Tables with the columns `formula`, `node` and `n`. Some keep to one formula, and some only nearly do.
DERIVED = [
    "SELECT formula, child AS node, count(*) AS n FROM edges GROUP BY 1, 2",
    "SELECT min(formula) AS formula, child AS node, count(*) AS n FROM edges GROUP BY 2",
    "SELECT formula, node, count(*) AS n FROM nodes GROUP BY ROLLUP (formula, node)",
    "SELECT formula, node, rank() OVER (PARTITION BY formula ORDER BY height) AS n FROM nodes",
    "SELECT formula, node, rank() OVER (PARTITION BY op ORDER BY formula) AS n FROM nodes",
    "SELECT formula, node, 1 AS n FROM assertions UNION ALL SELECT formula, node, 2 FROM variables",
    "SELECT formula, node, 1 AS n FROM assertions UNION SELECT node, formula, 2 FROM variables",
    "SELECT formula + 1 AS formula, node, height AS n FROM nodes WHERE op = 'variable'",
    "SELECT formula, unnest(children) AS node, height AS n FROM nodes WHERE op IN ('=', 'not')",
    "SELECT formula, node, height AS n FROM nodes WHERE height >= (SELECT avg(height) FROM nodes) AND formula % 3 = 1",
    (
        "SELECT v.formula, max(v.node) AS node, count(*) AS n FROM nodes LEFT JOIN variables v "
        "ON v.formula = nodes.formula AND v.node = nodes.node GROUP BY 1"
    ),
    "SELECT nullif(depth - 3, 1) AS formula, assertions AS node, depth AS n FROM instances WHERE formula % 9 = 0",
    (
        "WITH RECURSIVE r AS (SELECT formula, node, 0::BIGINT AS n FROM assertions UNION ALL "
        "SELECT r.formula, child, n + 1 FROM r JOIN edges e ON e.formula = r.formula AND parent = node) SELECT * FROM r"
    ),
    (
        "WITH RECURSIVE r AS (SELECT formula, 0::BIGINT AS node, depth AS n FROM instances WHERE has_regex UNION "
        "SELECT e.formula, parent, n FROM edges e JOIN r ON e.formula = r.formula AND child = node) SELECT * FROM r"
    ),
    (
        "WITH RECURSIVE r AS (SELECT formula, node, 0::BIGINT AS n FROM assertions UNION SELECT r.formula + 40, child, n "
        "FROM r JOIN edges e ON e.formula = r.formula AND parent = node) SELECT * FROM r"
    ),
]
TERM_COLUMNS = ("node", "parent", "child")
LITERALS = {"int": ["0", "1", "2", "3", "7"], "text": ["'sat'", "'unsat'", "'x'", "'='"], "bool": ["true", "false"]}
JOINS = ["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"]
# smtquery may refuse a form, but only with these words and the name of the form.
REFUSAL = "is not supported"


class Generator:
    """A column is a pair of its text and its kind."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.aliases = 0

    def pick(self, choices):
        return self.random.choice(list(choices))

    def chance(self, share):
        return self.random.random() < share

    def table(self, depth):
        """Its text, its alias, and the kinds of its columns by name. Aliases are in no alphabetical order."""
        self.aliases += 1
        alias = f"{self.pick('atz')}{self.aliases}"
        if depth and self.chance(0.2):
            return f"({self.pick(DERIVED)}) {alias}", alias, {"formula": "int", "node": "int", "n": "int"}
        name = self.pick(TABLES)
        kinds = TABLES[name]
        if depth == 0 or self.chance(0.5):
            return f"{name} {alias}", alias, kinds
        condition = self.condition(list(kinds.items()), 0)
        distinct = "DISTINCT " if self.chance(0.2) else ""
        return f"(SELECT {distinct}{', '.join(kinds)} FROM {name} WHERE {condition}) {alias}", alias, kinds

    def source(self, depth):
        """The text of a FROM, and its columns."""
        text, alias, kinds = self.table(depth)
        columns = [(f"{alias}.{name}", kind) for name, kind in kinds.items()]
        counts = Counter(kinds.keys())
        merged = {}
        for _ in range(self.pick([0, 1, 1, 2]) if depth else 0):
            table, alias, kinds = self.table(depth)
            own = [(f"{alias}.{name}", kind) for name, kind in kinds.items()]
            keys = [name for name in kinds if counts[name] == 1 and (name == "formula" or self.chance(0.5))]
            if "formula" in keys and self.chance(0.6):
                text += f" {self.pick(JOINS)} {table} USING ({', '.join(keys)})"
                merged.update({name: kinds[name] for name in keys})
                counts.subtract(keys)
            else:
                further = f" AND {self.condition(columns + own, 0)}" if self.chance(0.4) else ""
                terms = [[text for text, _ in side if text.endswith(TERM_COLUMNS)] for side in (columns, own)]
                if all(terms) and self.chance(0.7):
                    further += f" AND {self.pick(terms[0])} = {self.pick(terms[1])}"
                text += f" {self.pick(JOINS)} {table} ON {columns[0][0]} = {alias}.formula{further}"
            counts.update(kinds.keys())
            columns += own
        return text, columns + [(name, kind) for name, kind in merged.items() if counts[name] == 1] * 3

    def column(self, columns, kind):
        fitting = [text for text, own in columns if own == kind]
        return self.pick(fitting or LITERALS[kind])

    def value(self, columns, kind, depth):
        column = self.column(columns, kind)
        form = self.random.randrange(12)
        if form == 0:
            return f"coalesce({column}, {self.pick(LITERALS[kind])})"
        if form == 1:
            return f"nullif({column}, {self.pick(LITERALS[kind])})"
        if form == 2:
            return f"CASE WHEN {self.condition(columns, 0)} THEN {column} END"
        if form == 3 and kind == "int":
            return f"({column} % 3 + {self.column(columns, kind)})"
        if form == 4 and kind == "int" and depth:
            rest, inner = self.subquery(columns)
            return f"(SELECT {self.aggregate(inner)} {rest})"
        return column

    def aggregate(self, columns):
        column = self.column(columns, "int")
        return self.pick(
            ["count(*)", f"count({column})", f"count(DISTINCT {column})", f"max({column})", f"sum({column})"]
        )

    def subquery(self, outer):
        """What follows its SELECT list, and its columns."""
        source, columns = self.source(0)
        conditions = [self.condition(columns, 0)] if self.chance(0.6) else []
        if self.chance(0.1):
            conditions.append(self.condition(columns + outer, 1))
        if self.chance(0.6):
            conditions.append(f"{columns[0][0]} {self.pick(['=', '=', '=', '<'])} {outer[0][0]}")
        return f"FROM {source}" + (f" WHERE {' AND '.join(conditions)}" if conditions else ""), columns

    def condition(self, columns, depth):
        kind = self.pick(["int", "text"])
        left = self.value(columns, kind, depth)
        negation = self.pick(["", "NOT "])
        form = self.random.randrange(13 if depth else 9)
        if form < 2:
            operands = [self.condition(columns, depth if self.chance(0.5) else 0) for _ in range(2)]
            return f"{negation}({self.pick([' AND ', ' OR ']).join(operands)})"
        if form == 2:
            return f"{left} IS {negation}NULL"
        if form == 3:
            return f"{left} {negation}IN ({', '.join(self.random.sample([*LITERALS[kind], 'NULL'], 2))})"
        if form == 4:
            return f"{left} IS {negation}DISTINCT FROM {self.value(columns, kind, 0)}"
        if form == 5:
            return f"{negation}{self.column(columns, 'bool')}"
        if form == 6:
            return f"({self.condition(columns, depth)}) IS {negation}{self.pick(['TRUE', 'FALSE', 'NULL'])}"
        if form < 9:
            right = self.pick([self.value(columns, kind, 0), self.pick(LITERALS[kind])])
            return f"{left} {self.pick(['=', '<>', '<', '>='])} {right}"
        rest, inner = self.subquery(columns)
        if form == 9:
            ending = self.pick(
                ["", "", " LIMIT 1", " LIMIT 0", " LIMIT 1 OFFSET 1", f" GROUP BY {inner[0][0]} HAVING count(*) > 1"]
            )
            return f"{negation}EXISTS (SELECT {self.pick(['1', '1', 'count(*)'])} {rest}{ending})"
        selected = self.aggregate(inner) if kind == "int" and self.chance(0.3) else self.column(inner, kind)
        if form == 10:
            return f"{left} {self.pick(['=', '<>', '<'])} {self.pick(['ANY', 'ALL'])} (SELECT {selected} {rest})"
        return f"{left} {negation}IN (SELECT {selected} {rest})"

    def window(self, columns):
        """Rows that tie in its order have the same value, so it does not depend on how a tie is broken."""
        function = self.pick(["rank()", "dense_rank()", "count(*)", f"sum({self.column(columns, 'int')})"])
        order = f"{self.column(columns, 'int')} {self.pick(['ASC', 'DESC'])} NULLS {self.pick(['FIRST', 'LAST'])}"
        return f"{function} OVER (PARTITION BY {self.pick(columns)[0]} ORDER BY {order})"

    def select(self):
        """Its columns are a number and a text."""
        source, columns = self.source(1)
        where = f" WHERE {self.condition(columns, 1)}" if self.chance(0.8) else ""
        text = self.value(columns, "text", 0)
        form = self.random.randrange(5)
        if form == 0:
            having = f" HAVING {self.aggregate(columns)} > 1" if self.chance(0.3) else ""
            return f"SELECT {self.aggregate(columns)} AS n, {text} AS t FROM {source}{where} GROUP BY 2{having}"
        number = self.window(columns) if form == 1 else self.value(columns, "int", 1)
        return f"SELECT {'DISTINCT ' if self.chance(0.2) else ''}{number} AS n, {text} AS t FROM {source}{where}"

    def query(self):
        form = self.random.randrange(10)
        if form < 2:
            operator = self.pick(["UNION", "INTERSECT", "EXCEPT"]) + self.pick(["", " ALL"])
            return f"({self.select()}) {operator} ({self.select()})"
        if form == 2:
            return f"{self.select()} ORDER BY n NULLS LAST, t DESC NULLS FIRST LIMIT 5 OFFSET 1"
        if form == 3:
            sides = [f"({self.select()}) {alias}" for alias in self.random.sample(["old", "new"], 2)]
            return f"SELECT * FROM {sides[0]} NATURAL {self.pick(JOINS)} {sides[1]}"
        return self.select()


def smtquery(*arguments):
    return subprocess.run(["smtquery", *arguments], capture_output=True, text=True, check=False)


def outcome(database, seed):
    """`same`, `refused`, `skipped` where DuckDB has no answer, or else what is wrong."""
    query = Generator(seed).query()
    try:
        expected = Counter(database.cursor().execute(query).fetchall())
    except duckdb.Error:
        return "skipped"
    # Under this limit even a small store has several ranges of formulas.
    ours = smtquery("sql", "--format", "json", "--memory-limit", "1", query)
    if "--memory-limit" in ours.stderr:
        ours = smtquery("sql", "--format", "json", query)
    if ours.returncode != 0:
        is_named = ours.returncode == 2 and REFUSAL in ours.stderr and "USING" not in ours.stderr.splitlines()[0]
        return "refused" if is_named else f"seed {seed}: {query}\n  {ours.stderr[:300]}"
    found = Counter((row.get("n"), row.get("t")) for row in json.loads(ours.stdout))
    if found == expected:
        return "same"
    return f"seed {seed}: {query}\n  too many {list((found - expected).items())[:3]}, missing {list((expected - found).items())[:3]}"


def main():
    first, count = map(int, sys.argv[1:])
    database = duckdb.connect()
    for table in TABLES:
        smtquery("export", table, "--out", f"{table}.parquet", "--force").check_returncode()
        database.execute(f"CREATE TABLE {table} AS FROM '{table}.parquet'")
    with ThreadPoolExecutor(2) as pool:
        outcomes = Counter(pool.map(lambda seed: outcome(database, seed), range(first, first + count)))
    counts = {kind: outcomes.pop(kind, 0) for kind in ["same", "refused", "skipped"]}
    print("\n".join([*outcomes, json.dumps(counts)]))
    sys.exit(1 if outcomes or counts["same"] < 0.7 * count else 0)


main()
