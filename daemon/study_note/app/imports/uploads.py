"""The files that a person gives the web app to import. They are deleted when it stops."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from study_note.config.places import Places
from study_note.hosts.reading.export_files import MAX_UNPACKED_BYTES
from study_note.system import locks, native
from study_note.system.files import make_private_folder
from study_note.text.errors import StudyNoteError, UsageError

MAX_BYTES = 4 * MAX_UNPACKED_BYTES  # an export may hold media, which is never unpacked
_LOCK = "in-use.lock"


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path_for(self, batch: str, name: str) -> tuple[Path, Path]:
        """Return the folder of the files that were chosen together, and one file's place in it."""
        parts = [part for part in re.split(r"[/\\:\0]", name) if part.strip(". ")]
        if not parts or not all(map(native.is_plain_name, parts)):
            raise UsageError("upload.bad_name")
        if not re.fullmatch(r"[\w-]{1,64}", batch):
            raise UsageError("upload.bad_name")
        return self._folder / batch, self._folder.joinpath(batch, *parts)

    @contextmanager
    def receiving(self, path: Path, size: int, saved_at: float) -> Iterator[IO[bytes]]:
        """Yield the file to write. It is given the original's time, which dates a saved chat."""
        if size > MAX_BYTES:
            raise StudyNoteError("file.too_large", file=path.name, mib=MAX_BYTES >> 20)
        make_private_folder(path.parent)
        try:
            with path.open("wb") as file:
                yield file
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        if saved_at:
            os.utime(path, (saved_at, saved_at))


@contextmanager
def open_uploads(places: Places) -> Iterator[Uploads]:
    """Make a folder for this process, and delete any that a killed one has left."""
    make_private_folder(places.uploads)
    for folder in places.uploads.iterdir():
        with suppress(locks.Locked, OSError):
            with locks.holding(folder / _LOCK, 0):
                pass
            shutil.rmtree(folder)
    with (
        tempfile.TemporaryDirectory(dir=places.uploads, ignore_cleanup_errors=True) as name,
        locks.holding(Path(name, _LOCK), 0),
    ):
        yield Uploads(Path(name))
