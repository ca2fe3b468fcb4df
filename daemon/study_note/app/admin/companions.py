"""A host's tools for other agents, and which sets of tools the person has asked for."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from study_note.app.resources import load_settings
from study_note.config.installation import MANAGE
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.export.own_files import OwnFiles
from study_note.hosts import host_named
from study_note.hosts.contracts.companion import Call, Companion
from study_note.hosts.contracts.installer import tool_sets
from study_note.study.history.ledger import Ledger
from study_note.system.clock import Clock
from study_note.system.edits import Edit, SetupError, read
from study_note.text.errors import StudyNoteError, UsageError
from study_note.vault.disk.folder import Vault

__all__ = ["Call"]

Chosen = dict[str, dict[str, str]]  # the variables of each set of tools
_MEMO = "companions/{}"  # in the settings folder, by host


def of(
    places: Places, name: str, call: Call, variables: Mapping[str, str] | None = None
) -> Companion:
    settings, environment = load_settings(places), {**os.environ, **(variables or {})}
    return class_of(name)(settings.homes.get(name), environment, call, _Pages(places, settings))


def class_of(name: str) -> type[Companion]:
    return host_named(name).load("companion")


def tool_set_names() -> list[str]:
    """Name the sets of tools that `study-note mcp` can serve."""
    return list(tool_sets())


def chosen_for(places: Places, host: str, wishes: Mapping[str, bool] | None = None) -> Chosen:
    """Return a host's chosen sets of tools: those remembered, updated by `wishes`.

    A set that is asked for again takes its variables from this terminal.
    """
    path = places.config / _MEMO.format(host)
    try:
        chosen = dict(json.loads(read(path) or "{}"))
    except (ValueError, TypeError):
        raise SetupError("setup.bad_json", path=path) from None
    for name in tool_sets()[1:]:
        wish = (wishes or {}).get(name)
        if wish is False:
            chosen.pop(name, None)
        elif wish:
            chosen[name] = {} if name == MANAGE else class_of(name).variables(os.environ)
    return chosen


def remember(places: Places, host: str, chosen: Chosen) -> Edit:
    text = json.dumps(chosen, indent=2, sort_keys=True) + "\n" if chosen else None
    return Edit.of_own_file(places.config, _MEMO.format(host), text)


class _Pages:
    """Writes study pages: HTML as in the export, with the Markdown beside it."""

    def __init__(self, places: Places, settings: Settings) -> None:
        self._places, self._settings = places, settings

    def require_free(self, path: Path) -> None:
        if not path.is_absolute() or path.suffix != ".html":
            raise UsageError("page.bad_path")
        with self._files_beside(path) as files:
            if taken := files.obstacle([path.name, path.with_suffix(".md").name]):
                raise StudyNoteError("page.not_ours", path=taken)

    def write(self, path: Path, title: str, markdown: str) -> list[Path]:
        from study_note.export.site import page_from

        source = path.with_suffix(".md")
        text = f"# {title}\n\n{markdown}\n".encode(errors="replace")
        with self._files_beside(path) as files:
            files.save({path.name: page_from(title, markdown), source.name: text})
        return [path, source]

    @contextmanager
    def _files_beside(self, path: Path) -> Iterator[OwnFiles]:
        vault = Vault(self._settings.notes_dir)
        with closing(Ledger(self._places.study, vault, Clock())) as ledger:
            ledger.catch_up()
            yield OwnFiles(ledger, path.parent)
