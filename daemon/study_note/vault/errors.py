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


class Absent(VaultError):
    """The vault was there once. Another in its place would be hidden when it comes back."""

    def __init__(self, root: object) -> None:
        super().__init__(
            f"The notes folder {root} is missing or empty, so turns wait. Mount its drive, or set "
            f"notes_dir to where it is now. To start afresh there, create {root}/.study-note",
            f"笔记目录 {root} 不见了或是空的，各轮会等待。请挂载其磁盘，或把 notes_dir 设为它现在的"
            f"位置。如需在原处重新开始，请创建目录 {root}/.study-note",
        )


class Evicted(VaultError):
    def __init__(self, path: object) -> None:
        super().__init__(
            f"{path} is in iCloud, and not on this computer. Download it in the Finder.",
            f"{path} 在 iCloud 中，尚未下载到本机。请在访达中下载。",
        )
