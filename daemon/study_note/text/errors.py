"""Errors that a person can act on. Each has a message that names the cause and the fix."""

from __future__ import annotations

from study_note.text.messages import Message


class StudyNoteError(Exception):
    """Something failed. `code` says what for a program, and `str()` says it in English."""

    def __init__(self, problem: str | Message, /, **parameters: object) -> None:
        super().__init__(problem)
        self.message = Message(problem, **parameters) if isinstance(problem, str) else problem

    @property
    def code(self) -> str:
        return self.message.code

    def __str__(self) -> str:
        return str(self.message)


class UsageError(StudyNoteError):
    """The command was typed wrongly."""


# The world failed us, as opposed to a bug.
FORESEEN = (StudyNoteError, OSError)


def explain(error: Exception) -> Message:
    """Describe any failure, without quoting the data of an unknown exception."""
    if isinstance(error, StudyNoteError):
        return error.message
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return Message("file.failed", cause=cause)
    return Message("bug", kind=type(error).__name__)
