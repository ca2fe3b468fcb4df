"""Taking over this process's standard input and output."""

import os
import sys


def discard_output() -> None:
    """Send standard output nowhere, so that Python does not report a closed pipe as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def take_input() -> int:
    """Return a descriptor of standard input, and leave an empty one in its place.

    While a thread waits on standard input, Windows holds up any library that looks at it.
    """
    taken = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return taken
