"""Reads each exported table with pandas, polars and DuckDB, checks its types, and prints its row count."""

import csv
import sys
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow.parquet

POLARS_TYPES = {
    "BOOLEAN": polars.Boolean,
    "BIGINT": polars.Int64,
    "DOUBLE": polars.Float64,
    "VARCHAR": polars.String,
    "BYTEA": polars.Binary,
    "BIGINT[]": polars.List(polars.Int64),
}

with open(sys.argv[2]) as listing:
    COLUMNS = list(csv.DictReader(listing))

for path in sorted(Path(sys.argv[1]).glob("*.parquet")):
    columns = [column for column in COLUMNS if column["table"] == path.stem]
    as_csv, as_lines, as_arrow = (path.with_suffix(suffix) for suffix in (".csv", ".jsonl", ".arrow"))
    relation = duckdb.read_parquet(str(path))
    assert [str(kind) for kind in relation.types] == [c["type"].replace("BYTEA", "BLOB") for c in columns], path
    for frame in polars.read_parquet(path), polars.read_ipc(as_arrow):
        assert dict(frame.schema) == {c["name"]: POLARS_TYPES[c["type"]] for c in columns}, path
    frame = pandas.read_parquet(path)
    for column in columns:
        if column["type"] in ("BIGINT", "DOUBLE"):
            assert pandas.api.types.is_numeric_dtype(frame[column["name"]]), (path, column)
    descriptions = [field.metadata[b"description"].decode() for field in pyarrow.parquet.read_schema(path)]
    assert all(descriptions), path

    counts = {len(frame), len(relation), len(polars.read_parquet(path)), len(polars.read_ipc(as_arrow))}
    counts |= {len(pandas.read_feather(as_arrow)), len(pandas.read_csv(as_csv)), len(polars.read_csv(as_csv))}
    counts |= {len(duckdb.read_csv(str(as_csv), header=True))}
    if len(frame) > 0:
        counts |= {len(pandas.read_json(as_lines, lines=True)), len(duckdb.read_json(str(as_lines)))}
        counts |= {len(polars.read_ndjson(as_lines, infer_schema_length=None))}
    print(path.stem, *counts)
