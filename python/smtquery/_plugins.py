"""The decorators that make a function a name in QLANG."""

import inspect
import math
import runpy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar, overload

from smtquery import _tables
from smtquery._smtquery import Formula, Formulas, Term, parse

NewTerm: TypeAlias = "Term | str | bool | int | tuple[NewTerm, ...] | list[NewTerm]"
Definition = tuple[str, str, str, str | None, Callable[[Any], object]]
Transformed = Formula | str | Iterable[Formula | str] | None

F = TypeVar("F", bound=Callable[..., object])
Argument = TypeVar("Argument")
Returned = TypeVar("Returned")

everywhere: list[Definition] = []
"""What the decorators of the module have registered. Each database takes these in before a call."""

_loading: list[list[Definition]] = []
"""While the file of `--plugin` runs, all that it registers anywhere."""


def _truth(value: object) -> bool:
    if value is None or inspect.isgenerator(value):
        raise TypeError(f"a predicate returns True or False, not {value!r}")
    return bool(value)


def _formulas(value: Transformed) -> list[Formula]:
    several = [] if value is None else [value] if isinstance(value, Formula | str) else value
    return [parse(item) if isinstance(item, str) else item for item in several]


_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "predicate": _truth,
    "feature": lambda value: None if value is None or math.isnan(value) else value,
    "function": _formulas,
    "extractor": lambda table: None if table is None else _tables.native(table),
}


class Decorator(Generic[Argument, Returned]):
    """Use it bare, or with `name=` for another name than the function's and `version=` to keep the values."""

    def __init__(self, kind: str, register: Callable[[Definition], None]) -> None:
        self.kind, self.register = kind, register

    @overload
    def __call__(
        self, function: Callable[[Argument], Returned], /, *, name: str | None = None, version: int | str | None = None
    ) -> Callable[[Argument], Returned]: ...
    @overload
    def __call__(self, /, *, name: str | None = None, version: int | str | None = None) -> Callable[[F], F]: ...
    def __call__(self, function: Any = None, /, *, name: str | None = None, version: int | str | None = None) -> Any:
        if function is None:
            return lambda function: self(function, name=name, version=version)
        convert = _CONVERSIONS[self.kind]
        about = (inspect.getdoc(function) or "").partition("\n")[0]
        kept_as = None if version is None else f"{self.kind} {version}"
        definition = (self.kind, name or function.__name__, about, kept_as, lambda given: convert(function(given)))
        self.register(definition)
        for loaded in _loading:
            loaded.append(definition)
        return function


class Decorators:
    def _register(self, definition: Definition) -> None:
        everywhere.append(definition)

    @property
    def predicate(self) -> Decorator[Formula, object]:
        """Registers a function from a Formula to True or False as a predicate.

        It gets each distinct formula once, and only those that the conditions beside it leave open. With
        `version=` its values are kept in the store until you change that.
        """
        return Decorator("predicate", self._register)

    @property
    def feature(self) -> Decorator[Formula, float | None]:
        """Registers a function from a Formula to a number as a column. It is computed and kept as a predicate is."""
        return Decorator("feature", self._register)

    @property
    def function(self) -> Decorator[Formula, Transformed]:
        """Registers a function for `Apply`. It returns a Formula or a script, a list of them, or None."""
        return Decorator("function", self._register)

    @property
    def extractor(self) -> Decorator[Formulas, _tables.Table | None]:
        """Registers an extractor. It gets the Formula of each selected instance, and may return a table."""
        return Decorator("extractor", self._register)


_module = Decorators()
predicate, feature, function, extractor = _module.predicate, _module.feature, _module.function, _module.extractor


def load(path: Path) -> list[Definition]:
    """Runs the file of `--plugin`. It may also use the decorators of a `db` that it has not opened."""
    _loading.append([])
    try:
        runpy.run_path(str(path), {"db": _module})
        return _loading[-1]
    finally:
        _loading.pop()
