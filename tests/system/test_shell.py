"""The lines that hooks have on Windows, run by the real shells that an agent may choose.

Elsewhere, bash stands in for Git Bash, and PowerShell is the one for that system.
"""

import json
import runpy
import subprocess
from pathlib import Path

import pytest

import study_note.system
from kit.launching import HIDDEN, provide_powershell, python_program, run
from kit.systems import only_posix, only_windows
from study_note.config.installation import runs_us

# Its package loads only on Windows.
_module = runpy.run_path(str(Path(study_note.system.__file__).with_name("windows") / "shell.py"))
shell_line, on_failure_exit = _module["shell_line"], _module["on_failure_exit"]

ECHO = """
import json, sys
given = sys.stdin.buffer.read().decode("utf-8-sig").strip()
print(json.dumps([sys.argv[1:], given]))
sys.exit(given == "fail")
"""
EVENT = '{"prompt": "/note on 闭包 \\" $x"}'
FOR_EVERY_SHELL = ["plain", "李雷", "李 雷 (O'Neil) & $HOME;a,b #1 [x] {y} @z ^ ! $ a$b$闭$"]
LIKE_CODE = "$(x) ${y} `z` it's ‘a’ “b” %OS%"

BASH, CMD = pytest.param("bash", marks=only_posix), pytest.param("cmd", marks=only_windows)


@pytest.fixture
def shell(request, installed):
    """Run a line as agents do. Returns the exit status, and what the program saw if it ran."""
    if request.param == "pwsh":
        provide_powershell(installed)

    def running(line, given=EVENT):
        if request.param == "cmd":
            options = {"input": given, "capture_output": True, "encoding": "utf-8", **HIDDEN}
            done = subprocess.run(f'cmd /C "{line}"', **options)
        elif request.param == "bash":
            done = run(["bash", "-c", line], given)
        else:
            done = run(["pwsh", "-NoProfile", "-NonInteractive", "-Command", line], given)
        return done.returncode, json.loads(done.stdout or "null")

    return running


def hook_in(folder):
    """Return a hook's line, and the arguments that it should give."""
    program = python_program(folder / "study-note", ECHO)
    line = shell_line([str(program)], ["hook", "codex"], {"STUDY_NOTE_HOME": str(folder)})
    assert runs_us(line, "hook", "codex")
    return line, ["--env", f"STUDY_NOTE_HOME={folder.as_posix()}", "hook", "codex"]


@pytest.mark.parametrize("shell", [BASH, "pwsh", CMD], indirect=True)
@pytest.mark.parametrize("name", FOR_EVERY_SHELL, ids=["plain", "Chinese", "punctuation"])
def test_a_hook_gets_its_arguments_and_its_input(home, shell, name):
    line, words = hook_in(home / name)
    assert shell(line) == (0, [words, EVENT])


@pytest.mark.parametrize("shell", [BASH, "pwsh"], indirect=True)
@pytest.mark.parametrize("name", [FOR_EVERY_SHELL[-1], LIKE_CODE], ids=["punctuation", "like code"])
def test_a_program_whose_folder_has_no_short_name_is_found(home, shell, name):
    program = python_program(home / name / "study-note", ECHO)
    assert shell(shell_line([str(program)], ["hook"])) == (0, [["hook"], EVENT])


@pytest.mark.parametrize("shell", ["pwsh"], indirect=True)
def test_a_hook_that_fails_or_is_gone_can_block(home, shell):
    line = on_failure_exit(hook_in(home / "李 雷")[0], 2)
    gone = line.replace("study-note", "gone")
    assert [shell(line)[0], shell(line, "fail")[0], shell(gone)[0]] == [0, 2, 2]


@pytest.mark.parametrize("shell", [BASH, "pwsh"], indirect=True)
def test_a_hook_that_fails_or_is_gone_can_be_passed_over(home, shell):
    line = on_failure_exit(hook_in(home / "李 雷")[0], 0)
    assert [shell(line, "fail")[0], shell(line.replace("study-note", "gone"))[0]] == [0, 0]


@pytest.mark.parametrize("shell", ["pwsh"], indirect=True)
def test_a_hook_can_end_a_pipeline_as_it_does_in_cursor(home, shell):
    line, words = hook_in(home / "李 雷")
    (home / "event.json").write_bytes(EVENT.encode())
    assert shell(f"Get-Content event.json -Raw | & {{ $input | {line} }}", "") == (
        0,
        [words, EVENT],
    )
