"""Installing in dsh: the bridge and the panel in its home, and marked rows for all profiles."""

from __future__ import annotations

import json
import re
from importlib.resources import files
from pathlib import Path

from study_note.config.installation import Installation, this_program
from study_note.domain.commands import usage
from study_note.hosts.agents.dsh import panel_files, patch_file
from study_note.hosts.agents.dsh.patch_file import PatchBlock, PatchFile, patches
from study_note.hosts.contracts.installer import OWN_NAME, SLOW_CALL_SECONDS, Installer, our_servers
from study_note.system import native
from study_note.system.edits import Edit, SetupError, read
from study_note.system.files import read_bytes
from study_note.text.messages import Message

PLUGIN = "dsh-study-note"
MCP_CLIENT = "@deepseek-ai/dsh-mcp-client"
PANEL = "study-note/panel"
_BRIDGE = "study-note/bridge.mjs"
_OUR_ROWS = PatchBlock("study-note", "study-note uninstall")
_NOTES_DIR = re.compile(r"""notesDir: *(["']?)(?P<folder>[^\r\n#}]+?)\1 *[\r\n#}]""")


class DshInstaller(Installer):
    def edits(self, installation: Installation | None) -> list[Edit]:
        patch = PatchFile(self.home / patch_file.NAME)
        has_panel = bool(installation and installation.wants("dsh_panel"))
        bridge = files(__package__).joinpath("bridge.mjs").read_text(encoding="utf-8")
        own = [
            Edit.of_own_file(self.home, _BRIDGE, bridge if installation else None),
            *self.own_files(PANEL, panel_files.contents(wanted=has_panel)),
            *self.our_skills(installation),
        ]
        if installation:
            _refuse_old_plugin(self.home)
            patch.put_block(_OUR_ROWS, _rows(self.home, installation, has_panel=has_panel))
        else:
            patch.remove_block(_OUR_ROWS)
        # Add files before their rows and remove them after: dsh does not start if a row names a
        # missing file.
        written = [edit for edit in own if edit.after is not None]
        return [*written, patch.edit, *(edit for edit in own if edit.after is None)]

    def earlier_vault(self) -> Path | None:
        texts = "".join(f"{read(patch)}\n" for patch in patches(self.home))
        named = [setting["folder"] for setting in _NOTES_DIR.finditer(texts)]
        candidates = (*named, self.home / "study-notes", "~/.dsh/study-notes")
        folders = (Path(candidate).expanduser() for candidate in candidates)
        return next((folder for folder in folders if (folder / ".study-note").is_dir()), None)


def _rows(home: Path, installation: Installation, *, has_panel: bool) -> list[object]:
    places = installation.places
    config = {"socket": str(places.socket), "consent": str(places.consent)}
    bridge = {**config, "usage": usage()}
    rows: list[object] = [{"id": "note-bridge", "name": str(home / _BRIDGE), "config": bridge}]
    if has_panel:
        reach = {**config, "program": this_program(), "variables": places.variables}
        rows.append({"id": "note-panel", "name": str(home / PANEL / "index.mjs"), "config": reach})
    servers = our_servers(installation, toolCallTimeoutMs=1000 * SLOW_CALL_SECONDS)
    for name, launch in servers.items():
        server = {"transport": "stdio", "serverName": name, **launch}
        row_id = f"note{name.removeprefix(OWN_NAME) or '-tutor'}"
        rows.append({"id": row_id, "name": MCP_CLIENT, "config": server})
    return rows


def _refuse_old_plugin(home: Path) -> None:
    """Refuse while the plugin is loaded, since both would answer /note and write notes."""
    has_row = re.compile(rf"^[^#\n]*\bname: *[^\s#]*{PLUGIN}(?![\w-])", re.MULTILINE)
    fixes = [
        Message(
            "dsh.remove_bundle", profile=native.shell_line([manifest.parent.name]), plugin=PLUGIN
        )
        for manifest in sorted(home.glob("profiles/*/package.json"))
        if PLUGIN in _bundles(manifest)
    ]
    fixes += [
        Message("dsh.remove_row", patch=patch)
        for patch in patches(home)
        if has_row.search(read(patch) or "")
    ]
    if fixes:
        problem = Message("dsh.plugin_loaded", plugin=PLUGIN)
        raise SetupError(sum(fixes, problem))


def _bundles(manifest: Path) -> list[object]:
    try:
        return list(json.loads(read_bytes(manifest))["dsh"]["profile"]["bundles"])
    except (ValueError, KeyError, TypeError):
        return []
