"""What `system` promises about files, on every system."""

import errno
import os
import stat
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from kit.systems import IS_WINDOWS, held_open, link, only_windows
from kit.world import until
from study_note.system import file_stamps, files, locks, native
from study_note.system.sqlite import Database, discard
from study_note.text.errors import explain


@pytest.fixture
def path(home):
    (path := home / "笔 记.md").write_bytes(b"old\r\n\x1a")
    return path


def test_bytes_are_written_appended_and_read_as_they_are(home):
    files.write_atomically(path := home / "a/b/笔记.md", b"one\n\x1a")
    files.append_durably(path, b"two\r\n")
    assert files.read_bytes(path) == b"one\n\x1atwo\r\n"
    descriptor = native.open_unless_link(str(path))
    assert os.read(descriptor, 99) == b"one\n\x1atwo\r\n"
    os.close(descriptor)
    assert os.listdir(path.parent) == [path.name]


def test_a_missing_file_is_named_in_its_error(home):
    with pytest.raises(FileNotFoundError) as failure:
        files.read_bytes(home / "gone.md")
    assert "gone.md" in str(explain(failure.value))


def test_what_we_create_is_private(home):
    files.write_atomically(written := home / "own/written", b"")
    files.append_durably(appended := home / "appended", b"")
    with closing(Database(home / "a.db", ["CREATE TABLE t (x)"])):
        made = [written.parent, written, appended, home / "a.db", home / "a.db-wal"]
        assert [each for each in made if not native.is_private(each)] == []


def test_a_file_that_the_person_shares_stays_shared(path):
    if IS_WINDOWS:
        import win32security as security

        for_all = security.ConvertStringSecurityDescriptorToSecurityDescriptor("D:(A;;FA;;;WD)", 1)
        security.SetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION, for_all)
    else:
        path.chmod(0o644)
    files.write_atomically(path, b"new")
    assert not native.is_private(path)


def test_our_reading_stops_nobody_from_writing_renaming_or_deleting(path):
    with native.open_to_read(path) as ours:
        with path.open("ab") as theirs:
            theirs.write(b"more")
        path.rename(renamed := path.with_name("renamed"))
        renamed.unlink()
        assert ours.read().endswith(b"more")
    assert not renamed.exists()


def test_a_write_waits_for_a_file_that_is_held_and_checks_again_before_it_renames(path):
    holder, checks = held_open(path), []

    def check():
        checks.append(holder.closed)
        if len(checks) == 2:
            holder.close()

    with holder:
        files.write_atomically(path, b"new", before_rename=check)
    assert path.read_bytes() == b"new"
    assert len(checks) == (2 if IS_WINDOWS else 1)


@only_windows
@pytest.mark.parametrize(
    "change", [files.read_bytes, files.remove, lambda path: files.write_atomically(path, b"new")]
)
def test_a_file_that_stays_held_is_named_and_left_as_it_was(path, change):
    with held_open(path), pytest.raises(OSError) as failure:
        change(path)
    assert failure.value.errno == errno.EBUSY
    assert f"{path.name}: Another program has it open" in str(explain(failure.value))
    assert (os.listdir(path.parent), path.read_bytes()) == ([path.name], b"old\r\n\x1a")


def test_a_file_that_is_marked_read_only_can_be_removed(path):
    path.chmod(stat.S_IREAD)
    assert (files.remove(path), files.remove(path), path.exists()) == (True, False, False)


def test_a_failed_write_names_the_file_and_not_its_temporary_one(home):
    (home / ".a.md.tmp").mkdir()
    with pytest.raises(OSError) as failure:
        files.write_atomically(home / "a.md", b"")
    assert failure.value.filename == str(home / "a.md")


def test_a_name_that_is_taken_is_not_given_again(path):
    (new := path.with_name("new")).write_bytes(b"new")
    with pytest.raises(FileExistsError):
        native.put_in_place_unless_taken(new, path)
    native.put_in_place_unless_taken(new, free := path.with_name("free"))
    assert (path.read_bytes()[:3], free.read_bytes()) == (b"old", b"new")


def test_stamps_show_a_write_that_is_still_open_and_a_replacement(path):
    stamp, identity = file_stamps.stamp(path), file_stamps.identity(path)
    with path.open("ab", buffering=0) as file:
        file.write(b"more")
        assert (file_stamps.stamp(path) != stamp, file_stamps.identity(path)) == (True, identity)
    files.write_atomically(path, b"new")
    assert file_stamps.identity(path) != identity


def test_the_time_of_a_rename_is_not_that_of_creation_or_of_the_last_write(path):
    os.utime(path, (1e9, 1e9))
    earlier = native.renamed_at(path)
    until(lambda: time.time() > earlier + 0.05)
    files.rename(path, renamed := path.with_name("renamed"))
    assert earlier < native.renamed_at(renamed) < time.time() + 1


def test_a_link_or_junction_is_known_and_never_listed_through(home):
    (home / "real").mkdir()
    link(home / "link", home / "real")
    assert (native.is_link(home / "link"), native.is_link(home / "real")) == (True, False)
    with native.entries_unless_link(str(home)) as entries:
        assert [entry.name for entry in entries if native.is_plain_folder(entry)] == ["real"]
    with pytest.raises(OSError), native.entries_unless_link(str(home / "link")):
        pass
    with native.entries_unless_link(os.path.join(home / "link", "")) as entries:
        assert list(entries) == []


@only_windows
@pytest.mark.parametrize(
    ("tag", "attributes", "is_link", "is_placeholder"),
    [
        (0xA000_0003, 0x410, True, False),  # a junction
        (0xA000_000C, 0x410, True, False),  # a symbolic link
        (0x9000_601A, 0x410, False, False),  # OneDrive's, on this computer
        (0x9000_601A, 0x50_1620, False, True),  # OneDrive's, in the cloud
        (0, 0x40_0020, False, True),  # the same, as most programs are shown it
    ],
)
def test_reparse_points_are_told_apart(tag, attributes, is_link, is_placeholder):
    """Wine can make none of them, so these are the values that Windows documents."""
    status = SimpleNamespace(
        st_reparse_tag=tag, st_file_attributes=attributes, st_mode=stat.S_IFDIR
    )
    entry = SimpleNamespace(is_dir=lambda **_: True, stat=lambda **_: status)
    assert (not native.is_plain_folder(entry), native.is_placeholder(status)) == (
        is_link,
        is_placeholder,
    )


def test_a_folder_holds_what_is_below_it_and_not_its_namesakes(home):
    assert files.is_within(str(home), str(home))
    assert files.is_within(str(home / "a/b"), str(home / "a"))
    assert files.is_within(str(home), home.anchor)
    assert not files.is_within(str(home / "ab"), str(home / "a"))
    assert files.is_within(str(home / "A/b"), str(home / "a")) == IS_WINDOWS


@only_windows
def test_other_drives_and_the_long_form_of_a_path(home):
    assert not files.is_within(r"D:\work", r"C:\work")
    assert native.real_path(rf"\\?\{home}") == native.real_path(home.as_posix().upper())


def test_a_lock_names_its_holder_and_is_free_once_that_is_killed(home):
    script = (
        "import os, sys, pathlib; from study_note.system import locks\n"
        "with locks.holding_with_pid(pathlib.Path('a.lock'), 0): print(os.getpid()); input()"
    )
    with subprocess.Popen(
        [sys.executable, "-u", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        pid = int(holder.stdout.readline())
        assert (locks.is_held(home / "a.lock"), locks.pid_in(home / "a.lock")) == (True, pid)
        holder.kill()
    until(lambda: not locks.is_held(home / "a.lock"))


def test_a_database_that_another_has_open_is_discarded_all_the_same(home):
    tables, path = ["CREATE TABLE t (x)"], home / "cache.db"
    with closing(Database(path, tables)) as other:
        other.run("INSERT INTO t VALUES ('forgotten words')")
        identity = file_stamps.identity(path)
        discard(path)
        assert file_stamps.identity(path) != identity or other.was_emptied
        assert not any(b"forgotten" in files.read_bytes(each) for each in home.glob("*db"))
        assert not any(files.read_bytes(each) for each in home.glob("*-wal"))
        with closing(Database(path, tables)) as new:
            assert new.rows("SELECT * FROM t") == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text_is_read_as_notepad_and_powershell_save_it(path, encoding):
    path.write_bytes("闭包\r\nis\r\n".encode(encoding))
    assert files.read_text(path) == "闭包\nis\n"


def test_an_empty_folder_goes_even_if_it_is_marked_read_only(home):
    (folder := home / "topic").mkdir()
    folder.chmod(stat.S_IREAD)
    native.remove_empty_folder(folder)
    assert not folder.exists()
