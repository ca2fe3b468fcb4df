"""The marked region of the vault's `README.md`. Its bytes depend on the notes and nothing else."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from urllib.parse import quote

from study_note.language import Text
from study_note.vault import contain, markers
from study_note.vault.errors import Damaged
from study_note.vault.folder import Writer
from study_note.vault.note import line_number, marker_lines, newline_of

PATH = "README.md"
MAX_BYTES = 256 << 20
_PLAIN = re.compile(r"[^<\[\]\\`\0-\x1f\x7f-\x9f]*")
_UNPAIRED = Text(
    f"the index needs one {markers.INDEX_START} line, then one {markers.INDEX_END} line, "
    "and no merge conflict. Repair or delete the markers, then run reindex.",
    f"索引需要一行 {markers.INDEX_START} 和其后的一行 {markers.INDEX_END}，且不能有合并冲突。"
    "请修复或删除这些标记，然后运行 reindex。",
)


def row(path: str, title: str, summary: str) -> str:
    if not _PLAIN.fullmatch(title):
        title = _link_text(contain.line(title))
    if not _PLAIN.fullmatch(summary):
        summary = contain.line(summary)
    target = re.sub(r"[^\w./-]", lambda m: quote(m[0], safe=""), path)
    text = f"- [{title}]({target})" + (f" — {summary}" if summary else "")
    if "`" in title and not contain.is_inert(text):  # a stray backtick paired with the summary's
        return row(path, title.replace("`", "'"), summary)
    return text


def write(writer: Writer, rows: Iterable[tuple[str, str]]) -> None:
    """Bring the region up to date from `(topic, row)` pairs, which are in order."""
    groups = [
        f"## {topic if _PLAIN.fullmatch(topic) else contain.line(topic)}\n\n"
        + "\n".join(map(itemgetter(1), group))
        for topic, group in groupby(rows, itemgetter(0))
    ]
    region = "\n\n".join([markers.INDEX_START, *groups, markers.INDEX_END])
    old = writer.vault.read(PATH, limit=MAX_BYTES)
    new = splice(old, region, writer.vault.root / PATH)
    if new != old:
        writer.replace(PATH, new, expected=old)


def splice(readme: str | None, region: str, path: object) -> str:
    if readme is None:
        return f"# Study notes\n\n{region}\n"
    newline = newline_of(readme)
    region = region.replace("\n", newline)
    if span := _region_span(readme, path):
        return readme[: span[0]] + region + readme[span[1] :]
    gap = "" if not readme else newline if readme.endswith("\n") else newline * 2
    return readme + gap + region + newline


def _region_span(readme: str, path: object) -> tuple[int, int] | None:
    span = _usual_span(readme)
    if span:
        return span
    lines = [m for m in marker_lines(readme, skip_code=True) if ":index" in m[0] or not m["marker"]]
    found = [m["marker"] and markers.INDEX.match(readme, *m.span("marker")) for m in lines]
    ours = [match for match in found if match]
    # A conflict between the markers is over bytes that we own, and rewriting them settles it.
    if found and found[0] and found[-1] and [m["edge"] for m in ours] == ["start", "end"]:
        return ours[0].start(), ours[1].end()
    if lines:
        raise Damaged(path, line_number(lines[0]), _UNPAIRED)
    return None


def _usual_span(readme: str) -> tuple[int, int] | None:
    """Spare a large index the cost of being parsed when its markers are plainly in order."""
    start, end = readme.find(markers.INDEX_START), readme.rfind(markers.INDEX_END)
    if not 0 <= start < end or readme.count(markers.PREFIX + "index") != 2:
        return None
    outside = readme[:start] + readme[end:]
    on_own_lines = readme[start - 1 : start] in ("", "\n") and readme[end - 1] == "\n"
    if not on_own_lines or re.search("```|~~~|<{7}|>{7}", outside):
        return None
    return start, end + len(markers.INDEX_END)


def _link_text(title: str) -> str:
    pieces = r"(`+).+?\1|\\.|([\[\]`]|\\$)"  # code spans and escapes stay as they are
    return re.sub(pieces, lambda m: "\\" + m[0] if m[2] else m[0], title)
