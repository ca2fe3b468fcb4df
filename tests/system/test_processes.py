"""Finding, starting and ending programs, on every system."""

import os
import subprocess
import sys
import tempfile

import pytest

from kit.systems import IS_WINDOWS, only_windows
from kit.world import until
from study_note.config.places import Places
from study_note.system import locks, native
from study_note.text.errors import StudyNoteError

# Each holds a lock, by which a test sees that it lives, and the first two start the next.
TREE = """
import pathlib, subprocess, sys, threading
from study_note.system import locks
depth = int(sys.argv[1])
with locks.holding(pathlib.Path(f"{depth}.lock"), 30):
    if depth:
        subprocess.Popen([sys.executable, "tree.py", str(depth - 1)])
    threading.Event().wait(120)
"""
NPM_SHIM = r"""@ECHO off
SET dp0=%~dp0
IF EXIST "%dp0%\node.exe" (SET "_prog=%dp0%\node.exe") ELSE (SET "_prog=node")
endLocal & title %COMSPEC% & "%_prog%" --no-warnings "%dp0%\a b\cli.js" %*
"""


@pytest.fixture
def living(home):
    (home / "tree.py").write_text(TREE)
    return lambda: sum(locks.is_held(home / f"{depth}.lock") for depth in range(3))


def test_leaving_a_group_ends_children_and_grandchildren(living):
    child = subprocess.Popen([sys.executable, "tree.py", "2"], **native.OWN_PROCESS_GROUP)
    with child, native.process_group(child.pid):
        until(lambda: living() == 3)
        child.kill()  # as a launcher that ends early
    until(lambda: living() == 0)


@only_windows
def test_a_group_ends_with_the_process_that_made_it(living):
    script = (
        "import subprocess, sys; from study_note.system import native\n"
        "child = subprocess.Popen([sys.executable, 'tree.py', '2'], **native.OWN_PROCESS_GROUP)\n"
        "with native.process_group(child.pid): child.wait()"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        until(lambda: living() == 3)
        parent.kill()
    until(lambda: living() == 0)


@only_windows
def test_a_child_has_no_console_window():
    script = "import ctypes; print(ctypes.WinDLL('kernel32').GetConsoleWindow())"
    command = [sys.executable, "-c", script]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, **native.OWN_PROCESS_GROUP)
    with native.process_group(child.pid):
        assert int(child.communicate()[0]) == 0


def test_a_program_is_found_on_the_path_and_never_in_the_current_folder(home):
    name = "agent.cmd" if IS_WINDOWS else "agent"
    (home / name).touch(0o755)
    assert native.find_program("agent") is None
    (home / "bin").mkdir()
    (program := home / "bin" / name).touch(0o755)
    assert native.find_program("agent") == native.find_program(home / "bin/agent") == str(program)
    assert native.find_program("agent", str(home / "elsewhere")) is None


@only_windows
def test_a_shim_is_passed_by_and_any_other_batch_file_is_refused(home):
    (script := home / "a b/cli.js").parent.mkdir()
    for file in (script, node := home / "bin/node.exe", own := home / "a b/own.exe"):
        file.parent.mkdir(exist_ok=True)
        file.touch()
    (home / "npm.cmd").write_text(NPM_SHIM)
    (home / "yarn.cmd").write_text(r'@"%~dp0\npm.cmd"   %*')
    (home / "native.cmd").write_text(r'"%dp0%\a b\own.exe"   %*')
    (home / "own.bat").write_text("agent --model %1")
    by_node = [str(node), "--no-warnings", str(script)]
    assert native.command_for(str(home / "npm.cmd")) == by_node
    assert native.command_for(str(home / "yarn.cmd")) == by_node
    assert native.command_for(str(home / "native.cmd")) == [str(own)]
    with pytest.raises(StudyNoteError, match="batch file"):
        native.command_for(str(home / "own.bat"))


def test_a_child_goes_on_writing_while_its_output_is_read():
    with tempfile.TemporaryFile() as output:
        script = "print('one', end='', flush=True); input(); print('two', end='')"
        command = [sys.executable, "-c", script]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output) as child:
            until(lambda: native.read_at(output, 0, 1))
            child.communicate(b"\n")
        assert native.read_at(output, 1, 99) == b"netwo"


def test_our_folders_are_the_systems_own(home):
    del os.environ["STUDY_NOTE_HOME"]
    usual = [".config", ".local/state", ".local/share"]
    folders = ["AppData/Roaming", "AppData/Local", "AppData/Local"] if IS_WINDOWS else usual
    places = Places()
    assert [places.config, places.state, places.data] == [home / f / "study-note" for f in folders]
