"""The vault on disk: guarded reads and writes, and the writer lock."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from study_note.system import files, locks, native
from study_note.text.decoding import as_utf8
from study_note.text.messages import Message
from study_note.vault.disk.walk import evicted_name, placeholder_of
from study_note.vault.errors import Absent, Changed, Damaged, Evicted, VaultError

PRIVATE = ".study-note"
MAX_NOTE_BYTES = 10 << 20
NOT_UTF8 = Message("damage.not_utf8")
_LEFT_BY_FILE_MANAGERS = {".DS_Store", "Thumbs.db", "desktop.ini"}
_LOCK_PATIENCE = 10.0
_TEMPORARY = f".study-note{native.TEMPORARY_SUFFIX}"  # one name is enough under the writer lock


def decoded(data: bytes, path: Path) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise Damaged(path, data.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None


class Vault:
    """The notes folder. Paths are relative to the root, with `/`. Only the root may be a link.

    `was_seen` says whether the folder is known to have held files. If so, it is never made anew.
    """

    def __init__(self, root: Path, was_seen: Callable[[], bool] = lambda: True) -> None:
        self.root, self._was_seen = root, was_seen

    def require(self) -> None:
        """Raise `Absent` if a known vault is missing or empty, as on an unmounted drive."""
        if os.path.lexists(self.root / PRIVATE):
            return
        with suppress(FileNotFoundError), os.scandir(self.root) as entries:
            if any(not entry.name.startswith(".") for entry in entries):
                return
        leads_nowhere = native.is_link(self.root) and not self.root.exists()
        if leads_nowhere or self._was_seen():
            raise Absent(self.root)

    def path(self, relative: str) -> Path:
        path = str(self.root)  # pathlib would take a tenth of the time of reading a whole vault
        for part in filter(None, relative.split("/")):
            path = os.path.join(path, part)
            if not native.is_plain_name(part):
                raise VaultError("vault.bad_name", name=part)
            if native.is_link(path):
                raise VaultError("vault.link", path=path)
        return Path(path)

    def names_in(self, folder: str) -> list[str]:
        """List a folder's entries in order, those that iCloud has evicted too."""
        try:
            names = os.listdir(self.path(folder))
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted({evicted_name(name) or name for name in names})

    def read(self, relative: str) -> str | None:
        """Return a file's text with its byte-order mark and line ends, or None if it is absent."""
        data = self.read_utf8(relative, limit=MAX_NOTE_BYTES)
        return None if data is None else decoded(data, self.root / relative)

    def read_utf8(self, relative: str, *, limit: int) -> bytes | None:
        """Return a text file's bytes in UTF-8, even if it was saved in UTF-16."""
        data = self.read_bytes(relative, limit=limit)
        return data and as_utf8(data)

    def read_bytes(self, relative: str, *, limit: int) -> bytes | None:
        path = self.path(relative)
        try:
            if native.is_placeholder(status := path.stat()):
                raise Evicted(path)
            if status.st_size > limit:
                mib = limit >> 20
                problem = Message("damage.too_large", mib=mib)
                raise Damaged(path, 1, problem)
            return files.read_bytes(path)
        except FileNotFoundError:
            if path.with_name(placeholder_of(path.name)).exists():
                raise Evicted(path) from None
            return None

    @contextmanager
    def writing(self, permit: Callable[[], object] = lambda: None) -> Iterator[Writer]:
        """Hold the writer lock. `permit` is asked before each rename, and raises to forbid it."""
        self.require()
        files.make_private_folder(self.path(PRIVATE))
        lock_file = self.path(f"{PRIVATE}/writer.lock")
        try:
            with locks.holding(lock_file, _LOCK_PATIENCE, while_waiting=permit):
                writer = Writer(self, permit)
                if not self.path(f"{PRIVATE}/.gitignore").exists():
                    writer.put(f"{PRIVATE}/.gitignore", "*\n")
                yield writer
        except locks.Locked:
            raise VaultError("vault.locked", path=lock_file) from None


class Writer:
    """The only way to change the vault. It exists while the writer lock is held."""

    def __init__(self, vault: Vault, permit: Callable[[], object]) -> None:
        self.vault = vault
        self._permit = permit

    def put(self, relative: str, text: str) -> None:
        """Write a file that is ours alone."""
        self._write(relative, text.encode(), self._permit)

    def replace(self, relative: str, text: str, *, expected: str | None) -> None:
        """Write a note, unless it is no longer as the caller saw it, or too large to read again."""
        old, new = None if expected is None else expected.encode(), text.encode()
        if len(new) > MAX_NOTE_BYTES:
            raise VaultError("note.full", path=self.vault.root / relative, mib=MAX_NOTE_BYTES >> 20)
        self.replace_utf8(relative, new, expected=old)

    def replace_utf8(self, relative: str, data: bytes, *, expected: bytes | None) -> None:
        def check_unchanged() -> None:
            path = self.vault.path(relative)
            if (as_utf8(files.read_bytes(path)) if path.exists() else None) != expected:
                raise Changed(path)
            self._permit()

        self._write(relative, data, check_unchanged)

    def move(self, source: str, target: str) -> None:
        """Move a note, and remove a folder left empty, or its name would be sent as a topic."""
        old, new = self.vault.path(source), self.vault.path(target)
        if new.exists():
            raise VaultError("vault.exists", new=new)
        files.make_private_folder(new.parent)
        native.when_free(lambda: os.rename(old, new))
        native.sync_folder(new.parent)
        native.sync_folder(old.parent)
        self.remove_folders_of(source)

    def remove(self, relative: str) -> None:
        path = self.vault.path(relative)
        for each in (path, path.with_name(placeholder_of(path.name))):
            files.remove(each)
        native.sync_folder(path.parent)

    def remove_if_empty(self, folder: str) -> None:
        """Remove a folder, unless it holds more than what a file manager leaves behind."""
        with suppress(FileNotFoundError, NotADirectoryError):
            path = self.vault.path(folder)
            if folder and set(names := os.listdir(path)) <= _LEFT_BY_FILE_MANAGERS:
                for name in names:
                    files.remove(path / name)
                native.remove_empty_folder(path)

    def remove_folders_of(self, relative: str) -> None:
        """Remove the folders above a file that is gone, as far as they are empty."""
        for folder in PurePosixPath(relative).parents[:-1]:
            self.remove_if_empty(str(folder))

    def _write(self, relative: str, data: bytes, check: Callable[[], object]) -> None:
        path = self.vault.path(relative)
        if path.exists() and not os.access(path, os.W_OK):
            raise VaultError("vault.read_only", path=path)
        files.write_atomically(path, data, temporary_name=_TEMPORARY, before_rename=check)
