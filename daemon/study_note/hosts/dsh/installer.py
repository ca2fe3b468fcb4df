"""Installing the bridge: a file in dsh's home, and a marked row in the patch for all profiles."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from textwrap import indent

import yaml

from study_note.config.installation import Installation
from study_note.hosts.installer import Installer
from study_note.system.edits import Edit, SetupError, read
from study_note.text.messages import Message

PLUGIN = "dsh-study-note"
_PATCH = "cordis.patch.yml"
_BRIDGE = "study-note/bridge.mjs"
_BEGIN = "# study-note: begin. `study-note uninstall` removes these lines."
_WAS_EMPTY = " They stand in place of []"
_END = "# study-note: end"
_NOTES_DIR = re.compile(r"""notesDir: *(["']?)(?P<folder>[^\r\n#}]+?)\1 *[\r\n#}]""")
_BLOCK = re.compile(rf" *{re.escape(_BEGIN)}(.*?)\r?\n.*?{_END}(\r?\n|\Z)", re.S)


class DshInstaller(Installer):
    def edits(self, installation: Installation | None) -> list[Edit]:
        path, skill = self.home / _PATCH, self.quiz_skill(installation)
        before = read(path)
        if not installation:
            # The row goes first: one that names a missing file stops dsh from starting.
            unpatch = Edit(path, before, _without_rows(before))
            return [unpatch, Edit.of_own_file(self.home, _BRIDGE, None), skill]
        _refuse_old_plugin(self.home)
        bridge = files(__package__).joinpath("bridge.mjs").read_text(encoding="utf-8")
        patched = _with_rows(before or "", _rows(self.home, installation), path)
        return [Edit.of_own_file(self.home, _BRIDGE, bridge), skill, Edit(path, before, patched)]

    def earlier_vault(self) -> Path | None:
        patches = "".join(f"{read(patch)}\n" for patch in _patches(self.home))
        named = [setting["folder"] for setting in _NOTES_DIR.finditer(patches)]
        candidates = (*named, self.home / "study-notes", "~/.dsh/study-notes")
        folders = (Path(candidate).expanduser() for candidate in candidates)
        return next((folder for folder in folders if (folder / ".study-note").is_dir()), None)


def _rows(home: Path, installation: Installation) -> str:
    config = {
        "socket": str(installation.places.socket),
        "consent": str(installation.places.consent),
    }
    rows: list[object] = [{"id": "note-bridge", "name": str(home / _BRIDGE), "config": config}]
    if launch := installation.mcp_server:
        server = {"transport": "stdio", "serverName": "study-note", **launch}
        rows.append({"id": "note-tutor", "name": "@deepseek-ai/dsh-mcp-client", "config": server})
    return yaml.safe_dump([{"insert": rows}], sort_keys=False, allow_unicode=True, width=1 << 16)


def _with_rows(text: str, rows: str, path: Path) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"

    def block(column: int, remark: str = "") -> str:
        return indent(f"{_BEGIN}{remark}\n{rows}{_END}", " " * column).replace("\n", newline)

    try:
        root = yaml.compose(text)
        if old := _BLOCK.search(text):
            column = len(old[0]) - len(old[0].lstrip(" "))
            new = text[: old.start()] + block(column, old[1]) + text[old.start(2) :]
        elif root and root.value == [] and isinstance(root, yaml.SequenceNode):
            new = text[: root.start_mark.index] + block(0, _WAS_EMPTY) + text[root.end_mark.index :]
        else:
            added = block(root.start_mark.column if root else 0)
            new = text + (added + newline if text[-1:] in ("", "\n") else newline + added)
        if isinstance(yaml.compose(new), yaml.SequenceNode) and _BLOCK.search(new):
            return new
    except yaml.YAMLError:
        pass
    raise SetupError("dsh.bad_patch", path=path)


def _without_rows(text: str | None) -> str | None:
    if not text or not (old := _BLOCK.search(text)):
        return text
    before, after = text[: old.start()], text[old.end() :]
    others = re.search(r"^(?!---)[ \t]*[^\s#\ufeff]", before + after, re.M)
    if old[1] and not others:
        return f"{before}[]{old[2]}{after}"
    return (before if old[2] else before.removesuffix("\n").removesuffix("\r")) + after or None


def _refuse_old_plugin(home: Path) -> None:
    """Refuse while the plugin is loaded, since both would answer /note and write notes."""
    has_row = re.compile(rf"^[^#\n]*\bname: *[^\s#]*{PLUGIN}(?![\w-])", re.MULTILINE)
    fixes = [
        Message("dsh.remove_bundle", profile=shlex.quote(manifest.parent.name), plugin=PLUGIN)
        for manifest in sorted(home.glob("profiles/*/package.json"))
        if PLUGIN in _bundles(manifest)
    ]
    fixes += [
        Message("dsh.remove_row", patch=patch)
        for patch in _patches(home)
        if has_row.search(read(patch) or "")
    ]
    if fixes:
        problem = Message("dsh.plugin_loaded", plugin=PLUGIN)
        raise SetupError(sum(fixes, problem))


def _bundles(manifest: Path) -> list[object]:
    try:
        return list(json.loads(manifest.read_bytes())["dsh"]["profile"]["bundles"])
    except (ValueError, KeyError, TypeError):
        return []


def _patches(home: Path) -> Iterator[Path]:
    yield from home.glob(_PATCH)
    yield from sorted(home.glob(f"profiles/*/{_PATCH}"))
