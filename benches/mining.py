"""Mined patterns and similar instances: how long they take, and how often they are right."""

import csv
import json
import random
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from commands import Setup, fresh_ingest
from measure import measure, output, row

Rows = list[dict[str, Any]]
TRIES = 20
COPIES = 300


def rows(store: str, *command: str) -> Rows:
    ran = subprocess.run(
        ["smtquery", "--db", store, *command, "--format", "json"], check=False, capture_output=True, text=True
    )
    if ran.returncode not in (0, 3):
        raise SystemExit(ran.stderr)
    found: Rows = json.loads(ran.stdout)
    return found


def selected(store: str, condition: str) -> set[str]:
    return {found["name"] for found in rows(store, "qlang", f"Select Name From * Where {condition}")}


def share_row(what: str, count: int, tries: int, least: int) -> None:
    print(f"| {what} | {count} of {tries} | at least {least} | {'met' if count >= least else 'missed'} |", flush=True)


def mining_times(_: Setup) -> None:
    """Each store is new, so `Similar` finds no sketch the first time."""
    contrast = "Extract Contrast From * Where matches('(not (= ?:variable ?:literal))')"
    jobs = [
        ("`Similar`, the first time", "Extract Similar From *", 1),
        ("`Similar` again", "Extract Similar From *", 0.2),
        ("`Patterns`", "Extract Patterns From *", 1),
        ("`Contrast`", contrast, 1),
    ]
    for collection, dialect in ("corpus", "legacy"), ("library", "auto"):
        if not Path(collection).exists():
            continue
        ingest = measure(fresh_ingest(f"{collection}/", "mined", dialect))
        for what, query, target in jobs:
            usage = measure(["smtquery", "--db", "mined", "qlang", query])
            row(f"{what}, on the {collection}", usage.wall, "the ingest", ingest.wall, target)
            row("the same, memory", usage.mebibytes, "2 GiB", 2048, 1, "MiB")
            if collection == "library" and Path("all-tenfold").exists():
                large = measure(["smtquery", "--db", "all-tenfold", "qlang", query])
                row("the same on the tenfold library", large.wall, "the library", usage.wall, 15)
                row("the same, memory", large.mebibytes, "2 GiB", 2048, 1, "MiB")


def cut_to_pattern(term: str, levels: int, chance: random.Random) -> str:
    """The top `levels` of `term`, with a hole for each leaf and for some other arguments."""
    tokens = re.findall(r'"(?:[^"]|"")*"|\|[^|]*\||\(_ [^()]*\)|[()]|[^\s()]+', term)[::-1]

    def part(level: int) -> str:
        if tokens.pop() != "(":
            return "?"
        head, arguments = tokens.pop(), []
        while tokens[-1] != ")":
            arguments.append(part(level + 1))
        tokens.pop()
        is_hole = level > levels or (level > 1 and chance.random() < 0.25)
        return "?" if is_hole else f"({head} {' '.join(arguments)})"

    return part(1)


def contrast_on(store: str, names: list[str], failed: set[str]) -> Rows:
    """`Contrast` for a stand-in solver that times out on `failed`."""
    with open("stand-in.csv", "w") as file:
        table = csv.writer(file)
        table.writerow(["instance", "solver", "result", "seconds"])
        table.writerows([name, "stand-in", *(("timeout", 10) if name in failed else ("unknown", 1))] for name in names)
    shutil.rmtree("planted", ignore_errors=True)
    shutil.copytree(store, "planted")
    output("smtquery", "--db", "planted", "import", "stand-in.csv", "--timeout", "10", "--origin", "r")
    return rows("planted", "qlang", "Extract Contrast From * Where seconds(stand-in@r) > 5")


def planted_patterns(store: str, tries: int = TRIES) -> None:
    """A pattern is cut from a random term. It must divide some family, or else the family alone would explain it."""
    chance = random.Random(1)
    distinct = (
        "SELECT min(name) AS name, formula, concat(min(benchmark), min(family)) AS family FROM instances GROUP BY 2"
    )
    instances = sorted(rows(store, "sql", distinct), key=lambda instance: instance["name"])
    names = [instance["name"] for instance in instances]
    families: dict[str, list[dict[str, Any]]] = {}
    for instance in instances:
        families.setdefault(instance["family"], []).append(instance)
    rows(store, "qlang", "Extract Similar From *")
    found, tried = 0, set[str]()
    while len(tried) < tries:
        formula = chance.choice(chance.choice(list(families.values())))["formula"]
        terms = (
            f"SELECT term_text(formula, node) AS term FROM nodes WHERE formula = {formula} AND height BETWEEN 2 AND 6"
        )
        texts = [term["term"] for term in rows(store, "sql", f"{terms} ORDER BY md5(node::TEXT) LIMIT 20")]
        texts = [text for text in texts if not re.search(r"…|forall|exists|\(as |\(\(_ is|'", text)]
        pattern = cut_to_pattern(chance.choice(texts), chance.choice([2, 3]), chance) if texts else ""
        if not 2 <= pattern.count("(") <= 4 or pattern.count("?") > 8 or pattern in tried:
            continue
        failed = selected(store, f"matches('{pattern}')").intersection(names)
        counts = [(sum(one["name"] in failed for one in family), len(family)) for family in families.values()]
        if sum(min(count, size - count) for count, size in counts) < 20:
            continue
        tried.add(pattern)
        first = contrast_on(store, names, failed)[:1]
        same = selected(store, first[0]["condition"]).intersection(names) if first else set()
        is_found = len(same & failed) >= 0.9 * len(same | failed)
        found += is_found
        if not is_found:
            print(
                f"missed {pattern} in {len(failed)}: {[(one['condition'], one['matching'], one['rest']) for one in first]}"
            )
    share_row(f"{store}: the first row selects what a planted pattern does", found, tries, tries * 9 // 10)

    silent = 0
    for attempt in range(tries):
        rates = {family: chance.random() ** 2 if attempt % 2 else 0.1 for family in families}
        failed = {one["name"] for one in instances if chance.random() < rates[one["family"]]}
        silent += not contrast_on(store, names, failed)
    share_row(f"{store}: no row for random failures, every second time by family", silent, tries, tries * 19 // 20)


def without_first_command(text: str) -> str:
    depth = 0
    for token in re.finditer(r'"[^"]*"|\|[^|]*\||;.*|[()]', text):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if token[0] == ")" and depth == 0:
            return text[token.end() :]
    return text


def changed_copies(store: str) -> None:
    chance = random.Random(1)
    query = f"Extract Files From * Where assertions >= 2 And bytes < 3000000 Sample {COPIES} Seed 1 Apply Rename(1), Shuffle(2)"
    shutil.rmtree("copies", ignore_errors=True)
    output("smtquery", "--db", store, "qlang", query, "--out", "copies")
    root = next(Path("copies").iterdir())
    shutil.rmtree("with-copies", ignore_errors=True)
    shutil.copytree(store, "with-copies")
    output("smtquery", "--db", "with-copies", "ingest", str(root), "--set", "copy")
    shapes = {
        one["name"]: one["shape_hash"] for one in rows("with-copies", "sql", "SELECT name, shape_hash FROM instances")
    }
    paths = sorted(path for path in root.rglob("*") if path.is_file())

    def original(path: Path) -> str:
        benchmark, *track, file = path.relative_to(root).parts
        return f"{benchmark}:{'/'.join(track)}:{file}"

    def copy(path: Path) -> str:
        return f"copy:{path.parent.relative_to(root)}:{path.name}"

    same = sum(shapes[copy(path)] == shapes[original(path)] for path in paths)
    share_row("a renamed and shuffled file is a duplicate", same, len(paths), COPIES * 99 // 100)
    for path in paths:
        text = path.read_text(errors="surrogateescape")
        start = chance.choice([found.start() for found in re.finditer(r"^\s*\(\s*assert\b", text, re.MULTILINE)] or [0])
        added = "(declare-const added Bool)(declare-const further Bool)(assert (or added (not further)))\n"
        dropped = without_first_command(text[start:])
        path.write_text(
            text[:start] + (dropped if chance.random() < 0.5 else added + text[start:]), errors="surrogateescape"
        )
    nearest = rows(store, "similar", str(root))
    right = sum(shapes[one["nearest"]] == shapes[original(Path(one["name"]))] for one in nearest)
    share_row("with an assertion more or less, its original is nearest", right, len(nearest), len(nearest) * 95 // 100)


def mining_quality(_: Setup) -> None:
    planted_patterns(".smtquery")
    if Path("library").exists():
        output(*fresh_ingest("library/", "mined", "auto"))
        changed_copies("mined")
