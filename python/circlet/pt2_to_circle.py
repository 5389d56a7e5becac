"""TICO's command, `pt2-to-circle`."""

import sys

from .__main__ import run


def main() -> None:
    run(["convert", *sys.argv[1:]])


if __name__ == "__main__":
    main()
