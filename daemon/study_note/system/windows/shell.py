"""Command lines for Windows, where an agent may hand its hook to PowerShell, Git Bash or cmd.

PowerShell takes a line that begins with a quote for a string, Git Bash drops backslashes, and the
three set variables in three ways. All of them read `C:/Users/"Li Lei/study-note.exe" --env A=1`.
"""

from __future__ import annotations

import os
import re
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

_SINGLE_QUOTES = "['‘’‚‛]"  # PowerShell also takes the curly ones for quotes


def shell_line(
    program: Iterable[str], words: Iterable[str] = (), variables: Mapping[str, str] | None = None
) -> str:
    path, *first_words = program
    path = path if variables is None else _without_spaces(path)
    options = [
        word
        for name, folder in (variables or {}).items()
        for word in ("--env", f"{name}={_with_slashes(folder)}")
    ]
    return " ".join(map(_quoted, [_with_slashes(path), *first_words, *options, *words]))


def on_failure_exit(line: str, status: int) -> str:
    """Windows PowerShell has no `||`. With status 0, Git Bash can read the result too."""
    return f"{line}; if (-not $?) {{ exit {status} }}" if status else f"{line}; exit 0"


def shell_words(line: str) -> list[str]:
    import shlex

    return [word.strip('"') for word in shlex.split(line, posix=False)]


def _without_spaces(program: str) -> str:
    """Give a program's folder its short name, if it has a space and its drive keeps such names.

    cmd passes a line on as it is, and pip's launcher cuts one that begins unquoted at any space.
    """
    folder, name = os.path.split(program)
    if sys.platform != "win32" or " " not in folder:
        return program
    import ctypes

    short = ctypes.create_unicode_buffer(1 << 15)
    ctypes.WinDLL("kernel32").GetShortPathNameW(folder, short, len(short))
    return os.path.join(short.value or folder, name)


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")


def _quoted(word: str) -> str:
    """Quote a word from the first part of its path that needs it."""
    if re.fullmatch(r"[\w./:=-]+", word):
        return word
    start = re.match(r"(?:[\w.:=-]*/)*", word)
    assert start
    plain, rest = start[0], word[start.end() :]
    # cmd knows only double quotes. Just before a closing one, a `$` is no variable to the others.
    pieces = re.sub(r"\$(\w+)", r'$"\1"', rest) if plain else rest
    if not re.search(r'[`"“”„]', rest) and not re.search(r'\$[^"/ ]', pieces):
        return f'{plain}"{pieces}"'
    # PowerShell joins quoted pieces as Git Bash does, but only in a word that begins unquoted.
    escaped = re.sub(_SINGLE_QUOTES, r"""'"\g<0>"'""" if plain else r"\g<0>\g<0>", rest)
    return f"{plain}'{escaped}'"
