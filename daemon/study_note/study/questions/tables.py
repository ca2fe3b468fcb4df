"""Cards as rows: Anki's and Quizlet's text exports, and CSV and TSV files."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from study_note.language import Text
from study_note.study.questions import result
from study_note.study.questions.result import QuestionSet, Unused
from study_note.vault.markdown import code_span, fence

SUFFIXES = (".csv", ".tsv")

_ANKI_SETTING = re.compile(
    r"#(separator|html|tags|columns|notetype|deck|(?:notetype|deck|tags|guid) column):(.*)\n?"
)
_SEPARATORS = {"tab": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|", "colon": ":"}
_COLUMN_NAMES = {
    "front": ("front", "question", "term", "q", "问题", "正面"),
    "back": ("back", "answer", "definition", "a", "答案", "背面"),
    "hint": ("hint", "提示"),
    "bookkeeping": ("tags", "tag", "deck", "id", "guid", "notetype", "标签"),
}
_TITLE_ROWS = 6  # how far down a spreadsheet's header row may be
_UNCLOSED_QUOTE = Text("a quotation mark is not closed", "引号没有闭合")


class _Row(NamedTuple):
    lines: tuple[int, int]
    cells: list[str]


def has_anki_header(text: str) -> bool:
    return bool(_ANKI_SETTING.match(text))


def has_tabbed_rows(text: str) -> bool:
    lines = [line for line in text.split("\n") if line.strip()]
    return 2 * sum("\t" in line.strip() for line in lines) >= len(lines) > 0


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
        cells = map(_from_html, row.cells) if settings.get("html") == "true" else row.cells
        _add(found, _Row(row.lines, list(cells)), roles, glue)
    return found


def _add(found: QuestionSet, row: _Row, roles: dict[int, str], glue: str) -> None:
    def cells_of(role: str) -> list[str]:
        return [cell for column, cell in enumerate(row.cells) if roles.get(column, "") == role]

    front, *others = [*cells_of("front"), *cells_of("back"), *cells_of(""), ""]
    front, back = front.strip(), glue.join(cell for cell in others if cell.strip()).strip()
    if not row.cells:
        found.unused.append(Unused(*row.lines, _UNCLOSED_QUOTE))
    elif re.search(r"\{\{c\d+::", front):
        found.unused.append(Unused(*row.lines, result.CLOZE))
    elif not front or not back:
        found.unused.append(Unused(*row.lines, result.ONE_SIDED))
    else:
        found.add(row.lines, front, back, [" ".join(hint.split()) for hint in cells_of("hint")])


def _separator_of(text: str, suffix: str) -> str:
    """Excel writes semicolons wherever the comma is the decimal sign."""
    if suffix != ".csv" or has_tabbed_rows(text):
        return "\t"
    lines = re.sub(r'"[^"]*"', "", text).split("\n")
    with_comma, with_semicolon = (sum(sign in line for line in lines) for sign in ",;")
    return ";" if with_semicolon > with_comma else ","


def _needs_quotes(text: str) -> bool:
    cells = re.findall(r'(?:^|(?<=[\t\n]))"((?:[^"]|"")*+)"(?=[\t\n]|$)', text)
    return any(re.search('[",\t\n]', cell) for cell in cells)


def _quoted_rows(text: str, separator: str, skipped: int) -> Iterator[_Row]:
    """A row whose quotes do not pair has no cells, and reading goes on with the next line."""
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
    """A line with no separator goes on with the definition before it."""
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
    """Return nothing unless the row names the columns."""
    roles = {
        column: role
        for column, cell in enumerate(cells)
        for role, names in _COLUMN_NAMES.items()
        if cell.strip().lower() in names
    }
    return roles if {"front", "back"} <= set(roles.values()) else {}


def _from_html(field: str) -> str:
    converter = _ToMarkdown()
    converter.feed(field)
    converter.close()
    return re.sub(r"\n{3,}", "\n\n", "".join(converter.pieces).replace("\xa0", " ")).strip()


class _ToMarkdown(HTMLParser):
    """Keeps an Anki field's text, line breaks, emphasis, code and the names of its images."""

    _MARKS = (("b", "**"), ("strong", "**"), ("i", "*"), ("em", "*"))

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._code: tuple[str, int] | None = None  # its tag, and its first piece

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("pre", "code") and not self._code:
            self._code = tag, len(self.pieces)
        elif tag == "br" or (tag in ("div", "p", "tr", "li") and self._is_mid_line()):
            self.pieces.append("\n")
        if not self._code:
            marks = {"li": "- ", "sup": "^", "sub": "_", "img": f"[{dict(attrs).get('src')}]"}
            self.pieces.append(dict(self._MARKS, **marks).get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if self._code and tag == self._code[0]:
            code = "".join(self.pieces[self._code[1] :]).strip("\n")
            is_block = tag == "pre" or "\n" in code
            self.pieces[self._code[1] :] = [f"\n{fence(code)}\n" if is_block else code_span(code)]
            self._code = None
        elif tag in ("div", "p", "ul", "ol") and self._is_mid_line():
            self.pieces.append("\n")
        elif not self._code:
            self.pieces.append(dict(self._MARKS, td=" ", th=" ").get(tag, ""))

    def handle_data(self, data: str) -> None:
        self.pieces.append(data)

    def _is_mid_line(self) -> bool:
        return not next((piece for piece in reversed(self.pieces) if piece), "\n").endswith("\n")
