"""A vault is shared between systems, so its new names are ones that Windows can hold too."""

import os
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit.notes import lesson, write_note
from kit.systems import only_windows
from kit.world import cli, files_under
from study_note.text.errors import UsageError
from study_note.text.file_names import fits_windows
from study_note.vault.disk import topics
from study_note.vault.disk.folder import Vault
from study_note.vault.errors import VaultError
from study_note.vault.study import exam_files


@pytest.mark.parametrize("name", ["con", "AUX", "Nul", "prn", "COM1", "lpt9"])
def test_no_topic_or_exam_is_named_like_a_device(tmp_path, name):
    assert topics.from_typed(f"{name}.", []) == f"{name}-notes"
    assert topics.proposed(name, tmp_path, may_be_new=True) == f"{name.lower()}-notes"
    assert exam_files.path_for(name).endswith(f"/{name}-notes.md")


def test_a_folder_that_exists_is_kept_and_a_longer_name_is_no_device():
    assert topics.from_typed("AUX", ["aux"]) == "aux"
    assert topics.from_typed("AUX", ["aux-notes"]) == "aux-notes"
    assert topics.from_typed("concurrency", []) == "concurrency"


LONGEST_PATH = 140  # in UTF-16 units, which leaves 118 of Windows's 260 for the vault's own path
any_text = st.text() | st.text("𠀀aA. :\\?*con", min_size=40, max_size=90)


@given(any_text, any_text)
def test_whatever_is_typed_or_answered_windows_can_hold_the_path(typed, title):
    paths = [exam_files.path_for(f"a{title}")]
    with suppress(UsageError):
        name = topics.note_name(title, "0" * 32, date(2026, 1, 1))
        paths.append(f"{topics.from_typed(typed, [])}/{name}")
    for path in paths:
        assert all(map(fits_windows, path.split("/")))
        assert len(path.encode("utf-16-le")) <= 2 * LONGEST_PATH


def test_no_name_differs_from_another_only_by_case(world):
    for folder in ("Inbox", "Templates"):
        (world.vault / folder).mkdir(parents=True)
    (world.vault / "readme.md").write_bytes(b"Mine\n")
    unfiled, filed = world.recording(), world.recording("templates")
    world.configure(create_topics=False)
    unfiled.learn("One?")
    filed.learn("Two?")
    filed.ok("topic", "TEMPLATES")
    assert sorted(os.listdir(world.vault)) == [".study-note", "Inbox", "Templates", "readme.md"]
    assert [chat.path.parent.name for chat in (unfiled, filed)] == ["Inbox", "Templates"]
    index = (world.vault / "readme.md").read_text()
    assert index.startswith("Mine") and f"Templates/{filed.path.name}" in index


def test_two_exams_get_no_files_that_differ_only_by_case(idle):
    write_note(idle.vault, "net/a.md", lesson("TCP"))
    assert cli("exam", "add", "A" * 50 + "1", "--date", date.today()).returncode == 0
    assert cli("exam", "add", "a" * 50 + "2", "--date", date.today()).returncode == 1
    assert len(files_under(idle.vault / "_study/exams")) == 1


@only_windows
@pytest.mark.parametrize(
    "path", ["a\\..\\..\\b", "C:b", "a.md:b", ".. /b", "a/NUL.md", "\\\\host\\b"]
)
def test_no_backslash_drive_stream_or_device_leads_out_of_the_vault(home, path):
    with pytest.raises(VaultError, match="can have the name"):
        Vault(home).path(path)
