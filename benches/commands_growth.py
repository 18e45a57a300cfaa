"""How the time of single commands grows with ten times their input."""

import shlex
from collections.abc import Callable
from pathlib import Path

from commands import Setup
from growth import declared, each
from measure import medians, output, row, shell

PROGRAMS = Path(__file__).parent.parent / "examples/programs"


def written(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def run_on_tags(size: int) -> list[str]:
    return ["smtquery", "prove", str(PROGRAMS / "blank-tags.rules"), "--run", "a<b>" * size]


def prove_without_false(size: int) -> list[str]:
    rules = each(size, 'Go(before "a{i}b" after) = true;') + "\nGo(text) = true;\n"
    return ["smtquery", "prove", written(f"true{size}.rules", rules)]


def import_namesakes(size: int) -> list[str]:
    for origin in "first", "second":
        written(f"{origin}{size}.csv", "instance,solver,result,seconds\n" + each(size, origin + "/f{i}/a.smt2,s,sat,1"))
    bring = f"smtquery --db namesakes{size} import --keep-unmatched --timeout 9"
    return shell(f"rm -rf namesakes{size}; {bring} first{size}.csv && {bring} second{size}.csv")


def axioms(size: int) -> str:
    """Of which a proof needs one."""
    functions = each(size, "(declare-fun f{i} (Int) Int)(assert (forall ((x Int)) (> (f{i} x) 0)))")
    return written(f"axioms{size}.smt2", f"{functions}\n(assert (< (f0 1) 0))\n(check-sat)\n")


def on_script(*words: str) -> Callable[[int], list[str]]:
    def command(size: int) -> list[str]:
        output("smtquery", "--db", f"axioms{size}", "ingest", axioms(size))
        return ["smtquery", "--db", f"axioms{size}", *(word.replace("FILE", axioms(size)) for word in words)]

    return command


def on_results(query: str) -> Callable[[int], list[str]]:
    """Four builds on so many instances, of which each build loses one more in ten."""

    def command(size: int) -> list[str]:
        store = f"builds{size}"
        if not Path(store).exists():
            Path(f"files{size}/set").mkdir(parents=True)
            for number in range(size):
                written(f"files{size}/set/{number}.smt2", f"{declared(number % 9, 'Int')}(assert (> x0 {number}))")
            output("smtquery", "--db", store, "ingest", f"files{size}")
            for build in range(4):
                rows = (f"set/{n}.smt2,mine,{'unknown' if n % 10 < build else 'sat'},{n % 7}\n" for n in range(size))
                table = written(f"b{build}.csv", "instance,solver,result,seconds\n" + "".join(rows))
                output("smtquery", "--db", store, "import", table, "--timeout", "9")
        return shell(f"smtquery --db {store} qlang --no-solve --format csv {shlex.quote(query)}")

    return command


JOBS: list[tuple[str, int, Callable[[int], list[str]]]] = [
    ("`prove --run`, tags", 2000, run_on_tags),
    ("`prove`, rules without `false`", 30, prove_without_false),
    ("`import`, paths with one file name", 3000, import_namesakes),
    ("`core`, axioms", 1000, on_script("core", "FILE")),
    ("`profile`, axioms", 1000, on_script("profile", "FILE")),
    ("`shrink --assertions-only`, axioms", 1000, on_script("shrink", "FILE", "--command", "z3", "--assertions-only")),
    ("`Shuffle`, axioms", 10_000, on_script("qlang", "Select Content From * Apply Shuffle(1)")),
    ("`Rename`, axioms", 10_000, on_script("qlang", "Select Content From * Apply Rename(1)")),
    ("`quantifiers`, axioms", 10_000, on_script("sql", "SELECT count(patterns) FROM quantifiers")),
    ("`Bisect`, instances", 3000, on_results("Extract Bisect(mine) From *")),
    ("`Trend`, instances", 3000, on_results("Extract Trend(mine) From *")),
    ("`Why`, instances", 3000, on_results("Extract Why(mine@b0, mine@b3) From *")),
    ("`SlowestQueries`, instances", 3000, on_results("Extract SlowestQueries From *")),
    ("`Sample 100 Diverse`, instances", 3000, on_results("Select Name From * Sample 100 Diverse")),
]


def commands_growth(setup: Setup) -> None:
    for what, size, command in JOBS:
        small, large = medians([command(size), command(10 * size)], setup.rounds)
        row(f"{what}: {10 * size:,}, CPU", large.cpu, f"{size:,}", small.cpu, 12)
    # Each instance is as long as its steps, so the output is quadratic.
    program = str(PROGRAMS / "strip-tags.rules")
    unrolling = (f"rm -rf steps{n}; smtquery prove {program} --benchmarks steps{n} --steps {n}" for n in (50, 500))
    small, large = medians([shell(line) for line in unrolling], setup.rounds)
    less, more = (sum(file.stat().st_size for file in Path(f"steps{n}").glob("*.smt2")) for n in (50, 500))
    row(
        "`prove --benchmarks`, steps: 500, CPU",
        large.cpu,
        "50, times the growth of the output",
        small.cpu * more / less,
        1.2,
    )
