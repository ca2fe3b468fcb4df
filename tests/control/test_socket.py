"""The control socket, as a bridge that someone else wrote would use it."""

import json
import os
import subprocess
import sys

import pytest

from kit.bridge import Peer, Relay
from kit.world import cli, until
from study_note.config.places import Places
from study_note.service.client import MAX_LINE_BYTES


@pytest.fixture
def keyless(world):
    world.configure(provider=None, model=None)
    chat = world.conversation()
    chat.ok("on", endpoint="work")
    return chat


@pytest.mark.parametrize(
    "line",
    [
        b"not json\n",
        b"[]\n",
        b"\xff\n",
        b"[" * 100_000 + b"\n",
        b'{"command":"status"}\n',
        b'{"version":2,"command":"status"}\n',
        b'{"version":1,"command":["on"]}\n',
        b'{"version":1,"command":"on","host":"../x","session":"y"}\n',
        b"x" * (MAX_LINE_BYTES + 2),
        b"",
    ],
    ids=lambda line: repr(line[:30]),
)
def test_a_bad_or_silent_client_is_refused_and_delays_no_one(world, line):
    peer = Peer(world)
    peer.socket.sendall(line)
    assert world.is_up()
    reply = peer.receive()
    assert (reply["version"], reply["ok"], bool(reply["text"])) == (1, False, True)


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="needs another user")
def test_another_user_is_refused_even_if_the_mode_lets_them_in(world):
    world.places.socket.chmod(0o666)
    world.places.state.chmod(0o755)
    script = (
        "import os, socket; os.setuid(65534); s = socket.socket(socket.AF_UNIX); "
        "s.connect('control.sock'); print(s.recv(999))"
    )
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=world.places.state, capture_output=True
    )
    assert b"only its owner" in result.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_state_folder_too_deep_for_a_socket_address(idle):
    os.environ["STUDY_NOTE_HOME"] = str(idle.home / ("deep" * 40))
    idle.places = Places()
    idle.start()
    assert json.loads(cli("status", "--json").stdout)["running"]


def test_text_goes_only_to_the_endpoint_that_was_consented_to(world, keyless):
    keyless.turn("One?")
    assert "No dsh is connected" in keyless.refused("sync")
    other = Relay(world, "home")
    assert "endpoint" in keyless.refused("sync")
    keyless.ok("on")  # from a terminal, which names no endpoint
    assert "endpoint" in keyless.refused("sync")
    right = Relay(world, "work")
    request = right.request()
    assert (request["provider"], request["model"]) == ("deepseek-official", "mock-model")
    right.answer(request)
    until(lambda: keyless.titles == ["One"])
    world.stop()
    assert other.line() == b""


def test_a_bridge_that_dies_mid_request_is_replaced_by_the_next(world, keyless):
    first = Relay(world, "work")
    keyless.turn("One?")
    first.request()
    first.close()
    second = Relay(world, "work")
    second.answer(second.request())
    until(lambda: keyless.titles == ["One"])


def test_off_cancels_a_relayed_request(world, keyless):
    relay = Relay(world, "work")
    keyless.turn("One?")
    request = relay.request()
    keyless.ok("off")
    assert relay.receive() == {"type": "cancel", "id": request["id"]}


@pytest.mark.parametrize("finish", [{"reason": "error"}, {"reason": "aborted"}, {"reason": None}])
def test_only_a_normal_finish_saves_anything(world, keyless, finish):
    relay = Relay(world, "work")
    keyless.turn("One?")
    relay.answer(relay.request(), **finish)
    until(lambda: keyless.problems)
    assert not world.notes


def test_a_cheaper_model_on_the_hosts_login(world, keyless):
    world.configure('[hosts.dsh]\nprovider = "host"\nmodel = "cheap"\n')
    assert "cheap, through dsh" in keyless.ok("status")
    relay = Relay(world, "work")
    keyless.turn("One?")
    assert relay.request()["model"] == "cheap"
