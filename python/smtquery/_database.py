"""A store, and all that can be done with it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from smtquery import _plugins, _progress, _tables
from smtquery._options import Dialect, Querying, Solving, StrPath
from smtquery._result import Matrix, Result
from smtquery._smtquery import Formula, Store
from smtquery.errors import IncompleteWarning

if TYPE_CHECKING:
    from typing_extensions import Unpack

Paths = StrPath | Iterable[StrPath]
Parameter = bool | int | float | str | bytes | None


class IngestSummary(NamedTuple):
    """What an ingest did. Each file that was found is added, unchanged, changed or ignored."""

    added: int
    unchanged: int
    changed: int
    duplicates: int
    ignored: int
    unreadable: list[str]
    """`file:line:column: cause` for each file that could not be read."""
    vanished: list[str]


class Prediction(NamedTuple):
    """What a selector would run on a file, or else what came of running it."""

    file: Path
    plan: str | None
    answer: str | None
    model: str | None


def _paths(paths: Paths) -> list[StrPath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def open(
    store: StrPath = ".smtquery",
    *,
    create: bool = True,
    confloc: StrPath | None = None,
    udfs: Paths = (),
    memory_limit: int | None = None,
) -> Database:
    """Opens the store in a folder, and makes it if need be. A URL opens a published store for reading.

    `confloc` is the folder of conf.yml, `udfs` has folders of predicates in SQL, and `memory_limit` is in MiB.
    """
    location = os.fspath(store)
    is_url = location.startswith(("http://", "https://"))
    return Database(
        Store(location if is_url else os.path.abspath(location), create, confloc, _paths(udfs), memory_limit)
    )


class Database(_plugins.Decorators):
    """A store with your plugins and tables. Each call sees the store as it is then. Ctrl-C stops one, and loses no run.

    `from_` and `where` take what follows `From` and `Where` in QLANG. The other keyword arguments mean what the
    flags of the same names do.
    """

    def __init__(self, store: Store) -> None:
        self._native = store
        self._taken_in = 0

    @property
    def _store(self) -> Store:
        """With all plugins that the decorators of the module have registered."""
        for definition in _plugins.everywhere[self._taken_in :]:
            self._taken_in += 1
            self._native.register(definition)
        return self._native

    def _register(self, definition: _plugins.Definition) -> None:
        self._store.register(definition)

    def register(self, name: str, table: _tables.Table) -> None:
        """Makes a data frame, a dict of columns or a list of dicts a table of SQL. It is not stored."""
        self._store.register_table(name, _tables.native(table))

    def ingest(
        self,
        roots: Paths,
        *,
        set: str | None = None,
        dialect: Dialect | None = None,
        prune: bool = False,
        replace: bool = False,
    ) -> IngestSummary:
        """Reads what is new or changed in folders of SET/TRACK/FILE, in single files or in archives."""
        counts, unreadable, vanished = self._store.ingest(
            _paths(roots), {"set": set, "dialect": dialect, "prune": prune, "replace": replace}
        )
        if unreadable:
            more = f" (and {len(unreadable) - 1} more files)" if len(unreadable) > 1 else ""
            _progress.warn(f"{unreadable[0]}{more}", IncompleteWarning)
        return IngestSummary._make([*counts, unreadable, vanished])

    def sql(
        self, query: str, parameters: Sequence[Parameter] | Mapping[str, Parameter] = (), /, **named: Parameter
    ) -> Result:
        """The rows of the last statement. A list fills the placeholders `?` or `$1`, and names fill `$name`."""
        if isinstance(parameters, str | bytes) or (named and parameters):
            raise TypeError("give the parameters as one list, as one dict, or by name")
        return Result(
            self._store.sql(query, named or (dict(parameters) if isinstance(parameters, Mapping) else parameters))
        )

    def qlang(self, query: str, **options: Unpack[Querying]) -> Result:
        """Answers a QLANG query. Solvers run if it needs them, and files go to the folder `out`, by default output."""
        return Result(*self._store.qlang(query, dict(options)))

    def solve(self, from_: str | None = None, where: str | None = None, **options: Unpack[Solving]) -> Result:
        """Runs solvers wherever their results are missing, and gives the rows of `Extract ResultsTable`."""
        return Result(*self._store.on_instances("solve", {"from_": from_, "where": where, **options}))

    def diff(
        self,
        old: str,
        new: str | None = None,
        *,
        apply: str | None = None,
        fail_on: str | Sequence[str] = (),
        accept: bool = False,
        from_: str | None = None,
        where: str | None = None,
        by: str | Sequence[str] = (),
        **options: Unpack[Querying],
    ) -> Result:
        """Counts what is newly wrong, lost, gained, slower and faster. The `details` of the result list those.

        With `apply` it compares `old` before and after those functions. What `fail_on` names gives a `RegressionWarning`.
        """
        chosen = {"from_": from_, "where": where, "by": by, "apply": apply, "fail_on": fail_on, "accept": accept}
        return Result(*self._store.diff(old, new, {**chosen, **options}))

    def bisect(self, from_: str | None = None, where: str | None = None, **options: Unpack[Querying]) -> Result:
        """For each change from the first to the last of `solvers`, the build with which it came.

        The `details` of the result count the changes of each culprit.
        """
        return Result(*self._store.bisect({"from_": from_, "where": where, **options}))

    def core(
        self, file: StrPath, *, minimal: bool = False, dialect: Dialect = "auto", **options: Unpack[Solving]
    ) -> Result:
        """A row for each unsat query of a file, with the `script` of a core that proves alone."""
        return Result(*self._store.on_file("core", file, {"minimal": minimal, "dialect": dialect, **options}))

    def profile(
        self, file: StrPath, *, trial: int | None = None, dialect: Dialect = "auto", **options: Unpack[Solving]
    ) -> Result:
        """How often each quantifier of a file, or of its `trial`, is instantiated. Two `solvers` stand side by side."""
        return Result(*self._store.on_file("profile", file, {"trial": trial, "dialect": dialect, **options}))

    def tune(
        self,
        name: str,
        /,
        from_: str | None = None,
        where: str | None = None,
        *,
        measure: str | None = None,
        seed: int = 0,
        **options: Unpack[Solving],
    ) -> Result:
        """The settings of the solver `name` that do best, each with its `held_out_ratio` to the defaults."""
        chosen = {"from_": from_, "where": where, "measure": measure, "seed": seed}
        return Result(*self._store.tune(name, {**chosen, **options}))

    def repair(
        self,
        file: StrPath,
        *,
        old: str | None = None,
        out: StrPath | None = None,
        force: bool = False,
        dialect: Dialect = "auto",
        **options: Unpack[Solving],
    ) -> Result:
        """The sound changes that make the proof of a file stable, the best first. `out` gets the repaired script.

        The `details` of the result say what was tried.
        """
        chosen = {"old": old, "out": out, "force": force, "dialect": dialect}
        return Result(*self._store.repair(file, {**chosen, **options}))

    def shrink(
        self,
        file: StrPath,
        *,
        while_: str | None = None,
        command: str | None = None,
        match: str | None = None,
        assertions_only: bool = False,
        dialect: Dialect = "auto",
        **options: Unpack[Solving],
    ) -> Result:
        """One row with a small `script` on which a QLANG condition still holds, or a command behaves the same."""
        keep = {"while_": while_, "command": command, "match": match, "assertions_only": assertions_only}
        return Result(*self._store.shrink(file, {"dialect": dialect, **keep, **options}))

    def import_results(
        self,
        files: Paths,
        *,
        origin: str | None = None,
        timeout: float | None = None,
        answers: bool = False,
        by_file_name: bool = False,
        keep_unmatched: bool = False,
        replace: bool = False,
        evaluations: Sequence[str | int] = (),
        logics: Sequence[str] = (),
    ) -> Result:
        """Brings in results that were measured elsewhere, or known answers. The solvers become NAME@ORIGIN.

        `evaluations` and `logics` choose a part of SMT-LIB's catalog.
        """
        years = evaluations if isinstance(evaluations, str) else [str(evaluation) for evaluation in evaluations]
        reading = {"origin": origin, "timeout": timeout, "answers": answers, "evaluations": years, "logics": logics}
        matching = {"by_file_name": by_file_name, "keep_unmatched": keep_unmatched, "replace": replace}
        return Result(*self._store.import_results(_paths(files), {**reading, **matching}))

    def export(
        self, source: str, path: StrPath, *, force: bool = False, spreadsheet: bool = True, **options: Unpack[Solving]
    ) -> Result:
        """Writes a table, or a query in SQL or QLANG, as .parquet, .csv, .jsonl, .json or .arrow.

        In CSV a ' stands before any text that a spreadsheet would take for a formula, unless `spreadsheet` is false.
        """
        return Result(*self._store.export(source, path, {"force": force, "spreadsheet": spreadsheet, **options}))

    def check(self, files: Paths, *, dialect: Dialect = "auto", submission: bool = False) -> Result:
        """A row for each thing in these files or folders that a strict reader of SMT-LIB would refuse."""
        return Result(*self._store.check(_paths(files), {"dialect": dialect, "submission": submission}))

    def formula(self, name: str) -> Formula:
        """The formula of the instance SET:TRACK:FILE."""
        return self._store.formula(name)

    def features(self, from_: str | None = None, where: str | None = None, **options: Unpack[Solving]) -> Matrix:
        """The features of each readable instance, yours included, in the order of their names."""
        return self._matrix("features", {"from_": from_, "where": where, **options})

    def runtimes(self, from_: str | None = None, where: str | None = None, **options: Unpack[Solving]) -> Matrix:
        """The PAR-2 of each solver, in the rows that `features` has for the same selection. Missing runs are done."""
        return self._matrix("runtimes", {"from_": from_, "where": where, **options})

    def _matrix(self, action: str, options: dict[str, Any]) -> Matrix:
        return Matrix(Result(*self._store.on_instances(action, options))._table())

    def train_selector(
        self,
        model: StrPath,
        solvers: Sequence[str],
        *,
        from_: str | None = None,
        where: str | None = None,
        timeout: float | None = None,
        seed: int = 0,
        features: StrPath | None = None,
        with_built_in: bool = False,
        test: StrPath | None = None,
        force: bool = False,
    ) -> dict[str, Any]:
        """Learns from stored results which solver to use, saves that in the file `model`, and gives the report.

        `features` is a CSV file of your own features, and `test` a file of the names that are scored in place of folds.
        """
        options = {"solvers": solvers, "from_": from_, "where": where, "timeout": timeout, "seed": seed, "force": force}
        own = {"features": features, "with_built_in": with_built_in, "test": test}
        report: dict[str, Any] = json.loads(self._store.train_selector(model, {**options, **own}))
        return report

    def predict(
        self,
        model: StrPath,
        files: Paths,
        *,
        run: bool = False,
        timeout: float | None = None,
        dialect: Dialect = "auto",
        use: dict[str, str] | None = None,
        features: StrPath | None = None,
    ) -> list[Prediction]:
        """What the selector in the file `model` would run on each file. With `run` it does that."""
        options = {"run": run, "timeout": timeout, "dialect": dialect, "use": use, "features": features}
        return [Prediction(file, *rest) for file, rest in self._store.predict(model, _paths(files), options)]

    def publish(
        self, folder: StrPath, *, sources: bool = True, from_: str | None = None, where: str | None = None
    ) -> Result:
        """Writes a snapshot that any static web server can hold. Its URL then opens as a store."""
        return Result(*self._store.publish(folder, sources, {"from_": from_, "where": where}))

    def summary(self, paths: Paths = ()) -> Result:
        """What the files in `paths` hold, or else the store: a row for each figure, with its topic, name and count."""
        return Result(*self._store.summary(_paths(paths)))

    def describe(self, topic: str) -> Result:
        """What exists of "predicates", "functions", "extractors", "solvers", "sets", "tables" or "columns"."""
        return Result(self._store.list(topic))
