"""Shows what a call says while it runs: progress and notes where somebody is watching, and warnings anywhere."""

import sys
import time
import warnings
from pathlib import Path

from smtquery.errors import IncompleteWarning, RegressionWarning, SmtqueryWarning

QUIET_SECONDS = 0.5
"""A task shows only once it has taken this long, and is drawn again this often."""


def warn(message: str, category: type[Warning]) -> None:
    """The warning points at the line of the user's that made the call."""
    frame, level = sys._getframe(), 1
    while frame.f_back and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


class Reporter:
    def __init__(self) -> None:
        self.is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.task: tuple[str, int | None] | None = None
        self.drawn_at = 0.0
        self.width = 0

    def start(self, task: str, total: int | None) -> None:
        self.task, self.drawn_at = (task, total), time.monotonic()

    def advance(self, steps: int) -> None:
        if self.is_watched and self.task and time.monotonic() - self.drawn_at > QUIET_SECONDS:
            task, total = self.task
            bar = f"{'█' * (30 * steps // total):░<30} {steps:,}/{total:,}" if total else f"{steps:,}"
            self.draw(f"{bar} {task}")
            self.drawn_at = time.monotonic()

    def finish(self) -> None:
        self.task = None
        self.clear()

    def diagnostic(self, kind: str, message: str) -> None:
        self.clear()
        if kind != "Note":
            warn(message, {"Warning": SmtqueryWarning, "Regression": RegressionWarning}.get(kind, IncompleteWarning))
        elif self.is_watched:
            print(message, file=sys.stderr)

    def draw(self, line: str) -> None:
        print(f"\r{line:{self.width}}\r", end="", file=sys.stderr, flush=True)
        self.width = len(line)

    def clear(self) -> None:
        if self.width:
            self.draw("")
