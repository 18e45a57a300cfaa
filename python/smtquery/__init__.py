"""Ask questions of SMT-LIB benchmarks and solver results, in SQL or QLANG.

>>> db = smtquery.open("store")
>>> db.ingest("benchmarks")
>>> db.qlang("Extract Count From * Where isQuadratic").to_pandas()
"""

from smtquery._database import Database, IngestSummary, Prediction, open
from smtquery._plugins import NewTerm, extractor, feature, function, predicate
from smtquery._result import Matrix, Result
from smtquery._smtquery import Formula, Formulas, Match, Query, Term, __version__, literal, parse
from smtquery.errors import (
    Error,
    FileError,
    IncompleteWarning,
    PluginError,
    RegressionWarning,
    SmtqueryWarning,
    SolverError,
    StoreError,
    UsageError,
)

__all__ = [
    "Database",
    "Error",
    "FileError",
    "Formula",
    "Formulas",
    "IncompleteWarning",
    "IngestSummary",
    "Match",
    "Matrix",
    "NewTerm",
    "PluginError",
    "Prediction",
    "Query",
    "RegressionWarning",
    "Result",
    "SmtqueryWarning",
    "SolverError",
    "StoreError",
    "Term",
    "UsageError",
    "__version__",
    "extractor",
    "feature",
    "function",
    "literal",
    "open",
    "parse",
    "predicate",
]
