"""`tune` beside SMAC3 and random search."""

import functools
import math
import random
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from commands import Setup, cell
from measure import output, row
from mining import TRIES, rows, share_row

# An option with its value.
Setting = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Solver:
    name: str
    # The statistic that counts its work, and the most that a run may do.
    statistic: str
    rlimit: int
    # Those of its preset, and those that take that limit and the one of time.
    arguments: str

    def argument(self, option: str, value: str) -> str:
        if self.name == "z3":
            return f"{option}={value}"
        return {"true": f"--{option}", "false": f"--no-{option}"}.get(value, f"--{option}={value}")


@dataclass(frozen=True)
class Case:
    solver: Solver
    family: str
    # Words of the form OPTION=A,B.
    variations: str

    def space(self) -> dict[str, list[str]]:
        return {option: values.split(",") for option, values in re.findall(r"(\S+)=(\S+)", self.variations)}


Z3 = Solver("z3", "rlimit-count", 300_000, "-st rlimit={rlimit} -T:{seconds}")
CVC5 = Solver(
    "cvc5",
    "resource::resourceUnitsUsed",
    30_000,
    "--strings-exp --stats --stats-internal --rlimit={rlimit} --tlimit={seconds}000",
)

Z3_TEN = (
    "auto_config=false tactic.default_tactic=smt smt.relevancy=0,1 smt.phase_selection=0,1,2,5 "
    "smt.restart_strategy=0,2 smt.arith.solver=2,6 smt.arith.propagate_eqs=false smt.arith.eager_eq_axioms=false "
    "smt.ematching=false smt.qi.eager_threshold=5,20,100"
)
Z3_BITS = "sat.phase=always_false,random sat.restart=luby,geometric sat.branching.heuristic=chb rewriter.flat=false"
CORE = "decision=internal,justification,stoponly simplification=none,batch static-learning=false "
LINEAR = "arith-rewrite-equalities=true,false use-soi=true unate-lemmas=none "
NONLINEAR = LINEAR + "nl-ext-tplanes=true nl-ext=none,light "
QUANTIFIED = "enum-inst=true e-matching=false finite-model-find=true multi-trigger-when-single=true cbqi=false "
BITS_AND_ARRAYS = "bv-solver=bitblast-internal arrays-eager-lemmas=true "
STRINGS = "strings-fmf=true strings-lazy-pp=false re-elim=on "

SMPT = "QF_LIA/20220307-SMPT"
ULTIMATE = "20230321-UltimateAutomizerSvcomp2023"

# The search was designed on these.
KNOWN_CASES = (
    Case(Z3, SMPT, Z3_TEN),
    Case(Z3, "QF_ABV/bench_ab", Z3_TEN),
    Case(Z3, f"BV/{ULTIMATE}", Z3_TEN),
    Case(Z3, f"ALIA/{ULTIMATE}", Z3_TEN),
    Case(Z3, f"ABV/{ULTIMATE}", Z3_TEN),
)
# These had no part in that. Each has the options that `tune` itself takes for the logic.
NEW_CASES = (
    Case(Z3, "QF_BV/20190311-bv-term-small-rw-Noetzli", Z3_BITS),
    Case(CVC5, SMPT, CORE + LINEAR),
    Case(CVC5, f"ABV/{ULTIMATE}", CORE + QUANTIFIED + BITS_AND_ARRAYS),
    Case(CVC5, "QF_NRA/20220314-Uncu", CORE + NONLINEAR),
    Case(CVC5, "QF_SLIA/20230331-transducer-plus", CORE + LINEAR + STRINGS),
)
SEEDS = range(5)
FILES_TO_TUNE_ON = 60
TIMEOUT = 5
BUDGET = "30s"
UNSET = "unset"


@functools.cache
def run(solver: Solver, setting: Setting, file: Path) -> tuple[float, float]:
    """The cost of one run, and its seconds. A peer that repeats a run is charged those again."""
    limits = solver.arguments.format(rlimit=solver.rlimit, seconds=TIMEOUT).split()
    command = [solver.name, *limits, *(solver.argument(*choice) for choice in setting), str(file)]
    started = time.perf_counter()
    said = subprocess.run(command, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
    work = re.search(rf"{solver.statistic}[ =]+(\d+)", said)
    is_solved = re.search(r"^(un)?sat$", said, re.MULTILINE)
    return int(work[1]) if work and is_solved else 2 * solver.rlimit, time.perf_counter() - started


def setting_of(values: Mapping[str, object]) -> Setting:
    return tuple(sorted((option, str(value)) for option, value in values.items() if value != UNSET))


def make_store(files: list[Path], store: str) -> None:
    """The files are numbered, since several may have one name."""
    shutil.rmtree(store, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(files):
            shutil.copy(file, Path(folder, f"{number}.smt2"))
        output("smtquery", "--db", store, "ingest", folder, "--set", "family")


def ours(case: Case, files: list[Path], seed: int) -> tuple[Setting, float]:
    """The setting that `tune` puts first, and the seconds of all its runs."""
    store = f"tuned-{case.solver.name}-{case.family.split('/')[0]}"
    make_store(files, store)
    space = [f"--vary={variation}" for variation in case.variations.split()]
    limits = [f"--rlimit={case.solver.rlimit}", f"--timeout={TIMEOUT}", f"--budget={BUDGET}", "--jobs=1"]
    table = rows(
        store, "tune", case.solver.name, *space, *limits, f"--measure={case.solver.statistic}", f"--seed={seed}"
    )
    setting = setting_of(dict(re.findall(r"([\w.-]+)=([\w.-]+)", table[0]["solver"])))
    return setting, float(cell("SELECT sum(seconds) FROM runs", store))


def smac(case: Case, files: list[Path], seed: int, seconds: float) -> Setting:
    from ConfigSpace import Categorical, ConfigurationSpace
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.main.exceptions import ConfigurationSpaceExhaustedException
    from smac.model.random_forest.pyrfr.random_forest_pyrfr import PyrfrRandomForest
    from smac.runhistory import TrialValue

    space = ConfigurationSpace(seed=seed)
    space.add([Categorical(option, [UNSET, *values], default=UNSET) for option, values in case.space().items()])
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
            try:
                trial = facade.ask()
            except ConfigurationSpaceExhaustedException:
                break
            cost, spent = run(case.solver, setting_of(dict(trial.config)), Path(str(trial.instance)))
            facade.tell(trial, TrialValue(cost=cost, time=spent), save=False)
            seconds -= spent
        return setting_of(dict(facade.intensifier.get_incumbent() or {}))


def random_search(case: Case, files: list[Path], seed: int, seconds: float) -> Setting:
    """The defaults and then random settings, each on the same 20 files."""
    chance = random.Random(seed)
    some = chance.sample(files, 20)
    costs: dict[Setting, float] = {}
    setting: Setting = ()
    while seconds > 0:
        costs[setting] = sum(run(case.solver, setting, file)[0] for file in some)
        seconds -= sum(run(case.solver, setting, file)[1] for file in some)
        setting = setting_of({option: chance.choice([UNSET, *values]) for option, values in case.space().items()})
    return min(costs, key=costs.__getitem__)


def files_of(family: str) -> list[Path]:
    files = sorted(path for path in Path("library/non-incremental", family).resolve().rglob("*.smt2"))
    small = [file for file in files if file.stat().st_size < 200_000]
    return random.Random(1).sample(small, min(len(small), 2 * FILES_TO_TUNE_ON))


def against_peers(case: Case) -> None:
    """Each winner is scored on files that no tuner has had, as its work in percent of that of the defaults."""
    files = files_of(case.family)
    given, unseen = files[:FILES_TO_TUNE_ON], files[FILES_TO_TUNE_ON:]

    def score(setting: Setting) -> float:
        return (
            100
            * sum(run(case.solver, setting, file)[0] for file in unseen)
            / sum(run(case.solver, (), file)[0] for file in unseen)
        )

    scores = []
    for seed in SEEDS:
        setting, seconds = ours(case, given, seed)
        winners = setting, smac(case, given, seed, 2 * seconds), random_search(case, given, seed, seconds)
        scores.append([score(winner) for winner in winners])
    own, of_smac, of_chance = (sum(column) / len(SEEDS) for column in zip(*scores, strict=True))
    row(f"`tune {case.solver.name}` on {case.family}", own, "SMAC3 with twice the solver time", of_smac, 1, "%")
    row("the same", own, "random search", of_chance, 1, "%")


def where_no_option_matters() -> None:
    """z3's engine for Horn clauses has no part in these files."""
    space = "--vary=fp.spacer.random_seed=1..50", "--vary=fp.spacer.max_level=1..50"
    honest = 0
    for seed in range(TRIES):
        make_store(files_of(SMPT)[:30], "idle")
        said = output("smtquery", "--db", "idle", "tune", "z3", *space, "--budget=5s", "--timeout=1", f"--seed={seed}")
        honest += "no better" in said.splitlines()[0]
    share_row("`tune` says `no better` of options that do nothing", honest, TRIES, TRIES * 19 // 20)


def tuning(_: Setup) -> None:
    if Path("library").exists():
        for case in KNOWN_CASES + NEW_CASES:
            against_peers(case)
        where_no_option_matters()
