"""Erasing what is stored about one conversation."""

from __future__ import annotations

from contextlib import suppress

from study_note.domain.values import Conversation
from study_note.recorder.core import Recorder
from study_note.study.deck import Deck
from study_note.system.sqlite import discard
from study_note.vault import audit, history


def files_of(recorder: Recorder, conversation: Conversation, *, note: bool) -> list[str]:
    vault = recorder.vault
    vault.require()
    found = [*audit.files(vault, conversation), *history.files(vault, conversation)]
    if note:
        recorder.indexer.refresh(thorough=True)
        found += recorder.store.catalogue.paths_of(conversation)
    return found


def forget(recorder: Recorder, conversation: Conversation, *, note: bool) -> list[str]:
    """Switch the conversation off first. Outcomes stay, as ids, so that no turn comes back."""
    store, erased = recorder.store, list[str]()
    store.queue.drop_unless_granted(conversation, [])
    store.conversations.update(conversation, notice=None)
    if note:
        with Deck(recorder.places, recorder.settings) as deck:
            deck.ledger.erase_text_of(str(conversation), deck.cards.ids_in(str(conversation)))
    if recorder.vault.root.exists():
        with recorder.vault.writing() as writer:
            for path in (erased := files_of(recorder, conversation, note=note)):
                writer.remove(path)
            with suppress(OSError):
                recorder.vault.path(f"{history.FOLDER}/{conversation.key}").rmdir()
    if note:
        recorder.notes.remember(conversation, "", topic="")
        for cache in (recorder.places.search_cache, recorder.places.card_cache):
            discard(cache)
        recorder.indexer.refresh(thorough=True)
        if erased:
            recorder.indexer.try_to_write_index()
    store.database.scrub()
    return erased
