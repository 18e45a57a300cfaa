"""Measures smtquery beside its peers, in a temporary folder. docs/performance.md gives the method."""

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from archive import archive
from catalog import catalog, selectors
from commands import INGEST, Setup
from commands_growth import commands_growth
from corpus import export, ingest, queries, results, scale, solving
from growth import growth, incremental, large
from laptop import huge_file, joins, tenfold_library
from library import library
from measure import output
from mining import mining_quality, mining_times
from noise import noise
from patterns import patterns
from repairs import repairs
from sharing import publishing, serving
from tuning import tuning
from verifiers import verifiers


def module(setup: Setup) -> None:
    """Imported late, because the memory of this process is the least that a child is seen to take."""
    import module

    module.module(setup)


ON_THE_CORPUS = ingest, queries, export, solving, results, scale, serving, publishing
GROUPS: dict[str, Callable[[Setup], None]] = {
    group.__name__: group
    for group in (
        *ON_THE_CORPUS,
        library,
        joins,
        tenfold_library,
        huge_file,
        mining_times,
        mining_quality,
        patterns,
        verifiers,
        tuning,
        repairs,
        growth,
        commands_growth,
        large,
        incremental,
        archive,
        catalog,
        selectors,
        noise,
        module,
    )
}


def main() -> None:
    def absolute(text: str) -> Path:
        return Path(text).resolve(strict=True)

    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("corpus", type=absolute, help="a folder of SET/TRACK/FILE in SMT-LIB 2.5")
    parser.add_argument("library", type=absolute, nargs="?", help="a folder of files of all logics")
    parser.add_argument("verifiers", type=absolute, nargs="?", help="a folder of TOOL/PROJECT/FILE with a tool `dafny`")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS), help="the groups to measure")
    parser.add_argument("--rounds", type=int, default=3, help="runs of a long command; short ones get more")
    parser.add_argument("--reference", type=absolute, help="a program that computes the facts of a folder")
    parser.add_argument("--results", type=absolute, help="a CSV with results of cvc5, z3 and ostrich within 120 s")
    parser.add_argument("--rules", type=absolute, help="a file of rules in RARE")
    parser.add_argument("--klammerhammer", type=absolute, help="the program klhm of SMT-LIB-db")
    parser.add_argument("--labels", type=absolute, help="a CSV of verifier queries that were published as unstable")
    parser.add_argument("--verifiers-z3", type=absolute, help="the z3 to which those labels belong")
    parser.add_argument("--smt-select", type=absolute, help="a checkout of github.com/JohnLyu2/smt-select")
    arguments = parser.parse_args()
    os.environ.pop("SMTQUERY_DB", None)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("corpus").symlink_to(arguments.corpus)
        if arguments.library:
            Path("library").symlink_to(arguments.library)
        if arguments.verifiers:
            Path("verifiers").symlink_to(arguments.verifiers)
        output(*INGEST)
        print("| what | smtquery | against | that | ratio | target | |\n|---|---|---|---|---|---|---|")
        setup = Setup(
            arguments.rounds,
            arguments.reference,
            arguments.results,
            arguments.rules,
            arguments.klammerhammer,
            arguments.labels,
            arguments.verifiers_z3,
            arguments.smt_select,
        )
        for name in arguments.only:
            GROUPS[name](setup)


if __name__ == "__main__":
    main()
