"""The exceptions and warnings of smtquery."""


class Error(Exception):
    """The work failed. The other exceptions derive from this one."""


class UsageError(Error, ValueError):
    """The call, the query or the script is wrong."""


class FileError(Error):
    """A file cannot be read or written, or holds something wrong."""


class StoreError(Error):
    """The store is missing, damaged, or of a later release."""


class SolverError(Error):
    """A solver or another program cannot be used."""


class PluginError(Error):
    """One of your functions raised an exception, which is the `__cause__` of this one."""

    instance: str | None = None
    """The instance that the function had been given."""


class SmtqueryWarning(UserWarning):
    """A result may not be what you think."""


class IncompleteWarning(SmtqueryWarning):
    """A result leaves out instances, because they are unreadable or lack a solver's result."""


class RegressionWarning(SmtqueryWarning):
    """A diff has found something that `fail_on` names."""
