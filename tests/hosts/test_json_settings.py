"""Every JSON file of a host's that `setup` changes is treated in the same way."""

import json

import pytest

from kit.world import cli, files_under

FILES = [
    ".claude/settings.json",
    ".codex/hooks.json",
    ".cursor/hooks.json",
    ".cursor/mcp.json",
    ".pi/agent/mcp.json",
]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


@pytest.mark.parametrize("text", ["", "\r\n", "\ufeff", '{\r\n  "mine": 1\r\n}\r\n'])
def test_setup_keeps_the_line_ends_and_uninstall_gives_the_bytes_back(home, text):
    for name in FILES:
        write(home / name, text)
    assert cli("setup", "--yes").returncode == 0
    for name in FILES:
        changed = (home / name).read_bytes()
        assert "study" in str(json.loads(changed)), name
        assert changed.count(b"\r\n") == (changed.count(b"\n") if "\r" in text else 0), name
    assert cli("uninstall", "--yes").returncode == 0
    left = files_under(home)
    assert {name: left.get(name) for name in FILES} == dict.fromkeys(FILES, text.encode())


def test_files_that_an_earlier_release_made_are_removed(home):
    hooks = {"UserPromptSubmit": [{"hooks": [{"command": "study-note hook codex"}]}]}
    write(home / ".codex/hooks.json", json.dumps({"hooks": hooks}, indent=2) + "\n")
    line = '{\n  "statusLine": {"command": "study-note status-line claude-code"}\n}\n\n'
    write(home / ".claude/settings.json", line)
    assert cli("uninstall", "--yes").returncode == 0
    assert files_under(home / ".codex") | files_under(home / ".claude") == {}


def test_an_outdated_codex_hook_is_renewed_in_its_place(home):
    entries = [{"hooks": [{"command": each}]} for each in ("/old/study-note hook codex", "mine")]
    write(path := home / ".codex/hooks.json", json.dumps({"hooks": {"UserPromptSubmit": entries}}))
    assert cli("setup", "codex", "--yes").returncode == 0
    ours, theirs = json.loads(path.read_text())["hooks"]["UserPromptSubmit"]
    assert ("/old/" in str(ours), "hook codex" in str(ours), theirs) == (False, True, entries[1])
