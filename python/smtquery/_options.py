"""The keyword arguments that several calls take. They mean what the flags of the same names do."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypedDict

StrPath = str | PathLike[str]
Dialect = Literal["auto", "legacy", "standard"]


class Solving(TypedDict, total=False):
    solvers: str | Sequence[str]
    solver: dict[str, str]
    """Further solvers, each name with its command."""
    set: Mapping[str, str | float | bool]
    vary: str | Sequence[str]
    rename: dict[str, str]
    label: str
    budget: float
    """In seconds."""
    trials: int
    query_number: int
    """Which query of a script, from 1."""
    confirm: int
    check_unsat: bool
    timeout: float
    cpu_timeout: float
    query_timeout: float
    memory: int
    """In MiB."""
    rlimit: int
    input: Literal["auto", "original", "printed"]
    incremental: bool
    each_query: bool
    check_models: bool
    no_models: bool
    jobs: int
    cores: int
    repeat: int
    reuse: bool
    rerun: bool
    no_solve: bool
    slurm: Sequence[str]
    """Has the runs done on a Slurm cluster, with these options for sbatch."""


class Querying(Solving, total=False):
    out: StrPath
    force: bool
    explain: bool
    image: Literal["svg", "png", "pdf"]
    title: str
    """An empty title is none."""
    size: tuple[float, float]
    """In pixels."""
    factor: float
    margin: float
    measure: str
    precision: float
