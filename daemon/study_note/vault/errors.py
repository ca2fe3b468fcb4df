"""Why a file in the vault cannot be read or written just now."""

from __future__ import annotations

from study_note.errors import StudyNoteError
from study_note.language import Text


class VaultError(StudyNoteError):
    pass


class Damaged(VaultError):
    """A file needs a person's repair. Until then we write nothing to it."""

    def __init__(self, path: object, line: int, problem: Text) -> None:
        super().__init__(f"{path}, line {line}: {problem.en}", f"{path} 第 {line} 行：{problem.zh}")


class Changed(VaultError):
    """Someone saved the file between our reading and our writing it."""

    def __init__(self, path: object) -> None:
        super().__init__(
            f"{path} changed while it was being written, and was left alone. Try again.",
            f"{path} 在写入期间被修改，未作改动。请重试。",
        )
