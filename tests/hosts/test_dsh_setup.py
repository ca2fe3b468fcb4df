"""Installing the dsh bridge beside whatever else is in dsh's files."""

import json

import pytest
import yaml

from kit.world import cli, files_under
from study_note.config.places import Places

PATCHES = {
    "absent": None,
    "comments and []": "# mine\n[]\n",
    "rows": "- id: a  # mine\n  disabled: !!js process.env.X\n",
    "indented, no final newline": "  - id: a",
    "windows": "\ufeff- id: a\r\n",
}


@pytest.fixture
def patch(home):
    (home / ".dsh").mkdir()
    return home / ".dsh/cordis.patch.yml"


@pytest.mark.parametrize("text", PATCHES.values(), ids=PATCHES)
def test_setup_twice_then_uninstall_restores_every_byte(home, patch, text):
    if text:
        patch.write_bytes(text.encode())
    before = files_under(home)
    assert cli("setup", "dsh", "--yes").returncode == 0
    rows = yaml.load(patch.read_bytes(), yaml.BaseLoader)
    assert rows[-1]["insert"][0]["name"] == str(home / ".dsh/study-note/bridge.mjs")
    assert "Nothing to change" in cli("setup", "dsh").stdout
    assert cli("uninstall", "--yes").returncode == 0
    assert files_under(home) == before
    assert not (home / ".dsh/study-note").exists()


def test_it_shows_the_change_and_asks(home, patch):
    for refusal in (cli("setup", "dsh", input="n\n"), cli("setup", "dsh", "--dry-run")):
        assert "+ - insert:" in refusal.stdout
        assert not files_under(home)
    assert "/note on" in cli("setup", "dsh", input="y\n").stdout
    assert patch.exists()


@pytest.mark.parametrize("text", ["- [unclosed\n", "key: value\n", "[{id: a}]\n"])
def test_a_patch_that_we_cannot_extend_is_left_alone(home, patch, text):
    patch.write_bytes(text.encode())
    result = cli("setup", "dsh", "--yes")
    assert (result.returncode, "left alone" in result.stderr) == (1, True)
    assert files_under(home) == {".dsh/cordis.patch.yml": text.encode()}


def test_a_linked_patch_stays_a_link(home, patch):
    (home / "dotfile").write_text("[]\n")
    patch.symlink_to(home / "dotfile")
    cli("setup", "dsh", "--yes")
    assert patch.is_symlink()
    assert "note-bridge" in (home / "dotfile").read_text()


def test_the_old_plugin_must_go_first_and_its_vault_is_kept(home, patch):
    manifest = home / ".dsh/profiles/web/package.json"
    manifest.parent.mkdir(parents=True)
    manifest.write_text(json.dumps({"dsh": {"profile": {"bundles": ["dsh-study-note"]}}}))
    (home / ".dsh/study-notes/.study-note").mkdir(parents=True)
    refused = cli("setup", "dsh", "--yes")
    assert "dsh plugin --profile web remove dsh-study-note" in refused.stderr
    assert (refused.returncode, patch.exists()) == (1, False)
    manifest.write_text("{}")
    (settings := Places().config_file).parent.mkdir(parents=True, exist_ok=True)
    settings.write_text("# 我的设置\n", "utf-16")
    assert "Keep using that folder?" in cli("setup", "dsh", input="y\ny\n").stderr
    status = json.loads(cli("status", "--json").stdout)
    assert status["notes_dir"] == str(home / ".dsh/study-notes")
    assert "# 我的设置" in settings.read_text()
