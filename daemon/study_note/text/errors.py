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


# Failures with an outside cause, as opposed to bugs.
FORESEEN = (StudyNoteError, OSError, MemoryError)


def explain(error: Exception) -> Message:
    """Describe any failure, without quoting the data of an unknown exception."""
    if isinstance(error, StudyNoteError):
        return error.message
    if isinstance(error, OSError):
        import errno

        cause = cause_of(error)
        if error.filename:
            cause = Message("labelled", label=error.filename, text=cause)
        if error.errno == errno.EBUSY:
            return Message("file.held", cause=cause)
        return Message("file.failed", cause=cause)
    if isinstance(error, MemoryError):
        return Message("out_of_memory")
    return Message("bug", kind=type(error).__name__)


def cause_of(error: OSError) -> Message:
    """Return the reason for an `OSError` as a message, translated if it is a common one."""
    import errno

    usual = {
        errno.ENOENT: Message("os.not_found"),
        errno.EACCES: Message("os.denied"),
        errno.EPERM: Message("os.not_permitted"),
        errno.ENOSPC: Message("os.disk_full"),
        errno.EROFS: Message("os.read_only"),
        errno.EISDIR: Message("os.is_a_folder"),
        errno.ENOTDIR: Message("os.not_a_folder"),
        errno.EBUSY: Message("os.busy"),
        errno.EADDRINUSE: Message("os.address_in_use"),
    }
    reason = (error.strerror or str(error)).rstrip(".。")
    return usual.get(error.errno or 0) or Message("verbatim", en=reason, zh=reason)
