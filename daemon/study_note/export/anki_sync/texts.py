"""Syncing each card's question and answer both ways, and sending its tags and deck."""

from __future__ import annotations

import time
from collections import defaultdict
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from study_note.catalogue.cards.note_cards import StudyCard
from study_note.domain.values import Card, digest
from study_note.export import anki_fields
from study_note.export.anki import ExportMark, content_of, marks_in
from study_note.export.anki_fields import Fields
from study_note.export.anki_notes import BASIC, CLOZE, DROPPED, PARENT, AnkiNote, Identity, note_for
from study_note.export.anki_sync.connect import Action, AnkiConnect
from study_note.export.anki_sync.edits import edited
from study_note.export.anki_sync.links import Link
from study_note.export.anki_sync.report import Choice, Conflict, Report
from study_note.study import card_edits
from study_note.study.deck import Deck
from study_note.system import file_stamps
from study_note.text.errors import explain
from study_note.text.messages import Message
from study_note.vault.errors import VaultError
from study_note.vault.page import read_page

CONFLICT = "study-note-conflict"
_AT_ONCE = (
    250  # notes; Anki checks for no edit between our reading and writing, so that is kept short
)
_SETTLED_SECONDS = 2  # Anki's times are whole seconds, so a recent one may hide a second edit


class _Note(NamedTuple):
    """A note as Anki has it."""

    names: list[str]  # of its two fields
    fields: Fields
    tags: dict[str, str]  # by their lower case, since Anki ignores case
    changed_at: int


class TextSync:
    def __init__(
        self, anki: AnkiConnect, deck: Deck, report: Report, choice: Choice | None
    ) -> None:
        self._anki, self._deck, self._report, self._choice = anki, deck, report, choice
        root = deck.catalogue.vault.root
        self._stamp_of = cache(lambda path: file_stamps.stamp(root / path))
        self._actions: list[Action] = []
        self._moves: dict[int, str] = {}  # Anki's cards, and their new decks
        self._tagging = defaultdict[tuple[str, str], list[int]](list)

    def run(
        self, links: list[Link], cards: dict[Identity, StudyCard], times: dict[int, int]
    ) -> None:
        """Compare the cards and notes of which either has changed since the last sync."""
        stale = [
            link
            for link in links
            if link.note_time != times[link.note]
            or link.file_digest != self._file_digest(cards.get(link.identity))
        ]
        stale.sort(key=lambda link: card.path if (card := cards.get(link.identity)) else "")
        for start in range(0, len(stale), _AT_ONCE):
            self._compare(stale[start : start + _AT_ONCE], cards)

    def _compare(self, links: list[Link], cards: dict[Identity, StudyCard]) -> None:
        page_at, read_at = cache(partial(read_page, self._deck.catalogue.vault)), time.time()
        found = self._anki.call("notesInfo", notes=[link.note for link in links])
        newly_linked = [cards.get(link.identity) for link in links if not link.topic]
        with self._deck.ledger.transaction():
            for each in filter(None, newly_linked):
                self._deck.remember(each)  # so that `forget` finds its link
        for link, described in zip(links, found, strict=True):
            if not (described and described["cards"]):
                continue
            link.anki_card = described["cards"][0]  # a change of note type may replace it
            note, card = _read(described, is_cloze=link.is_cloze), cards.get(link.identity)
            link.has_dropped_tag, link.note_time, is_settled = DROPPED in note.tags, 0, True
            if card:
                try:
                    ours = note_for(card, page_at(card.path))
                    is_settled = self._sync_text(link, card, ours.fields, note)
                except (VaultError, OSError) as error:
                    self._report.remarks.append(explain(error))
                    continue
                self._send_tags(link, ours, note, has_conflict=not is_settled)
            link.file_digest = self._file_digest(card)
            if is_settled and abs(read_at - note.changed_at) > _SETTLED_SECONDS:
                link.note_time = note.changed_at
        self._send_changes()

    def _sync_text(self, link: Link, card: StudyCard, ours: Fields, note: _Note) -> bool:
        """Give the edited side's text to the other. Return False if they still conflict."""
        theirs, our_text = note.fields, _text_digest(card.card)
        if not self._was_edited_in_anki(link, theirs):
            # If ours is unchanged too, another computer sent a text that our vault lacks so far.
            is_newer = our_text != link.our_text and content_of(ours) != content_of(theirs)
            if is_newer and (link.our_text or ours.sides != theirs.sides):
                self._send_text(link, card, ours, note)
            else:
                link.our_text, link.anki_text = our_text, theirs.text_digest
            return True
        new = card.card if ours.sides == theirs.sides else edited(card.card, theirs)
        if new != card.card and (reason := self._obstacle(link, card, new, ours, note)):
            conflict, choice = Conflict(card, theirs.sides, reason), self._choice
            side = choice.side if choice and choice.card in ("", card.id) else None
            if not (side == "notes" or (side and new)):
                self._report.conflicts.append(conflict)
                return False
            self._report.settled.append(conflict)
            if side == "notes":
                self._send_text(link, card, ours, note)
                return True
        self._take_text(link, card, new or card.card, note)
        return True

    def _was_edited_in_anki(self, link: Link, theirs: Fields) -> bool:
        if theirs.text_digest in (theirs.text_stamp, link.anki_text):
            return False
        mark = None if link.anki_text or theirs.text_stamp else self._exported.get(link.card)
        return not (mark and mark.content == content_of(theirs))

    def _obstacle(
        self, link: Link, card: StudyCard, new: Card | None, ours: Fields, note: _Note
    ) -> Message | None:
        """Say why an edit that was made in Anki cannot simply be taken."""
        if not new:
            return Message("anki.conflict_no_card")
        if link.our_text or note.fields.text_stamp:
            is_unchanged = link.our_text == _text_digest(card.card)
            is_unchanged |= note.fields.text_stamp == ours.text_stamp
        else:  # an earlier release exported it
            mark = self._exported.get(card.id)
            is_as_exported = mark and mark.content == content_of(ours)
            is_unchanged = bool(mark and is_as_exported and note.changed_at >= mark.changed_at)
        return None if is_unchanged else Message("anki.conflict_both")

    def _send_text(self, link: Link, card: StudyCard, ours: Fields, note: _Note) -> None:
        self._write(link, note, fields := note.fields.updated_to(ours))
        link.our_text, link.anki_text = _text_digest(card.card), fields.text_stamp
        self._report.sent["edits"] += 1

    def _take_text(self, link: Link, card: StudyCard, new: Card, note: _Note) -> None:
        if new != card.card:
            self._deck.remember(card)
            card_edits.rewrite(self._deck.cards, card, new)
            self._report.received["edits"] += 1
            page = read_page(self._deck.catalogue.vault, card.path)
            written = (each.card for each in (self._deck.cards.in_page(page) if page else ()))
            new = next((each for each in written if each.id == card.id), new)  # with its escapes
        link.our_text, link.anki_text = _text_digest(new), note.fields.text_digest
        if note.fields.text_stamp:  # so that no other computer takes the edit too
            self._write(link, note, note.fields._replace(text_stamp=link.anki_text))

    def _write(self, link: Link, note: _Note, fields: Fields) -> None:
        values = dict(zip(note.names, fields.values, strict=False))
        self._actions.append(("updateNoteFields", {"note": {"id": link.note, "fields": values}}))

    def _send_tags(self, link: Link, ours: AnkiNote, note: _Note, *, has_conflict: bool) -> None:
        """Send what changed here. A tag that the person added or removed in Anki stays so."""
        tags = {tag.lower(): tag for tag in ours.tags}
        added, removed = tags.keys() - link.tags - note.tags.keys(), link.tags - tags.keys()
        if link.topic != ours.topic and (link.topic or ours.tags[0].lower() in added):
            self._moves[link.anki_card] = PARENT + ours.topic
            removed |= {tag for tag in note.tags if tag.startswith(PARENT)} - tags.keys()
        if has_conflict != (CONFLICT in note.tags):
            (added if has_conflict else removed).add(CONFLICT)
        for tag in removed & note.tags.keys():
            self._tagging["removeTags", tag].append(link.note)
        for tag in added:
            self._tagging["addTags", tags.get(tag, tag)].append(link.note)
        link.topic, link.tags = ours.topic, sorted(tags)

    def _send_changes(self) -> None:
        moving = defaultdict[str, list[int]](list)
        decks = self._anki.call("getDecks", cards=list(self._moves)) if self._moves else {}
        for deck, anki_cards in decks.items():
            for anki_card in anki_cards:  # one that the person has filed elsewhere stays there
                if deck.startswith(PARENT) and deck.lower() != self._moves[anki_card].lower():
                    moving[self._moves[anki_card]].append(anki_card)
                    self._report.sent["moves"] += 1
        self._actions += [("changeDeck", {"cards": v, "deck": k}) for k, v in moving.items()]
        # Removals go first, since removing a tag takes those below it too.
        for (action, tag), notes in sorted(self._tagging.items(), reverse=True):
            self._actions.append((action, {"notes": notes, "tags": tag}))
        self._anki.call_each(self._actions)
        for pending in (self._actions, self._moves, self._tagging):
            pending.clear()

    @cached_property
    def _exported(self) -> dict[str, ExportMark]:
        return marks_in(self._deck.ledger)

    def _file_digest(self, card: StudyCard | None) -> str:
        if not card:
            return ""
        place = card.path, self._stamp_of(card.path)
        return digest(repr((place, card.topic, card.card.front, card.card.back)), 12)


def _text_digest(card: Card) -> str:
    return digest(repr((card.front, card.back)), 12)


def _read(described: dict[str, Any], *, is_cloze: bool) -> _Note:
    fields, names = described["fields"], list((CLOZE if is_cloze else BASIC).fields)
    if not fields.keys() >= set(names):  # the person has renamed them
        names = sorted(fields, key=lambda name: fields[name]["order"])[:2]
    values = [*(fields[name]["value"] for name in names), ""][:2]
    tags = {tag.lower(): tag for tag in described["tags"]}
    return _Note(names, anki_fields.read(values, is_cloze=is_cloze), tags, described["mod"])
