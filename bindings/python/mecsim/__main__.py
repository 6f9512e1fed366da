"""Executes the `mecsim` program that is bundled with the package."""

import os
import signal
import sys

from ._library import PREFIX


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the program would inherit that.
    os.execv(PREFIX / "bin" / "mecsim", ["mecsim", *sys.argv[1:]])


if __name__ == "__main__":
    main()
