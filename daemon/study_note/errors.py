"""Errors that a person can act on. Each message names the cause and the fix."""

from __future__ import annotations

from study_note.language import Text


class StudyNoteError(Exception):
    """Something failed for a reason that the message explains."""

    def __init__(self, en: str, zh: str | None = None) -> None:
        super().__init__(en)
        self.text = Text(en, zh)

    @classmethod
    def saying(cls, text: Text) -> StudyNoteError:
        return cls(text.en, text.zh)


class UsageError(StudyNoteError):
    """The command was typed wrongly."""


def is_foreseen(error: Exception) -> bool:
    """Whether the world failed us, as opposed to a bug."""
    return isinstance(error, StudyNoteError | OSError)


def explain(error: Exception) -> Text:
    """Word any failure for a person, without quoting an unknown exception's data."""
    if isinstance(error, StudyNoteError):
        return error.text
    if isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return Text(
            f"{cause}. Check the path, its permissions and the free disk space.",
            f"{cause}。请检查路径、权限和磁盘剩余空间。",
        )
    kind = type(error).__name__
    return Text(
        f"Unexpected {kind}. This is a bug in study-note; the daemon's log shows where.",
        f"意外错误 {kind}。这是 study-note 的缺陷，位置见守护进程日志。",
    )
