"""A mistake in the settings names the file, the key and the fix."""

import os
import re
from functools import partial

import pytest

from conftest import ROOT
from kit.world import cli
from study_note.config import settings as config
from study_note.config.settings import Settings, SettingsError
from study_note.hosts import HOSTS

load = partial(config.load, host_names=HOSTS)


@pytest.fixture
def read(home):
    def read(text, encoding="utf-8"):
        (home / "config.toml").write_bytes(text.encode(encoding))
        return load(home / "config.toml")

    return read


def test_no_file_is_needed(home):
    assert load(home / "absent.toml").notes_dir == home / "study-notes"


def test_the_plugins_spellings_windows_files_and_the_environment(read):
    os.environ["STUDY_NOTE_TIMEOUT_MS"] = "5"
    settings = read("\ufeffnotesDir = '~/n'\r\ndebounceMs = 0\r\ntimeoutMs = 9\r\n")
    assert (settings.notes_dir.name, settings.debounce_ms, settings.timeout_ms) == ("n", 0, 5)


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("note_dir = '/n'", "note_dir: unknown key; did you mean notes_dir"),
        ("notes_dir = 'relative'", "notes_dir: write an absolute path"),
        ("timeout_ms = -1", "timeout_ms: .*greater than 0"),
        ("debounce_ms = true", "debounce_ms: write a whole number"),
        ("model = 'm'", "both or neither"),
        ("provider = 'openai'", "both or neither"),
        ("provider = ''\nmodel = ''", "provider: .*at least 1"),
        ("provider = 'opnai'\nmodel = 'm'", "did you mean openai"),
        ("language = 'fr'", "language: .*'zh'"),
        ("secret_patterns = ['(']", "secret_patterns.0: write a valid regular"),
        ("[providers.x]\napi = 'openai'", "providers.x.base_url: missing"),
        ("[providers.openai]\nlanguage = 'en'", "move it above"),
        ("[hosts.claude]", "did you mean claude-code"),
        ("notes_dir = /n", "not valid TOML"),
    ],
)
def test_mistakes(read, text, fix):
    with pytest.raises(SettingsError, match=f"config.toml.*{fix}"):
        read(text)


def test_a_pasted_key_is_not_echoed(read):
    with pytest.raises(SettingsError, match="not the key itself") as caught:
        read("[providers.openai]\napi_key_env = 'sk-secret'")
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_notepad_and_powershell_save_them(read, home, encoding):
    assert read("notes_dir = '~/笔记'\r\n", encoding).notes_dir == home / "笔记"


@pytest.mark.parametrize("path", [r"C:\Users\me", r"D:\Study", r"D:\notes", r"~\temp"])
def test_backslashes_in_double_quotes_are_never_taken_for_another_folder(read, path):
    with pytest.raises(SettingsError, match="single quotes"):
        read(f'notes_dir = "{path}"')


def test_paths_are_taken_as_this_system_writes_them(read, home):
    settings = read(f"embedding_model = '{home}'\ninclude = ['courses\\**\\*.md', 'Reading\\']")
    assert settings.embedding_model == str(home)
    assert list(settings.include) == ["courses/**/*.md", "Reading/"]
    with pytest.raises(SettingsError, match="single quotes"):
        read('include = ["courses\\notes"]')


def test_a_bad_variable_or_encoding_is_named(read):
    with pytest.raises(SettingsError, match="Save it as UTF-8"):
        read("# 设置\nlanguage = 'en'", "gbk")
    os.environ["STUDY_NOTE_DEBOUNCE_MS"] = "soon"
    with pytest.raises(SettingsError, match="STUDY_NOTE_DEBOUNCE_MS: debounce_ms"):
        read("")


def test_the_example_file_holds_the_defaults_and_names_every_key(read):
    example = (ROOT / "config.example.toml").read_text()
    assert read(example).model_dump() == read("").model_dump()
    assert set(Settings.model_fields) <= set(re.findall(r"\w+", example))


@pytest.mark.parametrize("link", ["config.toml", "study.db"])
def test_a_link_that_leads_nowhere_is_not_taken_for_a_missing_file(idle, link):
    (idle.places.config / link).unlink(missing_ok=True)
    (idle.places.config / link).symlink_to(idle.home / "unmounted" / link)
    for command in ("review", "doctor"):
        done = cli(command)
        assert done.returncode == 1 and "unmounted" in done.stdout + done.stderr
