"""Whether a DeepTutor command only reads, needs confirmation or is blocked.

A command counts as reading only if it begins with plain words. An option before the verb could take
a value and hide the real verb, so in that case every word is checked.
"""

from __future__ import annotations

import re
import unicodedata
from typing import Literal

Tier = Literal["read", "confirm", "blocked"]

_WORD = re.compile(r"[a-z][a-z-]*")
_READS = re.compile(r"list(?:-[a-z-]+)?|show|info|search|state|status")
_DESTROYS = re.compile(r"(?:delete|remove|clear|uninstall|rollback|login)(?:-.*)?|remove\S*")
_GOES_ON = {"chat", "start", "stop", "serve", "init", "open"}  # interactive or long-running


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
    if is_plain:  # the verb is known, so an argument of several words is only text
        words = [word for each in arguments if len(each.split()) == 1 for word in _spellings(each)]
    return "blocked" if any(map(_DESTROYS.fullmatch, words)) else "confirm"


def _spellings(argument: str) -> list[str]:
    """Return an argument's possible verbs, as in `Remove_Record`, `--delete` or `kb delete`."""
    plain = unicodedata.normalize("NFKC", argument).casefold().replace("_", "-")
    words = plain.replace("=", " ").split()
    return [word.lstrip("-") for word in words] if len(words) <= 2 else words[:2]
