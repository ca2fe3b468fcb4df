"""Why a file in the vault cannot be read or written just now."""

from __future__ import annotations

from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message


class VaultError(StudyNoteError):
    pass


class Damaged(VaultError):
    """A file needs a person's repair. Until then we write nothing to it."""

    def __init__(self, path: object, line: int, problem: Message) -> None:
        super().__init__("note.damaged", path=path, line=line, problem=problem)


class Changed(VaultError):
    """Someone saved the file between our reading and our writing it."""

    def __init__(self, path: object) -> None:
        super().__init__("note.changed", path=path)


class Absent(VaultError):
    """The vault is missing. We make no new one, which its drive would hide when mounted again."""

    def __init__(self, root: object) -> None:
        super().__init__("vault.absent", root=root)


class Evicted(VaultError):
    def __init__(self, path: object) -> None:
        super().__init__("note.evicted", path=path)
