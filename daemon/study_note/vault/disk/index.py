"""The marked region of the vault's `README.md`. Its bytes depend on the notes and nothing else."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from study_note.text import language
from study_note.text.file_names import spelled_among
from study_note.text.label import Label
from study_note.text.line_ends import newline_of, without_bare_cr
from study_note.text.messages import Message
from study_note.vault.disk.folder import Vault, Writer, decoded
from study_note.vault.disk.walk import INDEX, is_markdown
from study_note.vault.errors import Damaged
from study_note.vault.format import escaping, links, markers
from study_note.vault.format.note import line_number, marker_lines

MAX_BYTES = 256 << 20
_MAY_BE_LIVE = re.compile(r"[<\[\]\\`@\0-\x1f\x7f-\x9f]|://|www\.|%%")
_LINK_OF_A_ROW = re.compile(r"^- (\[.*?\]\([\w./%-]+\))(?= — |$)")
_CONCEPTS = Label("Shared concepts", "共同的概念")
_UNPAIRED = Message(
    "damage.index_markers", index_start=markers.INDEX_START, index_end=markers.INDEX_END
)


class Concept(NamedTuple):
    """A tag that several notes have."""

    tag: str
    notes: int
    rows: tuple[str, ...]  # of the first few of them


def row(path: str, title: str, summary: str) -> str:
    if _MAY_BE_LIVE.search(summary):
        summary = escaping.line(escaping.unlinked(summary))
    words = links.text_for(title) if _MAY_BE_LIVE.search(title) else title
    text = f"- [{words}]({links.escaped(path)})" + (f" — {summary}" if summary else "")
    if "`" in title and not escaping.is_inert(text):  # a stray backtick paired with the summary's
        return row(path, title.replace("`", "'"), summary)
    return text


def path_in(vault: Vault) -> str:
    """Return the index's name. A `readme.md` of the person's own is the same file on Windows."""
    return spelled_among(INDEX, vault.names_in(""))


def write(
    writer: Writer, listing: Iterable[tuple[str, bytes]], concepts: Iterable[Concept]
) -> None:
    """Bring the region up to date from each topic and its rows.

    The region can run to megabytes, so it stays in UTF-8 from the catalogue to the disk.
    """
    old = writer.vault.read_utf8(path := path_in(writer.vault), limit=MAX_BYTES)
    before, after = surroundings(old, writer.vault.root / path)
    region = [markers.INDEX_START.encode()]
    for topic, rows in listing:
        heading = escaping.line(escaping.unlinked(topic)) if _MAY_BE_LIVE.search(topic) else topic
        region += [f"\n\n## {heading}\n\n".encode(), rows]
    region.append(f"{_concept_list(concepts)}\n\n{markers.INDEX_END}".encode())
    if (newline := newline_of(before + after).encode()) != b"\n":
        region = [piece.replace(b"\n", newline) for piece in region]
    new = b"".join([before.encode(), *region, after.encode()])
    if new != old:
        writer.replace_utf8(path, new, expected=old)


def copies(vault: Vault) -> list[str]:
    """List the conflict copies of the index, which sync tools name after it."""
    names, stem = vault.names_in(""), INDEX.lower().removesuffix(".md")
    alike = [name for name in names if is_markdown(name) and name.lower().startswith(stem)]
    return [name for name in alike if name != spelled_among(INDEX, alike)]


def copy_without_rows(vault: Vault, path: str) -> tuple[bytes, bytes] | None:
    """Return a copy's bytes as they are, and with an empty region. None if it lists nothing."""
    old = vault.read_utf8(path, limit=MAX_BYTES)
    if not old or markers.INDEX_START.encode() not in old:
        return None
    before, after = surroundings(old, vault.root / path)
    region = newline_of(before + after).join([markers.INDEX_START, markers.INDEX_END])
    return (old, new) if (new := f"{before}{region}{after}".encode()) != old else None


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
    # A merge conflict between our markers is allowed, since rewriting the region resolves it.
    if found and found[0] and found[-1] and [m["edge"] for m in ours] == ["start", "end"]:
        return ours[0].start(), ours[1].end()
    if lines:
        raise Damaged(path, line_number(lines[0]), _UNPAIRED)
    return None


def _usual_span(readme: bytes) -> tuple[int, int] | None:
    """Find the region without parsing, if its markers are plainly in order. Otherwise None."""
    start, end = readme.find(markers.INDEX_START.encode()), readme.rfind(markers.INDEX_END.encode())
    if not 0 <= start < end or readme.count(f"{markers.PREFIX}index".encode()) != 2:
        return None
    on_own_lines = readme[start - 1 : start] in (b"", b"\n") and readme[end - 1 : end] == b"\n"
    if not on_own_lines or re.search(b"```|~~~|<{7}|>{7}", readme[:start] + readme[end:]):
        return None
    return start, end + len(markers.INDEX_END)


def _concept_list(concepts: Iterable[Concept]) -> str:
    """Write the list of shared tags. Tags of the same notes, such as translations, share a row."""
    together: dict[tuple[int, tuple[str, ...]], list[str]] = {}
    for tag, notes, first_rows in concepts:
        first_links = tuple(link for row in first_rows for link in _LINK_OF_A_ROW.findall(row))
        if re.fullmatch(r"[\w/-]+", tag):  # a person may have typed anything there
            together.setdefault((notes, first_links), []).append(f"#{tag}")
    rows = [
        f"- {' '.join(tags)} ({notes}): {' · '.join(shown)}{' · …' if notes > len(shown) else ''}"
        for (notes, shown), tags in together.items()
    ]
    text = "\n".join(rows)
    titles = re.findall(r"\[(.*?)\]\(", text)
    in_chinese = sum(language.detect(title) == "zh" for title in titles)
    heading = _CONCEPTS.words("zh" if 3 * in_chinese > 2 * len(titles) else "en")
    return text and f"\n\n## {heading}\n\n{text}"
