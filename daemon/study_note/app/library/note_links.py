"""Following a link in a note to another note, an image or a PDF, and showing what it embeds."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from study_note.catalogue.contents import page_at
from study_note.catalogue.files import Catalogue
from study_note.catalogue.links.link_index import LinkIndex
from study_note.catalogue.search.passages import PassageIndex
from study_note.domain.values import VaultPath
from study_note.render.blocks import without_comments
from study_note.render.obsidian import IMAGE_SUFFIXES
from study_note.system import native
from study_note.text.errors import FORESEEN, StudyNoteError
from study_note.text.prose import masked
from study_note.vault.disk.folder import Vault
from study_note.vault.errors import VaultError
from study_note.vault.format import escaping, links
from study_note.vault.included import wikilinks
from study_note.vault.page import Page

_MAX_ATTACHMENT_BYTES = 50 << 20
_MOST_EMBEDS = 20  # in one stretch of prose; further ones are links


class NotFound(StudyNoteError):
    pass


def page_of(catalogue: Catalogue, path: VaultPath) -> Page:
    """Read a page. Raises `NotFound` for any path that the catalogue does not list."""
    if not (page := page_at(catalogue, path) if catalogue.lists(path) else None):
        raise NotFound("web.no_note", path=path)
    return page


def follow(
    catalogue: Catalogue, origin: str, target: str, *, is_a_wikilink: bool
) -> tuple[VaultPath, str]:
    """Return the path that a link leads to, and the anchor in that page. Raises `NotFound`."""
    page, place = _page_named(catalogue, origin, target, is_a_wikilink), _place_in(target)
    anchor = place and wikilinks.anchor_of(place)
    sections = (p.id for p in page.passages if p.id and wikilinks.anchor_of(p.title) == anchor)
    return page.path, next(sections, anchor)


def is_an_attachment(name: str) -> bool:
    return name.partition("#")[0].lower().endswith((*IMAGE_SUFFIXES, ".pdf"))


def attachment(catalogue: Catalogue, origin: str, name: str) -> bytes:
    """Read an image or a PDF. Like Obsidian, look beside the note, at the root, then anywhere."""
    if is_an_attachment(name) and "#" not in name and "\0" not in name + origin:
        for path in _places_for(catalogue, origin, name):
            with suppress(VaultError, OSError):
                if _is_a_visible_file(catalogue.vault, path):
                    return catalogue.vault.read_bytes(path, limit=_MAX_ATTACHMENT_BYTES) or b""
    raise NotFound("web.no_note", path=name)


def with_embeds(catalogue: Catalogue, origin: VaultPath, prose: str) -> str:
    """Put the text that a line of `![[note]]` names in its place. An embed in that stays a link."""
    alone = (
        link
        for link in wikilinks.found_in(prose)
        if link["embeds"] and not is_an_attachment(link["target"]) and _fills_its_line(link)
    )
    for link in reversed(list(alone)[:_MOST_EMBEDS]):
        with suppress(*FORESEEN):
            page = _page_named(catalogue, origin, link["target"], is_a_wikilink=True)
            if text := _part_of(without_comments(page.markdown), _place_in(link["target"])):
                quote = escaping.quoted(f"[!quote] [[{link['target']}]]\n\n{text}")
                prose = f"{prose[: link.start()]}\n{quote}\n{prose[link.end() :]}"
    return prose


def _fills_its_line(link: re.Match[str]) -> bool:
    before, after = link.string[: link.start()], link.string[link.end() :]
    return not before.rpartition("\n")[2] and not after.partition("\n")[0].strip()


def _page_named(catalogue: Catalogue, origin: str, target: str, is_a_wikilink: bool) -> Page:
    name = target.partition("#")[0].strip()
    if not is_a_wikilink:
        path = VaultPath(links.path_in(name, seen_from=origin))
        path = path if catalogue.lists(path) else catalogue.path_named(unquote(name))
    elif not name:
        path = VaultPath(origin)
    elif not (path := catalogue.path_named(f"{name.removesuffix('.md')}.md")):
        PassageIndex(catalogue).read_new_notes()
        path = LinkIndex(catalogue).path_with_alias(name)
    return page_of(catalogue, VaultPath(path or name))


def _place_in(target: str) -> str:
    """Return the heading or the `^block` that a link names. Of nested headings, it is the last."""
    return unquote(target.rpartition("#")[2]) if "#" in target else ""


def _part_of(markdown: str, place: str) -> str:
    """Return a whole page without its title, the text under a heading, or a block."""
    if not place:
        return markdown.partition("\n")[2].strip()
    if place.startswith("^"):
        blocks = re.split(r"\n\s*\n|\n(?=\s*[-*+] )", markdown)
        named = (at for at, block in enumerate(blocks) if block.rstrip().endswith(place))
        if (at := next(named, None)) is None:
            return ""
        return blocks[at].rstrip().removesuffix(place).strip() or blocks[at - 1]
    headings, wanted = (
        list(re.finditer(r"(?m)^(#+) .*", masked(markdown))),
        wikilinks.anchor_of(place),
    )
    for number, heading in enumerate(headings):
        if wikilinks.anchor_of(markdown[heading.start() : heading.end()]) == wanted:
            ends = (h.start() for h in headings[number + 1 :] if len(h[1]) <= len(heading[1]))
            return markdown[heading.end() : next(ends, None)].strip()
    return ""


def _is_a_visible_file(vault: Vault, path: str) -> bool:
    if path.startswith("/") or not (file := vault.path(path)).is_file():
        return False
    # The real path counts, since Windows also knows `.trash` by a short name that has no dot.
    real, root = Path(native.real_path(file)), native.real_path(vault.root)
    return real.is_relative_to(root) and all(p[0] != "." for p in real.relative_to(root).parts)


def _places_for(catalogue: Catalogue, origin: str, name: str) -> Iterator[str]:
    yield posixpath.normpath(posixpath.join(posixpath.dirname(origin), name))
    yield posixpath.normpath(name)
    if os.path.basename(name) == name:
        yield from (posixpath.join(folder, name) for folder in catalogue.folders())
