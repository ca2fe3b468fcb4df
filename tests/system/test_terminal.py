"""Keys, colours and Chinese in a terminal, and text in pipes, on every system."""

import json
import os
import subprocess

import pytest

from kit import console
from kit.notes import lesson, write_note
from kit.systems import IS_WINDOWS, IS_WINE
from kit.world import PROGRAM, cli


@pytest.fixture
def note(idle):
    cards = [("闭包是什么？", "带着环境的函数"), ("Second?", "Yes")]
    return write_note(idle.vault, "python/a.md", lesson("闭包 closure", "😀 它记得。", *cards))


def test_review_takes_single_keys_and_an_arrow_is_no_letter(note):
    steps = [("闭包是什么", console.UP), ("闭包是什么", " "), ("带着环境", "3"), ("Second?", "q")]
    status, shown = console.typing([*PROGRAM, "review"], *steps)
    assert status == 0, shown
    assert IS_WINE or not IS_WINDOWS or "[0m" not in shown  # Wine's console draws no escape code
    cli("export", "json", "all.json")
    with open("all.json", "rb") as file:
        assert [review["rating"] for review in json.load(file)["reviews"]] == [3]


def test_ctrl_c_stops_the_daemon_and_the_web_app_cleanly(idle):
    status, shown = console.typing([*PROGRAM, "run"], ("event=ready", console.CTRL_C))
    assert (status, "event=stopped" in shown, idle.places.socket.exists()) == (0, True, False)
    _, shown = console.typing([*PROGRAM, "web", "--no-open"], ("Ctrl-C", console.CTRL_C))
    assert ("Traceback" in shown, list(idle.places.uploads.iterdir())) == (False, [])


def test_piped_output_is_utf8_with_plain_line_ends(note):
    os.environ["STUDY_NOTE_LANGUAGE"] = "zh"
    found = subprocess.run([*PROGRAM, "search", "closure"], capture_output=True).stdout
    assert ("闭包" in found.decode(), b"\r" in found, b"\x1b" in found) == (True, False, False)
    refusal = subprocess.run([*PROGRAM, "--env", "PATH=x"], capture_output=True)
    assert (refusal.returncode, "一项设置" in refusal.stderr.decode()) == (2, True)


def test_the_null_device_is_no_terminal_to_wait_on(note):
    command = [*PROGRAM, "review"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert (done.returncode, "闭包是什么" in done.stdout.decode()) == (0, True)


def test_a_setting_can_be_given_on_the_command_line(note, home):
    moved = note.parents[1].rename(home / "其他 notes")
    assert "闭包" in cli("--env", f"STUDY_NOTE_NOTES_DIR={moved}", "search", "closure").stdout
    joined = cli(f"--env=STUDY_NOTE_NOTES_DIR={moved}", "search", "closure")
    assert (joined.returncode, "such as: --env STUDY_NOTE_HOME=" in joined.stderr) == (2, True)
    assert "--env" in cli("--help").stdout


@pytest.mark.parametrize("words", [["search", "closure"], ["concepts"]], ids=" ".join)
def test_a_reader_that_has_gone_is_no_error(note, words):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*PROGRAM, *words], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")
