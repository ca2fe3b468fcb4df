"""Two computers with a copy of one vault each, and a tool that syncs those."""

import json
import shutil
from pathlib import Path

from kit.world import MovableClock, cli, files_under
from study_note.config.places import Places


class Computer:
    """It has its own state and vault. The agents' logs are shared, as if they were synced too."""

    def __init__(self, folder, model):
        self.vault, self.places = folder / "vault", Places(folder / "sn")
        self.clock = MovableClock()
        self.places.config.mkdir(parents=True)
        self.places.config_file.write_text(
            f'notes_dir = {json.dumps(str(self.vault))}\ndebounce_ms = 0\nprovider = "local"\n'
            f'model = "m"\n[providers.local]\napi = "openai"\nbase_url = "{model.url}/v1"\n'
        )

    def run(self, *words, input=""):
        done = cli(*words, input=input, STUDY_NOTE_HOME=str(self.places.state))
        assert done.returncode == 0, done.stderr
        return done.stdout

    def holds(self, text):
        """Name the files of ours that have this text, in their content or their path."""
        files = files_under(self.vault) | files_under(self.places.state)
        return [name for name, data in files.items() if text.encode() in data or text in name]


class SyncTool:
    """Like Obsidian Sync with its default settings, it takes only Markdown outside dot folders.

    A file that both sides have changed gets a conflict copy, and a change wins over a deletion.
    """

    def __init__(self, one, other):
        self._vaults, self._last, self._conflicts = (one.vault, other.vault), {}, 0

    def sync(self):
        ours, theirs = map(self._files_of, self._vaults)
        merged = {}
        for name in ours.keys() | theirs.keys():
            versions = [side.get(name) for side in (ours, theirs)]
            changed = list(dict.fromkeys(v for v in versions if v != self._last.get(name)))
            first, *others = list(filter(None, changed)) or changed or [self._last[name]]
            merged[name] = first
            for other in others:
                self._conflicts += 1
                merged[f"{name[:-3]} (conflict {self._conflicts}).md"] = other
        self._last = {name: data for name, data in merged.items() if data is not None}
        for vault, before in zip(self._vaults, (ours, theirs), strict=True):
            self._apply(vault, before)

    def _apply(self, vault, before):
        for name in before.keys() - self._last.keys():
            (vault / name).unlink()
            if not any((vault / name).parent.iterdir()):
                shutil.rmtree((vault / name).parent)
        for name, data in self._last.items() - before.items():
            (vault / name).parent.mkdir(parents=True, exist_ok=True)
            (vault / name).write_bytes(data)

    @staticmethod
    def _files_of(vault):
        files = files_under(vault)
        return {n: data for n, data in files.items() if Path(n).suffix == ".md" and n[0] != "."}
