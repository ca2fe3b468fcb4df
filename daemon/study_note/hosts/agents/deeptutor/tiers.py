"""How much trust a DeepTutor command needs.

It only reads if it is written in the plain way. Otherwise an option before the verb could take a
value and hide the real one, so then every word is suspected of being the verb.
"""

from __future__ import annotations

import re
import unicodedata
from typing import Literal

Tier = Literal["read", "confirm", "blocked"]

_WORD = re.compile(r"[a-z][a-z-]*")
_READS = re.compile(r"list(?:-[a-z-]+)?|show|info|search|state|status")
_DESTROYS = re.compile(r"(?:delete|remove|clear|uninstall|rollback|login)(?:-.*)?|remove\S*")
_GOES_ON = {"chat", "start", "stop", "serve", "init", "open"}  # interactive, or lasting


def tier_of(arguments: list[str]) -> Tier:
    *path, last = arguments or ["--help"]
    if last == "--help" and len(path) <= 2 and all(map(_WORD.fullmatch, path)):
        return "read"
    if arguments[0] in ("doctor", "run"):
        return "read"
    words = [word for argument in arguments for word in _spellings(argument)]
    command = arguments[:2]
    is_plain = all(map(_WORD.fullmatch, command))
    if _GOES_ON & set(command if is_plain else words):
        return "blocked"
    if is_plain and not _DESTROYS.fullmatch(command[0]) and _READS.fullmatch("".join(command[1:])):
        return "read"
    if is_plain:  # then a title of several words is only a title
        words = [word for each in arguments if len(each.split()) == 1 for word in _spellings(each)]
    return "blocked" if any(map(_DESTROYS.fullmatch, words)) else "confirm"


def _spellings(argument: str) -> list[str]:
    """`Remove_Record`, `--delete` and `"kb delete"` all show their verb."""
    plain = unicodedata.normalize("NFKC", argument).casefold().replace("_", "-")
    words = plain.replace("=", " ").split()
    return [word.lstrip("-") for word in words] if len(words) <= 2 else words[:2]
