"""The `smtquery` command."""

import signal
import sys

from smtquery import _plugins, _smtquery


def main() -> int:
    # The command deals with Ctrl-C itself.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _smtquery.main(["smtquery", *sys.argv[1:]], _plugins.load)


if __name__ == "__main__":
    sys.exit(main())
