"""Erasing what is stored about one conversation, and keeping it out from then on."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from study_note.app.cleanup import finish_forgetting
from study_note.app.resources import deck_of, open_library
from study_note.catalogue.files import Catalogue
from study_note.catalogue.search.passages import PassageIndex
from study_note.config.places import Places
from study_note.domain.values import Conversation
from study_note.hosts.contracts.source import Log
from study_note.notes.guide_erasure import erase_from_guides
from study_note.notes.library import Library
from study_note.service import client
from study_note.state.queue import Backlog
from study_note.study.history import erasure
from study_note.text.errors import FORESEEN
from study_note.text.messages import Message
from study_note.vault.disk import audit, forget_marks, index, topics, undo_log
from study_note.vault.disk.folder import Writer


class Stored(NamedTuple):
    files: list[Path]
    queued_turns: int
    index_copies: list[Path]  # conflict copies of the index, which are only emptied


class Erased(NamedTuple):
    files: list[Path]
    left: list[Message]  # what could not be erased, or is not ours to erase


def what_is_stored(places: Places, conversation: Conversation, *, note: bool) -> Stored:
    with open_library(places, create=False) as library:
        paths = _files_of(library.catalogue, conversation, note=note)
        backlog = library.store.queue.backlogs().get(conversation, Backlog())
        root, copies = library.vault.root, index.copies(library.vault) if note else []
        turns = backlog.waiting + backlog.failed
        return Stored([root / path for path in paths], turns, [root / path for path in copies])


def forget(places: Places, log: Log, *, note: bool) -> Erased:
    """Switch a conversation off, and erase all but a digest of its name, which keeps it out.

    The digest goes into the vault first, so that a crash leaves the rest to the next command.
    """
    conversation = log.conversation
    with open_library(places) as library:
        _stop_work(library, log)
        left = _erase_cards(library, conversation) if note else []
        left += _erase_from_guides(library, conversation) if note else []
        with library.vault.writing() as writer:
            paths = _files_of(library.catalogue, conversation, note=note)
            forget_marks.add(writer, conversation, with_note=note)
            _remove(writer, paths)
            left += _empty_index_copies(writer) if note else []
        library.forgotten.take_up()
        if note:
            left += _erase_mentions(library, conversation)
            finish_forgetting(places, library.catalogue, library.clock)
        kept = [*places.state.glob(f"{places.database.name}.corrupt-*")]
        left += [Message("forget.left_in_file", path=path) for path in kept]
        return Erased([library.vault.root / path for path in paths], left + _not_ours(log, note))


def _stop_work(library: Library, log: Log) -> None:
    """Withdraw consent, as `off` does. A daemon also cancels the request that it has open."""
    with suppress(client.NoDaemon):
        client.send(client.request("off", via="terminal", **log.address()), library.places)


def _erase_cards(library: Library, conversation: Conversation) -> list[Message]:
    places = library.places
    with deck_of(library) as deck:
        in_note = deck.cards.ids_in(str(conversation))
    unchanged = erasure.erase_cards(places.study, conversation.key, also=in_note)
    return [Message("forget.left_in_file", path=path) for path in unchanged]


def _erase_from_guides(library: Library, conversation: Conversation) -> list[Message]:
    catalogue, root = library.catalogue, library.vault.root
    unchanged = erase_from_guides(catalogue, conversation.key, catalogue.paths_of(conversation))
    return [Message("forget.left_in_file", path=root / path) for path in unchanged]


def _files_of(catalogue: Catalogue, conversation: Conversation, *, note: bool) -> list[str]:
    vault = catalogue.vault
    vault.require()
    found = [*audit.files(vault, conversation), *undo_log.files(vault, conversation)]
    if note:
        catalogue.refresh(thorough=True)
        found += catalogue.paths_of(conversation)
    return found


def _remove(writer: Writer, paths: list[str]) -> None:
    """Remove files, and any folder left empty, whose name would still be sent as a topic."""
    for path in paths:
        writer.remove(path)
    for path in (path for path in paths if not path.startswith(".")):
        writer.remove_folders_of(path)


def _empty_index_copies(writer: Writer) -> list[Message]:
    left = []
    for path in index.copies(writer.vault):
        try:
            if change := index.copy_without_rows(writer.vault, path):
                writer.replace_utf8(path, change[1], expected=change[0])
        except FORESEEN:
            left.append(Message("forget.left_in_file", path=writer.vault.root / path))
    return left


def _erase_mentions(library: Library, conversation: Conversation) -> list[Message]:
    """Take the note out of the index and of other notes' links. Name what may still hold it."""
    catalogue, root = library.catalogue, library.vault.root
    catalogue.refresh(thorough=True)
    PassageIndex(catalogue).read_new_notes()  # to find every link to it
    library.indexer.mark_behind()
    problem = library.indexer.catch_up(thorough=True)
    unread = catalogue.others_named(topics.name_ending(conversation.key))
    left = [Message("forget.left_in_file", path=root / path) for path in unread]
    if catalogue.problems() and catalogue.has_seen_a_link():
        left.append(Message("forget.left_links"))
    return left + ([problem] if problem else [])


def _not_ours(log: Log, note: bool) -> list[Message]:
    own_log = Message("forget.left_log", path=log.path) if log.path.name else None
    ratings = Message("forget.left_ratings") if note else Message("forget.left_note")
    return [*filter(None, [own_log]), ratings, Message("forget.left_copies")]
