"""The paired devices, and the one-time links that pair them.

Each is one file, named by the digest of its secret. So the secret is stored nowhere, and removing
the file shuts the device out of every running web app at once.
"""

from __future__ import annotations

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel, ValidationError

from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.system import native
from study_note.system.clock import Clock
from study_note.system.files import read_bytes, remove, write_atomically
from study_note.text.errors import StudyNoteError, UsageError

if TYPE_CHECKING:
    from segno import QRCode

LINK_MINUTES = 10
_MAX_NAME_CHARS = 60
_PAIRED, _INVITED, _REPLACED = ".paired", ".invited", ".replaced"


class Device(NamedTuple):
    name: str
    paired_at: float
    last_visit: float


class Invitation(NamedTuple):
    name: str
    link: str
    expires_at: float

    @property
    def code(self) -> QRCode:
        import segno

        return segno.make_qr(self.link)


class _Record(BaseModel):
    name: str
    made_at: float


class Devices:
    def __init__(self, places: Places, clock: Clock | None = None) -> None:
        self._folder, self._clock = places.devices, clock or Clock()

    def all(self) -> list[Device]:
        return sorted(_device(file, record) for file, record in self._records(_PAIRED))

    def invite(self, name: str, settings: Settings) -> Invitation:
        """Make a link that pairs one device. An earlier link for that name stops working."""
        if not settings.web_url:
            raise StudyNoteError("phone.no_web_url", port=str(settings.proxied_port))
        name = " ".join(name.split())
        if not name or not name.isprintable() or len(name) > _MAX_NAME_CHARS:
            raise UsageError("phone.bad_name", most=_MAX_NAME_CHARS)
        self._erase(name, _INVITED)
        token, record = self._add(name, _INVITED)
        link = f"{settings.web_url}/pair?token={token}"
        return Invitation(name, link, record.made_at + LINK_MINUTES * 60)

    def pair(self, token: str) -> str | None:
        """Use up a link, and return the new device's secret. It replaces one of the same name."""
        file = self._file(token, _INVITED)
        try:
            record = _read(file)
            file.unlink()  # of two who come with one link, only one gets past this
        except FileNotFoundError:
            return None
        if not record or not 0 <= self._clock.now() - record.made_at <= LINK_MINUTES * 60:
            return None
        for older in self._files_of(record.name, _PAIRED):
            older.replace(older.with_suffix(_REPLACED))
        return self._add(record.name, _PAIRED)[0]

    def visit(self, secret: str) -> Device | None:
        """Return the device that has this secret, and note the time of its visit."""
        file, now = self._file(secret, _PAIRED), self._clock.now()
        with suppress(FileNotFoundError):
            os.utime(file, (now, now))
            if record := _read(file):
                return Device(record.name, record.made_at, now)
        return None

    def was_replaced(self, secret: str) -> bool:
        """Whether a newer pairing took this one's name. It is shut out, but keeps its ratings."""
        return self._file(secret, _REPLACED).exists()

    def remove(self, name: str) -> None:
        """Shut a device out, and call off a link for it that is still open."""
        name = " ".join(name.split())
        if not sum(self._erase(name, kind) for kind in (_PAIRED, _INVITED, _REPLACED)):
            raise UsageError("phone.unknown", name=name)

    def _add(self, name: str, kind: str) -> tuple[str, _Record]:
        secret, record = secrets.token_urlsafe(32), _Record(name=name, made_at=self._clock.now())
        write_atomically(self._file(secret, kind), record.model_dump_json().encode())
        return secret, record

    def _erase(self, name: str, kind: str) -> int:
        files = self._files_of(name, kind)
        for file in files:
            remove(file)
            native.sync_folder(self._folder)
        return len(files)

    def _files_of(self, name: str, kind: str) -> list[Path]:
        return [file for file, it in self._records(kind) if it.name.casefold() == name.casefold()]

    def _records(self, kind: str) -> list[tuple[Path, _Record]]:
        files = self._folder.glob(f"*{kind}")
        return [(file, record) for file in files if (record := _read(file))]

    def _file(self, secret: str, kind: str) -> Path:
        return self._folder / (hashlib.sha256(secret.encode()).hexdigest() + kind)


def _read(file: Path) -> _Record | None:
    """Read a record. One that is gone or damaged admits nobody."""
    try:
        return _Record.model_validate_json(read_bytes(file))
    except (FileNotFoundError, ValidationError):
        return None


def _device(file: Path, record: _Record) -> Device:
    return Device(record.name, record.made_at, file.stat().st_mtime)
