"""The agents' own builds for Windows, behind npm's shims, against a loopback model."""

import json
import os
from contextlib import closing

import pytest

from kit.launching import provide_node, provide_powershell, windows_build
from kit.programs import AGENTS, RealClaude, RealCodex, RealGemini, set_up
from kit.real_dsh import RealDsh
from kit.systems import only_windows
from kit.world import World, cli, move_into, until

pytestmark = [only_windows, pytest.mark.timeout(400)]


QUESTION, LESSON = "什么是闭包?", "闭包 keeps its scope."


@pytest.fixture
def world(home, model):
    """A machine whose home and working folder have awkward names."""
    move_into(home := home / "李 雷 (O'Neil) & co")
    (course := home / "算法 1").mkdir()
    os.chdir(course)
    provide_node()
    model.answers = {QUESTION: LESSON}
    with World(home, model) as world:
        yield world


def assert_one_note_by_the_hosts_own_login(world):
    (note,), (sent,) = world.notes, world.model.requests
    assert (note.parent.name, LESSON in note.read_text("utf-8")) == ("编程", True)
    assert ("own-" in json.dumps(sent.headers), sent.tools) == (True, [])
    assert "PRIVATE" not in json.dumps(sent.body)
    offered = json.dumps([seen.body for seen in world.model.everything])
    assert "next_question" in offered or "tool_search" in offered


@pytest.mark.parametrize("kind", AGENTS, ids=lambda k: k.__name__)
def test_from_setup_to_a_note(world, installed, kind):
    if kind in (RealClaude, RealCodex, RealGemini):  # the others start our hook with no shell
        provide_powershell(installed)
    with closing(set_up(kind, world, installed)) as host:
        world.start()
        host.type(f"{host.prefix}note on 编程")
        assert (host.status["on"], world.model.everything) == (True, [])
        host.type(QUESTION)
        until(lambda: world.notes or host.status["problems"], seconds=120)
        assert host.status["problems"] == []
        host.type(f"{host.prefix}note off")
        assert not host.status["on"]
    assert_one_note_by_the_hosts_own_login(world)


def test_dsh_from_setup_to_a_note(world):
    (program,) = windows_build("dsh").glob("*/runtime/*-x64.exe")
    world.configure(provider=None, model=None)
    assert cli("setup", "dsh", "--yes").returncode == 0
    world.start()
    dsh = RealDsh(program, world)
    try:
        session = dsh.sign_in().create()
        assert dsh.note(session, "on 编程")["kind"] == "success"
        dsh.ask(session, QUESTION)
        until(lambda: world.notes)
        assert dsh.note(session, "off")["kind"] == "success"
        assert "study-note-quiz" in dsh.command(session, "/skills")["text"]
    finally:
        dsh.kill()
    assert not world.send("status", host="dsh", session=session)["data"]["conversations"][0]["on"]
    assert_one_note_by_the_hosts_own_login(world)
