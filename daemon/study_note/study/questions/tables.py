"""Cards as rows: Anki's and Quizlet's text exports, and CSV and TSV files."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from study_note.study.questions import result
from study_note.study.questions.anki_html import markdown_of
from study_note.study.questions.result import QuestionSet, Unused
from study_note.text.messages import Message

SUFFIXES = (".csv", ".tsv")

_ANKI_SETTING = re.compile(
    r"#(separator|html|tags|columns|notetype|deck|(?:notetype|deck|tags|guid) column):(.*)\n?"
)
_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|", "colon": ":"}
_COLUMN_NAMES = {
    "front": "front|question|term|word|问题|题目|单词|正面",
    "back": "back|(?:correct )?answer|definition|meaning|(?:正确)?答案|释义|背面",
    "option": "(?:option|choice|选项)? ?[a-h]",
    "hint": "hint|提示",
    "bookkeeping": "tags?|deck|id|guid|notetype|标签|序号",
}
_TITLE_ROWS = 6  # how far down a spreadsheet's header row may be
_UNCLOSED_QUOTE = Message("questions.unclosed_quote")


class _Row(NamedTuple):
    lines: tuple[int, int]
    cells: list[str]


def has_anki_header(text: str) -> bool:
    return bool(_ANKI_SETTING.match(text))


def tabbed_rows(text: str) -> int:
    """Count the lines that hold a tab. Return 0 unless at least half of them do."""
    lines = [line for line in text.split("\n") if line.strip()]
    tabbed = sum("\t" in line.strip() for line in lines)
    return tabbed if 2 * tabbed >= len(lines) else 0


def read(text: str, fallback_title: str, suffix: str) -> QuestionSet:
    settings, skipped = dict[str, str](), 0
    while setting := _ANKI_SETTING.match(text):
        settings[setting[1]] = setting[2]
        text, skipped = text[setting.end() :], skipped + 1
    named = settings.get("separator", "")
    separator = _SEPARATORS.get(named.lower(), named[:1]) or _separator_of(text, suffix)
    # Quizlet quotes nothing, so its quotation marks are text.
    is_quoted = bool(settings) or separator != "\t" or _needs_quotes(text)
    rows = list((_quoted_rows if is_quoted else _plain_rows)(text, separator, skipped))
    roles = {
        int(column) - 1: "bookkeeping"
        for name, column in settings.items()
        if name.endswith(" column") and column.strip().isdecimal()
    }
    found = QuestionSet(settings.get("deck") or fallback_title)
    for at, row in enumerate([] if settings else rows[:_TITLE_ROWS]):
        if header := _roles_in(row.cells):
            found.unused += [Unused(*above.lines, result.STRAY) for above in rows[:at]]
            roles, rows = header, rows[at + 1 :]
            break
    # Where rows differ in length, the separator also occurs unquoted inside the answers.
    is_ragged = not roles and len({len(row.cells) for row in rows if len(row.cells) > 1}) > 1
    glue = separator if is_ragged and separator != "\t" else "\n\n"
    for row in rows:
        cells = map(markdown_of, row.cells) if settings.get("html") == "true" else row.cells
        _add(found, _Row(row.lines, list(cells)), roles, glue)
    return found


def _add(found: QuestionSet, row: _Row, roles: dict[int, str], glue: str) -> None:
    def cells_of(role: str) -> list[str]:
        return [cell for column, cell in enumerate(row.cells) if roles.get(column, "") == role]

    front, *others = [*cells_of("front"), *cells_of("back"), *cells_of(""), ""]
    options = {x: f"{x}. {o}" for x, o in zip("ABCDEFGH", cells_of("option"), strict=False) if o}
    front = "\n\n".join([front, "\n".join(f"- {option}" for option in options.values())]).strip()
    back = glue.join(options.get(cell.strip(), cell) for cell in others if cell.strip()).strip()
    if not row.cells:
        found.unused.append(Unused(*row.lines, _UNCLOSED_QUOTE))
    elif re.search(r"\{\{c\d+::", front):
        found.unused.append(Unused(*row.lines, result.CLOZE))
    elif not front or not back:
        found.unused.append(Unused(*row.lines, result.ONE_SIDED))
    else:
        found.add(row.lines, front, back, [" ".join(hint.split()) for hint in cells_of("hint")])


def _separator_of(text: str, suffix: str) -> str:
    """Guess the separator. A CSV file may have semicolons, as Excel writes in some locales."""
    if suffix != ".csv" or tabbed_rows(text):
        return "\t"
    lines = re.sub(r'"[^"]*"', "", text).split("\n")
    with_comma, with_semicolon = (sum(sign in line for line in lines) for sign in ",;")
    return ";" if with_semicolon > with_comma else ","


def _needs_quotes(text: str) -> bool:
    cells = re.findall(r'(?:^|(?<=[\t\n]))"((?:[^"]|"")*+)"(?=[\t\n]|$)', text)
    return any(re.search('[",\t\n]', cell) for cell in cells)


def _quoted_rows(text: str, separator: str, skipped: int) -> Iterator[_Row]:
    """Yield CSV rows.

    One with unpaired quotes has no cells, and reading resumes on the next line.
    """
    lines, at = io.StringIO(text, newline="\n").readlines(), 0
    while at < len(lines):
        rest = (lines[number] for number in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True)
        try:
            cells, length = next(reader), reader.line_num
        except csv.Error:
            yield _Row((skipped + at + 1,) * 2, [])
            cells, length = [], 1
        if any(cell.strip() for cell in cells):
            yield _Row((skipped + at + 1, skipped + at + length), cells)
        at += length


def _plain_rows(text: str, separator: str, skipped: int) -> Iterator[_Row]:
    """Split unquoted rows. A line with no separator continues the previous row's last cell."""
    rows, follows_a_row = list[_Row](), False
    for number, line in enumerate(text.split("\n"), skipped + 1):
        if follows_a_row and line.strip() and separator not in line:
            (first, _), cells = rows[-1]
            rows[-1] = _Row((first, number), [*cells[:-1], f"{cells[-1]}\n{line}"])
        elif line.strip():
            rows.append(_Row((number, number), line.split(separator)))
        follows_a_row = bool(line.strip()) and len(rows[-1].cells) > 1
    return iter(rows)


def _roles_in(cells: list[str]) -> dict[int, str]:
    """Map columns to their roles if this is a header row. Otherwise return an empty map."""
    if [cell.strip().lower() for cell in cells] == ["q", "a"]:
        return {0: "front", 1: "back"}
    roles = {
        column: role
        for column, cell in enumerate(cells)
        for role, names in _COLUMN_NAMES.items()
        if re.fullmatch(names, cell.strip(), re.IGNORECASE)
    }
    return roles if {"front", "back"} <= set(roles.values()) else {}
