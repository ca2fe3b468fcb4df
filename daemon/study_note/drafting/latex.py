r"""Undoing what JSON does to LaTeX whose backslashes a model did not double.

`\alpha` is no JSON escape and breaks the reply. `\frac` is worse: it parses, as a form feed and
"rac".
"""

from __future__ import annotations

import re

_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})|(\\)')
_MANGLED = re.compile(r"([\a\x08\t\n\v\f\r])([A-Za-z]+)")
_LETTER = {"\a": "a", "\b": "b", "\t": "t", "\n": "n", "\v": "v", "\f": "f", "\r": "r"}
# Commands that are surely mangled LaTeX: without the first letter, they are not words.
_CERTAIN = re.compile(
    r"theta|times|text(?:bf|it|rm|tt|sf|style)?|tilde|tfrac|tanh|triangle\w*|therefore|tbinom"
    r"|nabla|notin|nleq|ngeq|nexists|nsubseteq|nparallel|nolimits|nonumber"
)
# Commands that may be real text: a line of code may begin with "e", or with a tab and "op".
_POSSIBLE = {"tau", "tan", "to", "top", "tag", "ne", "neq", "neg", "ni", "not", "nu", "nmid"}


def double_stray_backslashes(json_text: str) -> str:
    return _ESCAPE.sub(lambda match: "\\\\" if match[1] else match[0], json_text)


def restore_commands(text: str, source: str) -> str:
    """Turn control characters back into the LaTeX commands that JSON decoding broke."""
    done, position = list[str](), 0
    for match in _MANGLED.finditer(text):
        done.append(text[position : match.start()])
        command, position = _LETTER[match[1]] + match[2], match.end()
        is_known = command in _POSSIBLE or _CERTAIN.fullmatch(command)
        meant = match[1] in "\t\n" and not (
            is_known and _is_command(command, "".join(done), source)
        )
        done.append(match[0] if meant else "\\" + command)
    return "".join([*done, text[position:]])


def _is_command(command: str, before: str, source: str) -> bool:
    """Whether a tab or line break and the letters after it were meant as a LaTeX command."""
    if before.count("```") % 2 and f"\\{command}" not in source:
        return False
    line = before.rpartition("\n")[2]
    in_formula = line.replace("$$", "$").count("$") % 2 == 1 and line.strip() != "$$"
    in_source = bool(re.search(rf"(?<!\\)\\\\{command}\b", source))
    mid_line_tab = command[0] == "t" and bool(line.strip())
    likely = in_formula or (in_source and (mid_line_tab or len(command) > 2))
    return likely or command not in _POSSIBLE
