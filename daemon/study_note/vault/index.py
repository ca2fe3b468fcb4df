"""The marked region of the vault's `README.md`. Its bytes depend on the notes and nothing else."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from study_note.text.messages import Message
from study_note.vault import contain, markers
from study_note.vault.errors import Damaged
from study_note.vault.folder import Writer, decoded
from study_note.vault.note import line_number, marker_lines, newline_of, without_bare_cr

PATH = "README.md"
MAX_BYTES = 256 << 20
_MAY_BE_LIVE = re.compile(r"[<\[\]\\`@\0-\x1f\x7f-\x9f]|://|www\.|%%")
_UNPAIRED = Message(
    "damage.index_markers", index_start=markers.INDEX_START, index_end=markers.INDEX_END
)


def row(path: str, title: str, summary: str) -> str:
    if _MAY_BE_LIVE.search(title):
        title = _link_text(contain.line(contain.unlinked(title)))
    if _MAY_BE_LIVE.search(summary):
        summary = contain.line(contain.unlinked(summary))
    target = re.sub(r"[^\w./-]", lambda m: quote(m[0], safe=""), path)
    text = f"- [{title}]({target})" + (f" — {summary}" if summary else "")
    if "`" in title and not contain.is_inert(text):  # a stray backtick paired with the summary's
        return row(path, title.replace("`", "'"), summary)
    return text


def write(writer: Writer, listing: Iterable[tuple[str, bytes]]) -> None:
    """Bring the region up to date from each topic and its rows.

    The region can run to megabytes, so it stays in UTF-8 from the catalogue to the disk.
    """
    old = writer.vault.read_bytes(PATH, limit=MAX_BYTES)
    before, after = surroundings(old, writer.vault.root / PATH)
    region = [markers.INDEX_START.encode()]
    for topic, rows in listing:
        heading = contain.line(contain.unlinked(topic)) if _MAY_BE_LIVE.search(topic) else topic
        region += [f"\n\n## {heading}\n\n".encode(), rows]
    region.append(f"\n\n{markers.INDEX_END}".encode())
    if (newline := newline_of(before + after).encode()) != b"\n":
        region = [piece.replace(b"\n", newline) for piece in region]
    new = b"".join([before.encode(), *region, after.encode()])
    if new != old:
        writer.replace_bytes(PATH, new, expected=old)


def surroundings(readme: bytes | None, path: Path) -> tuple[str, str]:
    """Return the text that goes before the region and after it. Raises `Damaged`."""
    if readme is None:
        return "# Study notes\n\n", "\n"
    if span := _usual_span(readme):
        with suppress(UnicodeDecodeError):  # reported below, with its line
            return readme[: span[0]].decode(), readme[span[1] :].decode()
    text = decoded(readme, path)
    if span := _region_span(without_bare_cr(text), path):
        return text[: span[0]], text[span[1] :]
    newline = newline_of(text)
    if text and not text.endswith(newline[-1]):
        text += newline
    return text + newline if text else "", newline


def _region_span(readme: str, path: Path) -> tuple[int, int] | None:
    lines = [m for m in marker_lines(readme, skip_code=True) if ":index" in m[0] or not m["marker"]]
    found = [m["marker"] and markers.INDEX.match(readme, *m.span("marker")) for m in lines]
    ours = [match for match in found if match]
    # A conflict between the markers is over bytes that we own, and rewriting them settles it.
    if found and found[0] and found[-1] and [m["edge"] for m in ours] == ["start", "end"]:
        return ours[0].start(), ours[1].end()
    if lines:
        raise Damaged(path, line_number(lines[0]), _UNPAIRED)
    return None


def _usual_span(readme: bytes) -> tuple[int, int] | None:
    """Spare a large index the cost of being parsed when its markers are plainly in order."""
    start, end = readme.find(markers.INDEX_START.encode()), readme.rfind(markers.INDEX_END.encode())
    if not 0 <= start < end or readme.count(f"{markers.PREFIX}index".encode()) != 2:
        return None
    on_own_lines = readme[start - 1 : start] in (b"", b"\n") and readme[end - 1 : end] == b"\n"
    if not on_own_lines or re.search(b"```|~~~|<{7}|>{7}", readme[:start] + readme[end:]):
        return None
    return start, end + len(markers.INDEX_END)


def _link_text(title: str) -> str:
    pieces = r"(`+).+?\1|\\.|([\[\]`]|\\$)"  # code spans and escapes stay as they are
    return re.sub(pieces, lambda m: "\\" + m[0] if m[2] else m[0], title)
