"""A model that is a dict, as a solver would write it."""

from collections.abc import Mapping
from fractions import Fraction

from smtquery._smtquery import Formula, literal
from smtquery.errors import UsageError

Value = bool | int | float | Fraction | str


def fits(value: Value, sort: str) -> bool:
    """Text is a string or an SMT-LIB term, so it may have any sort."""
    if isinstance(value, str):
        return True
    if isinstance(value, bool):
        return sort == "Bool"
    if sort.startswith("(_ BitVec "):
        return isinstance(value, int)
    return sort == "Real" or (sort == "Int" and Fraction(value).denominator == 1)


def value_text(value: Value, sort: str) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        return literal(value) if sort == "String" else value
    if isinstance(value, int) and sort.startswith("(_ BitVec "):
        width = int(sort[len("(_ BitVec ") : -1])
        return f"(_ bv{value % 2**width} {width})"
    size = abs(Fraction(value))
    is_integer = sort != "Real" and size.denominator == 1
    text = str(size) if is_integer else f"(/ {size.numerator}.0 {size.denominator}.0)"
    return f"(- {text})" if value < 0 else text


def model_text(formula: Formula, model: str | Mapping[str, Value]) -> str:
    if isinstance(model, str):
        return model
    sorts = {variable.value: variable.sort for variable in formula.variables}
    if unknown := [name for name in model if name not in sorts]:
        raise UsageError(f"the formula has no variable `{unknown[0]}`")
    if unfit := [name for name, value in model.items() if not fits(value, sorts[name])]:
        raise UsageError(f"the model gives `{unfit[0]}` a value of another sort than {sorts[unfit[0]]}")
    lines = (
        f"(define-fun |{name}| () {sorts[name]} {value_text(value, sorts[name])})" for name, value in model.items()
    )
    return f"({''.join(lines)})"
