"""The `circlet` command."""

import signal
import sys
from collections.abc import Sequence

from . import _native


def run(arguments: Sequence[str]) -> None:
    # Python's own handler would wait until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["circlet", *arguments]))


def main() -> None:
    run(sys.argv[1:])


if __name__ == "__main__":
    main()
