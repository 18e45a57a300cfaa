"""`tune` beside SMAC3 and random search, and `repair` on proofs that are flaky here."""

import csv
import functools
import math
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from commands import Setup, cell
from measure import output, row
from mining import TRIES, rows, share_row

# An option with its value.
Setting = tuple[tuple[str, str], ...]

FAMILIES = (
    "QF_LIA/20220307-SMPT",
    "QF_ABV/bench_ab",
    "ALIA/20230321-UltimateAutomizerSvcomp2023",
    "ABV/20230321-UltimateAutomizerSvcomp2023",
    "BV/20230321-UltimateAutomizerSvcomp2023",
)
SPACE = {
    "auto_config": ["false"],
    "tactic.default_tactic": ["smt"],
    "smt.relevancy": ["0", "1"],
    "smt.phase_selection": ["0", "1", "2", "5"],
    "smt.restart_strategy": ["0", "2"],
    "smt.arith.solver": ["2", "6"],
    "smt.arith.propagate_eqs": ["false"],
    "smt.arith.eager_eq_axioms": ["false"],
    "smt.ematching": ["false"],
    "smt.qi.eager_threshold": ["5", "20", "100"],
}
SEEDS = range(5)
FILES_TO_TUNE_ON = 60
RLIMIT = 300_000
TIMEOUT = 5
BUDGET = "12s"
UNSET = "unset"

TRIAL_SECONDS = "3"
FLAKY_PROOFS = 22


@functools.cache
def run(setting: Setting, file: Path) -> tuple[float, float]:
    """The cost of one run of z3, and its seconds. A peer that repeats a run is charged those again."""
    arguments = [f"{option}={value}" for option, value in setting]
    started = time.perf_counter()
    command = ["z3", "-st", f"-T:{TIMEOUT}", f"rlimit={RLIMIT}", *arguments, str(file)]
    said = subprocess.run(command, check=False, capture_output=True, text=True).stdout
    work = re.search(r":rlimit-count\s+(\d+)", said)
    is_solved = re.search(r"^(un)?sat$", said, re.MULTILINE)
    return int(work[1]) if work and is_solved else 2 * RLIMIT, time.perf_counter() - started


def setting_of(values: Mapping[str, object]) -> Setting:
    return tuple(sorted((option, str(value)) for option, value in values.items() if value != UNSET))


def make_store(files: list[Path], store: str) -> None:
    """The files are numbered, since several may have one name."""
    shutil.rmtree(store, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(files):
            shutil.copy(file, Path(folder, f"{number}.smt2"))
        output("smtquery", "--db", store, "ingest", folder, "--set", "family")


def ours(files: list[Path], seed: int, store: str) -> tuple[Setting, float]:
    """The setting that `tune` puts first, and the seconds of all its runs."""
    make_store(files, store)
    space = [f"--vary={option}={','.join(values)}" for option, values in SPACE.items()]
    limits = [f"--rlimit={RLIMIT}", f"--timeout={TIMEOUT}", f"--budget={BUDGET}", "--jobs=1"]
    flags = rows(store, "tune", "z3", *space, *limits, "--measure=rlimit-count", f"--seed={seed}")[0]["setting"]
    return setting_of(dict(re.findall(r"(\S+)=(\S+)", flags))), float(cell("SELECT sum(seconds) FROM runs", store))


def smac(files: list[Path], seed: int, seconds: float) -> Setting:
    from ConfigSpace import Categorical, ConfigurationSpace
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.model.random_forest.pyrfr.random_forest_pyrfr import PyrfrRandomForest
    from smac.runhistory import TrialValue

    space = ConfigurationSpace(seed=seed)
    space.add([Categorical(option, [UNSET, *values], default=UNSET) for option, values in SPACE.items()])
    names = [str(file) for file in files]
    features = {str(file): [math.log(file.stat().st_size)] for file in files}
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            space,
            deterministic=True,
            instances=names,
            instance_features=features,
            n_trials=10**6,
            seed=seed,
            output_directory=Path(folder),
        )
        # These are the facade's own parameters. Its forest from scikit-learn thinks for too long between such short runs.
        model = PyrfrRandomForest(space, max_depth=20, instance_features=features, pca_components=4, seed=seed)
        facade = AlgorithmConfigurationFacade(
            scenario, lambda config, instance, seed: 0.0, model=model, logging_level=40
        )
        while seconds > 0:
            trial = facade.ask()
            cost, spent = run(setting_of(dict(trial.config)), Path(str(trial.instance)))
            facade.tell(trial, TrialValue(cost=cost, time=spent), save=False)
            seconds -= spent
        return setting_of(dict(facade.intensifier.get_incumbent() or {}))


def random_search(files: list[Path], seed: int, seconds: float) -> Setting:
    """The defaults and then random settings, each on the same 20 files."""
    chance = random.Random(seed)
    some = chance.sample(files, 20)
    costs: dict[Setting, float] = {}
    setting: Setting = ()
    while seconds > 0:
        costs[setting] = sum(run(setting, file)[0] for file in some)
        seconds -= sum(run(setting, file)[1] for file in some)
        setting = setting_of({option: chance.choice([UNSET, *values]) for option, values in SPACE.items()})
    return min(costs, key=costs.__getitem__)


def files_of(family: str) -> list[Path]:
    files = sorted(path for path in Path("library/non-incremental", family).resolve().rglob("*.smt2"))
    small = [file for file in files if file.stat().st_size < 200_000]
    return random.Random(1).sample(small, min(len(small), 2 * FILES_TO_TUNE_ON))


def against_peers(family: str) -> None:
    """Each winner is scored on files that no tuner has had, as its work in percent of that of the defaults."""
    files = files_of(family)
    given, unseen = files[:FILES_TO_TUNE_ON], files[FILES_TO_TUNE_ON:]

    def score(setting: Setting) -> float:
        return 100 * sum(run(setting, file)[0] for file in unseen) / sum(run((), file)[0] for file in unseen)

    scores = []
    for seed in SEEDS:
        setting, seconds = ours(given, seed, f"tuned-{family.split('/')[0]}")
        winners = setting, smac(given, seed, 2 * seconds), random_search(given, seed, seconds)
        scores.append([score(winner) for winner in winners])
    own, of_smac, of_chance = (sum(column) / len(SEEDS) for column in zip(*scores, strict=True))
    row(f"`tune` on {family}", own, "SMAC3 with twice the solver time", of_smac, 1, "%")
    row("the same", own, "random search", of_chance, 1, "%")


def where_no_option_matters() -> None:
    """z3's engine for Horn clauses has no part in these files."""
    space = "--vary=fp.spacer.random_seed=1..50", "--vary=fp.spacer.max_level=1..50"
    honest = 0
    for seed in range(TRIES):
        make_store(files_of(FAMILIES[0])[:30], "idle")
        said = output("smtquery", "--db", "idle", "tune", "z3", *space, "--budget=5s", "--timeout=1", f"--seed={seed}")
        honest += "no better" in said.splitlines()[0]
    share_row("`tune` says `no better` of options that do nothing", honest, TRIES, TRIES * 19 // 20)


def tuning(_: Setup) -> None:
    if Path("library").exists():
        for family in FAMILIES:
            against_peers(family)
        where_no_option_matters()


def repair_each(files: list[Path], z3: Path) -> None:
    """A file counts if `Stability` calls it flaky. `repair` has its default budget."""
    kinds: Counter[str] = Counter()
    longest = 0.0
    options = f"--solver=new={z3}", f"--timeout={TRIAL_SECONDS}"
    for file in files:
        shutil.rmtree("screened", ignore_errors=True)
        output("smtquery", "--db", "screened", "ingest", str(file), "--set", "proof")
        query = "Extract Stability(new) From proof"
        if rows("screened", "qlang", query, *options, "--trials=30")[0]["stability"] != "flaky":
            continue
        started = time.perf_counter()
        repairs = rows("no-store", "repair", str(file), *options)
        longest = max(longest, time.perf_counter() - started)
        is_mended = repairs and repairs[0]["stability"] == "stable"
        kinds.update([repairs[0]["kind"] if is_mended else "none"])
        if kinds.total() == FLAKY_PROOFS:
            break
    mended = kinds.total() - kinds["none"]
    share_row(
        f"flaky proofs that are stable after `repair`, by kind {dict(kinds)}",
        mended,
        kinds.total(),
        math.ceil(0.75 * kinds.total()),
    )
    row("the longest `repair`", longest, "ten minutes", 600, 1)


def repairs(setup: Setup) -> None:
    if setup.labels and setup.verifiers_z3 and Path("verifiers").exists():
        with setup.labels.open() as table:
            unstable = [label["instance"] for label in csv.DictReader(table) if label["published"] == "unstable"]
        files = [Path("verifiers", *name.split(":")) for name in unstable]
        repair_each(sorted(files, key=lambda file: file.stat().st_size), setup.verifiers_z3)
