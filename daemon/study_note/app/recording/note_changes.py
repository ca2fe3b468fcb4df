"""Changing a conversation's note, and rebuilding the index.

A change stands even if the index cannot be written, so that failure is returned and not raised.
"""

from __future__ import annotations

from study_note.domain.values import Conversation
from study_note.notes.library import Library
from study_note.recorder.recorder import Recorder
from study_note.system.threads import in_thread
from study_note.text.errors import UsageError
from study_note.text.messages import Message


def pin_topic(
    library: Library, conversation: Conversation, typed: str
) -> tuple[str, Message | None]:
    """Move the note into a topic's folder, and return the topic as that folder is named."""
    if not typed.strip():
        raise UsageError("topic.not_named")
    topic = library.notes.pin(conversation, typed)
    return topic, library.indexer.catch_up()


def undo(library: Library, conversation: Conversation) -> Message | None:
    """Take back the latest automatic change, and the links to a section that is gone with it."""
    library.notes.undo(conversation)
    return library.indexer.catch_up(thorough=True)


async def reindex(recorder: Recorder, *, wait: bool) -> int | None:
    """Rebuild the index. Return the number of notes, or None if it goes on in the background."""
    work = in_thread(recorder.library.indexer.write, thorough=True)
    notes = await recorder.start(work, wait=wait)
    if notes is not None:
        await recorder.workers.unstall()
    return notes
