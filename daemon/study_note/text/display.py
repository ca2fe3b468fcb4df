"""Making other people's text, and our own paths, safe to show."""

import os
import re

MATCH_START, MATCH_END = "\x02", "\x03"  # around what a search found; `printable` drops them


def printable(text: str) -> str:
    """Drop the control characters with which other people's text could drive a terminal."""
    return re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def full_path(root: object, relative: str) -> str:
    """Write the path of a file in the vault as this system does."""
    return os.path.join(str(root), relative.replace("/", os.sep))


def tilde(text: str) -> str:
    """Replace the home folder in a text's paths with `~`, since some hosts upload our replies."""
    named = os.path.normpath(os.path.expanduser("~"))
    for home in {named, os.path.realpath(named)} - {"/"}:
        before_a_separator = rf"{re.escape(home)}(?=/|{re.escape(os.sep)})"
        text = re.sub(rf"(?<![\w./~-]){before_a_separator}", "~", text, flags=re.ASCII)
    return text


def shown(text: str) -> str:
    """Make a text fit for a terminal or a reply. A file's name can hold escape codes."""
    return printable(tilde(text))
