"""The benchmarks on the queries of verifiers: large files that share most of their text."""

import csv
from pathlib import Path

from commands import Setup, cell, fresh_ingest, hash_instances, stored_mebibytes
from measure import medians, output, row, shell

TRIALS = 6


def verifiers(setup: Setup) -> None:
    if not Path("verifiers").exists():
        return
    ours, hashing = medians([fresh_ingest("verifiers/", "proofs", "auto"), hash_instances("verifiers/")], setup.rounds)
    row("verifiers: ingest, CPU", ours.cpu, "`sha256sum`", hashing.cpu, 3.5)
    files = int(cell("SELECT sum(bytes) FROM instances", "proofs")) / 2**20
    row("verifiers: store", stored_mebibytes("proofs"), "the instances", files, 0.12, "MiB")

    qlang = ["smtquery", "--db", "proofs", "qlang", "--timeout", "2", "--format", "csv"]
    slowest = "Select Name From dafny Sample 10 Where isUNSAT(Z3) And seconds(Z3) < 1 Order By seconds(Z3) Desc Limit 1"
    Path("proof.txt").write_text(output(*qlang, slowest))
    written = (output(*qlang, f"Extract Trial(Z3, {number + 1}) From @proof.txt") for number in range(TRIALS))
    by_hand = "; ".join(f"timeout 2 {next(csv.DictReader(rows.splitlines()))['command']}" for rows in written)
    solving = ["smtquery", "--db", "proofs", "solve", "--from", "@proof.txt", "--solvers", "Z3", "--timeout", "2"]
    again = [*solving, "--rerun", "--jobs", "1"]
    trials, plain, alone = medians([[*again, "--trials", str(TRIALS)], again, shell(f"{by_hand}; true")], setup.rounds)
    row(f"verifiers: {TRIALS} trials of a Dafny query", trials.wall - plain.wall, "z3 on their files", alone.wall, 1.1)
