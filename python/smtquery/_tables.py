"""A user's table as the native part takes it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from smtquery.errors import UsageError


class ArrowStream(Protocol):
    """A data frame of pandas, polars, pyarrow or DuckDB, or a Result."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Table = ArrowStream | Mapping[str, Sequence[Any]] | Iterable[Mapping[str, Any]]


def native(table: Table) -> object:
    """The capsule of an Arrow stream, or else JSON lines."""
    if hasattr(table, "__arrow_c_stream__"):
        return table.__arrow_c_stream__()
    try:
        if isinstance(table, Mapping):
            table = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        return "\n".join(json.dumps(dict(row), allow_nan=False) for row in table)
    except (TypeError, ValueError) as cause:
        raise UsageError(f"a table is a data frame, a dict of columns or a list of dicts: {cause}") from cause
