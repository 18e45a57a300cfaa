"""How time and memory grow with generated scripts of many shapes, and with very large files."""

import random
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from commands import Setup, fresh_ingest
from measure import Usage, measure, medians, output, row, shell

SIZES = 10_000, 100_000
FUNCTIONS = [
    "Identity",
    "Restrict2WEQ",
    "Restrict2Length",
    "Restrict2RegEx",
    "RenameVariables",
    "DisjoinConstraints",
    "ReduceNegations",
    "EqualsTrue",
    "InlineDefinitions",
    "Simplify",
    "SplitIndependent",
    "SplitQueries",
    "External(cat)",
    "Mutate(3, 1)",
    "MutateOperators(3, 1)",
    "Shrink(dag_nodes > 1)",
    "Rewrite('(> ?x ?y)', '(< ?y ?x)')",
]
PATTERNS = [
    "(and ?x (not ?x) ...)",
    "(:ordered (? ... ?x ... ?x ...))",
    "(= (:has ?x:variable) (:has ?x))",
    "(? ... (:has (+ ?:literal ...)) ...)",
]


def each(size: int, text: str) -> str:
    """`text` for each number below `size`, which is `{i}` in it. `{j}` is the next one."""
    return "\n".join(text.format(i=number, j=number + 1) for number in range(size))


def declared(size: int, sort: str, name: str = "x") -> str:
    return each(size + 1, f"(declare-const {name}{{i}} {sort})")


SHAPES: dict[str, Callable[[int], str]] = {
    "a wide conjunction": lambda n: declared(n, "Int") + f"(assert (and {each(n, '(not (< x{i} {i}))')}))",
    "a chain of equations": lambda n: declared(n, "String") + each(n, '(assert (= x{j} (str.++ x{i} "a")))'),
    "a chain of Boolean equations": lambda n: (
        declared(n, "Bool") + declared(n, "Bool", "y") + each(n, "(assert (= x{j} (and x{i} y{i})))") + f"(assert x{n})"
    ),
    "a chain of lengths": lambda n: (
        declared(n, "String")
        + each(n, "(assert (< (str.len x{i}) (str.len x{j})))")
        + f"(assert (< (str.len x{n}) {2 * n}))"
    ),
    "a chain of `let`": lambda n: (
        f"(declare-const x0 Int)(assert {each(n, '(let ((x{j} (+ x{i} (* 2 x{i}))))')} (> x{n} 0){')' * n})"
    ),
    "a chain of definitions": lambda n: (
        "(declare-const x0 Int)" + each(n, "(define-fun x{j} () Int (+ x{i} {i}))(assert (> x{j} 0))")
    ),
    "a chain of macros": lambda n: (
        "(declare-const x Int)(define-fun f0 ((y Int)) Int y)"
        + each(n, "(define-fun f{j} ((y Int)) Int (+ (f{i} y) 1))")
        + f"(assert (> (f{n} x) 0))"
    ),
    "nested quantifiers": lambda n: (
        f"(declare-const x0 Int)(assert {each(n, '(forall ((x{j} Int)) (or (< x{i} x{j})')} false{'))' * n})"
    ),
    "a side that many equations share": lambda n: (
        declared(n, "String")
        + declared(n, "String", "y")
        + f"(define-fun side () String (str.++ {each(n, 'x{i}')}))"
        + each(n, "(assert (= y{i} side))")
    ),
    "many components": lambda n: declared(n, "Int") + each(n, "(assert (> x{i} {i}))"),
    "many `push` and `pop`": lambda n: (
        "(declare-const x Int)" + each(n, "(push 1)(declare-const y Int)(assert (> (+ x y) {i}))(check-sat)(pop 1)")
    ),
    "many names": lambda n: "(declare-const x Int)" + each(n, "(assert (! (> x {i}) :named a{i}))"),
    "many constructors": lambda n: (
        f"(declare-datatype T ({each(n, '(c{i} (s{i} Int))')}))(declare-const x T)"
        + each(n, "(assert (=> ((_ is c{i}) x) (> (s{i} x) 0)))")
    ),
    "many memberships": lambda n: (
        "(declare-const x String)"
        + each(n, '(assert (str.in_re x (re.++ re.all (str.to_re "a{i}") (re.* re.allchar))))')
    ),
    "a long literal": lambda n: f'(declare-const x String)(assert (= x (str.++ "{"abcdefghij" * n}" "a")))',
    "a long numeral": lambda n: f"(declare-const x Int)(assert (> x (+ 1 {'1234567890' * n})))",
}


def jobs(size: int) -> Iterator[tuple[str, list[str]]]:
    yield "ingest", fresh_ingest(f"shape{size}.smt2", f"shape{size}", "standard")
    yield "`check`", ["smtquery", "check", f"shape{size}.smt2"]
    for pattern in PATTERNS:
        yield f"`{pattern}`", ["smtquery", "--db", f"shape{size}", "qlang", f"Select matchCount('{pattern}') From *"]
    for function in FUNCTIONS:
        query = f"Select Content From * Apply {function}"
        yield f"`{function}`", ["smtquery", "--db", f"shape{size}", "qlang", "--confloc", "cat", query]


class Growth(NamedTuple):
    what: str
    small: Usage
    large: Usage
    # Twelve, or more if the output grows more than tenfold.
    target: float


def printed_bytes(command: list[str]) -> int:
    measure(command)
    return Path("last-run.log").stat().st_size


def growth(setup: Setup) -> None:
    """Each job on each shape. The table gets the worst, and all that take more than twelve times the CPU."""
    Path("cat").mkdir()
    Path("cat/conf.yml").write_text("programs:\n  cat: {binary: cat}\n")
    measured: list[Growth] = []
    for shape, commands in SHAPES.items():
        for size in SIZES:
            Path(f"shape{size}.smt2").write_text(f"(set-logic ALL)\n{commands(size)}\n(check-sat)\n")
        for (job, smaller), (_, larger) in zip(*map(jobs, SIZES), strict=True):
            small, large = medians([smaller, larger], setup.rounds)
            target = 12.0
            if large.cpu > target * small.cpu:
                target = max(target, 1.2 * printed_bytes(larger) / max(printed_bytes(smaller), 1))
            measured.append(Growth(f"{job} on {shape}", small, large, target))
    measured.sort(key=lambda pair: pair.large.cpu / pair.small.cpu, reverse=True)
    for rank, (what, small, large, target) in enumerate(measured):
        if rank == 0 or large.cpu > 12 * small.cpu:
            row(f"{what} of 100,000, CPU", large.cpu, "10,000", small.cpu, target)
    what, small, large, _ = max(measured, key=lambda pair: pair.large.mebibytes / pair.small.mebibytes)
    row(f"{what} of 100,000, memory", large.mebibytes, "10,000", small.mebibytes, 12, "MiB")


def write_circuit(path: Path, size: int, seed: int) -> None:
    """Bit-vector definitions as a model checker writes them, each over one recent term and any earlier one."""
    chance, number = random.Random(seed), 64
    with path.open("w") as file:
        file.write("(set-logic QF_BV)\n" + each(number, "(declare-const t{i} (_ BitVec 32))") + "\n")
        written = 0
        while written < size:
            first, second, third = (chance.choice(["bvadd", "bvand", "bvxor", "bvmul"]) for _ in range(3))
            near, far, other = number - chance.randint(1, 8), chance.randrange(number), chance.randrange(64)
            term = f"({first} ({second} t{number - 1} t{far}) ({third} t{near} (bvnot t{other})))"
            written += file.write(f"(define-fun t{number} () (_ BitVec 32) {term})\n")
            number += 1
        file.write(f"(assert (= t{number - 1} t0))\n(check-sat)\n")


def large(_: Setup) -> None:
    """Files of 300 MB. Eight threads stand for a machine with more cores."""
    size = 300 * 10**6
    Path("huge").mkdir()
    write_circuit(Path("huge/0.smt2"), size, 0)
    one = measure(fresh_ingest("huge", "huge-store", "auto"))
    row("a file of 300 MB, memory", one.mebibytes, "its size", size / 2**20, 4, "MiB")
    for copy in 1, 2, 3:
        output(*shell(f"(echo '; {copy}'; cat huge/0.smt2) > huge/{copy}.smt2"))
    four = measure(["env", "RAYON_NUM_THREADS=8", *fresh_ingest("huge", "huge-store", "auto")])
    row("four of them on eight threads, memory", four.mebibytes, "the size of one", size / 2**20, 4, "MiB")
    shutil.rmtree("huge")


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
    solve = ["smtquery", "--db", "quick", "solve", "--solvers", "Z3", "--rerun", "--timeout", "600"]
    whole, in_turn, alone = medians([solve, [*solve, "--incremental"], ["z3", "script5000.smt2"]], setup.rounds)
    for what, ours in ("a whole script of 5,000 queries", whole), ("the same with `--incremental`", in_turn):
        row(what, ours.wall, "1.3 × z3 on the file + 50 µs each", 1.3 * alone.wall + 0.25, 1)
