"""The agents' own builds for Windows, behind npm's shims, against a loopback model."""

import json
import os
from contextlib import closing

import pytest

from kit.launching import provide_node, provide_powershell
from kit.programs import AGENTS, RealClaude, RealCodex, RealGemini, set_up
from kit.systems import only_windows
from kit.world import World, move_into, until

pytestmark = [only_windows, pytest.mark.timeout(400)]


@pytest.mark.parametrize("kind", AGENTS, ids=lambda k: k.__name__)
def test_from_setup_to_a_note_in_a_home_with_an_awkward_name(home, model, installed, kind):
    move_into(home := home / "李 雷 (O'Neil) & co")
    (course := home / "算法 1").mkdir()
    os.chdir(course)
    provide_node()
    if kind in (RealClaude, RealCodex, RealGemini):  # the others start our hook with no shell
        provide_powershell(installed)
    lesson = "闭包 keeps its scope."
    model.answers = {"什么是闭包?": lesson}
    with World(home, model) as world, closing(set_up(kind, world, installed)) as host:
        world.spawn()
        host.type(f"{host.prefix}note on 编程")
        assert (host.status["on"], model.everything) == (True, [])
        host.type("什么是闭包?")
        until(lambda: world.notes or host.status["problems"])
        assert host.status["problems"] == []
        host.type(f"{host.prefix}note off")
        assert not host.status["on"]

        (note,), (sent,) = world.notes, model.requests
        assert (note.parent.name, lesson in note.read_text("utf-8")) == ("编程", True)
        assert (sent.key, sent.tools) == ("own-login", [])
        assert "PRIVATE" not in json.dumps(sent.body)
        offered = json.dumps([seen.body for seen in model.everything])
        assert "next_question" in offered or "tool_search" in offered
