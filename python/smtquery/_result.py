"""What a call gives back, and the ways from there to other libraries."""

from __future__ import annotations

import base64
import csv
import html
import importlib.util
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from smtquery.errors import UsageError

if TYPE_CHECKING:
    import numpy
    import pandas
    import polars
    import pyarrow

    from smtquery._smtquery import Rows

SHOWN_ROWS = 20
SHOWN_PICTURES = 6


class Result:
    """Rows, files that were written, or both.

    pandas, polars, DuckDB and pyarrow read the rows through the Arrow C stream interface. The rows of SQL are
    computed as they are read that way, and again for each reader. The methods here compute them once and keep them.
    """

    def __init__(
        self, rows: Rows | None, details: Rows | None = None, files: Sequence[Path] = (), summary: str | None = None
    ) -> None:
        self._rows = rows
        self.details = Result(details) if details else None
        """A second table, such as the instances that a diff counts."""
        self.files = list(files)
        """The files that the call wrote."""
        self.summary = summary
        """The result in words, where it has such a form."""
        # A later query may write to the same paths.
        pictures = [file for file in self.files if file.suffix in (".svg", ".png")][:SHOWN_PICTURES]
        self._pictures = [(file.suffix, file.read_bytes()) for file in pictures]

    def _table(self) -> Rows:
        if self._rows is None:
            raise UsageError("this result has no rows; `files` has what was written, and a plot's numbers as CSV")
        return self._rows

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return self._rows.columns() if self._rows else []

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return self._table().stream()

    def __len__(self) -> int:
        return self._rows.collect() if self._rows else 0

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_pylist())

    def to_pylist(self) -> list[dict[str, Any]]:
        """A dict for each row. This needs no other library."""
        rows: list[dict[str, Any]] = json.loads(self.to_text("json"))
        return rows

    def to_text(self, format: str = "table") -> str:
        """The rows as "table", "csv", "json", "latex" or "markdown"."""
        return self._table().text(format)

    def to_arrow(self) -> pyarrow.Table:
        """The rows as a table of pyarrow."""
        import pyarrow

        self._table().collect()
        return pyarrow.RecordBatchReader.from_stream(self).read_all()

    def to_polars(self) -> polars.DataFrame:
        """The rows as a data frame of polars."""
        import polars

        self._table().collect()
        return polars.DataFrame(Result(self._rows))

    def to_pandas(self) -> pandas.DataFrame:
        """The rows as a data frame of pandas. It is quicker if pyarrow is installed."""
        import pandas

        if importlib.util.find_spec("pyarrow"):
            return self.to_arrow().to_pandas()
        return pandas.DataFrame(self.to_pylist(), columns=self.columns)

    def _head(self) -> tuple[Rows, str]:
        """The first rows, and a remark if there are more."""
        first = self._table().head(SHOWN_ROWS + 1)
        return first.head(SHOWN_ROWS), f"The first {SHOWN_ROWS} rows." if first.collect() > SHOWN_ROWS else ""

    def __repr__(self) -> str:
        if self.columns and (self.details is not None or not self.summary):
            rows, remark = self._head()
            return "\n".join(filter(None, [self.summary, rows.text("table").rstrip(), remark]))
        return self.summary or "\n".join(map(str, self.files))

    def _repr_svg_(self) -> str | None:
        return next((content.decode() for suffix, content in self._pictures if suffix == ".svg"), None)

    def _repr_html_(self) -> str | None:
        parts = [f"<pre>{html.escape(self.summary)}</pre>"] if self.summary else []
        if self.columns and (self.details is not None or not self.summary):
            rows, remark = self._head()
            header, *body = csv.reader(io.StringIO(rows.text("csv"), newline=""))
            lines = [_html_row("th", header), *(_html_row("td", cells) for cells in body)]
            parts.append(f"<table>{''.join(lines)}</table>{remark}")
        for suffix, content in self._pictures:
            kind = "svg+xml" if suffix == ".svg" else "png"
            source = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
            parts.append(f'<img alt="Plot" style="max-width: 100%" src="{source}">')
        return "\n".join(parts) or None


def _html_row(tag: str, cells: list[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"


class Matrix(Result):
    """Numbers with a row for each instance. numpy and scikit-learn take it as an array; a missing value is NaN."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(rows.project(list(range(1, len(rows.columns())))))
        self.names: list[str] = [row["name"] for row in Result(rows.project([0]))]
        """The instance of each row."""
        self._array: numpy.ndarray[Any, Any] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """The number of instances and of columns."""
        return len(self.names), len(self.columns)

    def to_numpy(self) -> numpy.ndarray[Any, Any]:
        """The numbers as floats."""
        import numpy

        if self._array is None:
            self._array = numpy.frombuffer(self._table().floats()).reshape(self.shape[::-1]).T.copy()
        return self._array

    def to_pandas(self) -> pandas.DataFrame:
        """A data frame whose index has the names of the instances."""
        import pandas

        return super().to_pandas().set_index(pandas.Index(self.names, name="name"))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> numpy.ndarray[Any, Any]:
        return self.to_numpy().astype(dtype or float, copy=bool(copy))

    def __getitem__(self, index: Any) -> Any:
        """A column by its name, or else whatever the index gives of the array."""
        return self.to_numpy()[(slice(None), self.columns.index(index)) if isinstance(index, str) else index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_numpy())
