"""The servers that people really use, each with its own refusals, and the way to them."""

import json
import os
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import suppress

import pytest

from kit.bridge import Relay
from kit.model import Events, Picky, Refuse, Say
from kit.systems import only_posix
from kit.world import until

SKIP = '{"action":"skip"}'


def bodies(world):
    return [seen.body for seen in world.model.requests]


def as_anthropic(world, model):
    os.environ["ANTHROPIC_API_KEY"] = "key"
    table = f'[providers.anthropic]\nbase_url = "{world.model.url}"\n'
    world.configure(table, provider="anthropic", model=model)
    world.start()
    return world.recording()


def test_a_server_that_wants_the_new_name_for_the_token_limit(world, chat):
    complaint = "Unsupported parameter: 'max_tokens' is not supported with this model."
    world.model.default = Picky(lambda body: "max_tokens" in body and Refuse(400, complaint))
    chat.learn("One?")
    chat.learn("Two?")
    assert [body.get("max_completion_tokens") for body in bodies(world)] == [None, 4000, 4000]


def test_a_limit_that_is_too_large_is_not_left_out(world, chat):
    world.model.will(Refuse(400, "'max_tokens' or 'max_completion_tokens' is too large"))
    chat.turn("One?")
    until(lambda: chat.status["failed"])
    assert len(world.model.requests) == 1


@pytest.mark.parametrize(
    ("taken", "complaint", "efforts"),
    [
        ({"low"}, "Reasoning is mandatory for this endpoint", ["none", "low"]),
        ({"low"}, "`reasoning_effort` must be one of low, medium, high", ["none", "low"]),
        ({None}, "unknown field: reasoning_effort", ["none", "low", None]),
    ],
)
def test_effort_steps_down_and_the_schema_stays(world, chat, taken, complaint, efforts):
    world.configure(model="openai/gpt-oss-120b")
    refusal = Refuse(400, complaint)
    world.model.default = Picky(lambda body: body.get("reasoning_effort") not in taken and refusal)
    chat.learn("One?")
    assert [body.get("reasoning_effort") for body in bodies(world)] == efforts
    assert "response_format" in bodies(world)[-1]


def test_leaving_parameters_out_uses_up_no_attempt(world, chat):
    world.configure(model="gpt-5")
    unknown = ("max_tokens", "stream_options", "response_format", "reasoning_effort")

    def judge(body):
        return next((Refuse(400, f"Unknown field: {k}") for k in unknown if k in body), None)

    world.model.default = Picky(judge)
    chat.learn("One?")
    assert (chat.titles, len(world.model.requests)) == (["One"], 6)


def test_effort_is_sent_only_where_it_is_known(idle):
    as_anthropic(idle, "claude-haiku-4-5").learn("One?")
    idle.configure(provider="local")
    idle.recording().learn("Two?")
    anthropic, other = bodies(idle)
    assert (list(anthropic["output_config"]), "reasoning_effort" in other) == (["format"], False)


@pytest.mark.parametrize(("refused", "kept"), [("effort", "format"), ("format", "effort")])
def test_effort_and_schema_are_dropped_separately(idle, refused, kept):
    chat = as_anthropic(idle, "claude-haiku-5-5")
    idle.model.will(Refuse(400, f"output_config.{refused}: Extra inputs are not permitted"))
    chat.learn("One?")
    assert list(bodies(idle)[1]["output_config"]) == [kept]


def test_content_that_is_streamed_as_a_list(world, chat):
    parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]
    parts.append({"type": "text", "text": SKIP})
    world.model.will(
        Events([{"choices": [{"delta": {"content": parts}, "finish_reason": "stop"}]}])
    )
    chat.learn("One?")
    assert [audit["outcome"] for audit in world.audits] == ["skip"]


@pytest.mark.parametrize("ending", ["insufficient_system_resource", "schema_enforcement_failed"])
def test_a_reply_that_the_server_gave_up_on_is_asked_for_again(world, chat, ending):
    world.model.will(Say("", ending))
    chat.turn("One?")
    world.until(lambda: chat.path)


def test_an_error_inside_a_stream_keeps_its_text_and_its_kind(world, chat):
    world.model.will(Events([{"error": {"code": 402, "message": "Top up at the desk"}}]))
    chat.turn("One?")
    assert "Top up at the desk" in until(lambda: chat.problems)
    assert "Add credit" in chat.problems


@pytest.mark.parametrize("code", ["credit_balance_exhausted", "project_spend_limit_exceeded"])
def test_a_429_that_means_no_money_rests_the_route(world, chat, code):
    world.model.will(Refuse(429, code=code))
    chat.turn("One?")
    assert "Add credit" in until(lambda: chat.problems)


@pytest.mark.parametrize(
    ("finish", "remedy"),
    [
        ({"code": "QUOTA", "status": 429}, "Add credit"),
        ({"unreachable": True, "connect_error": "SELF_SIGNED_CERT_IN_CHAIN"}, "certificate"),
    ],
)
def test_dshs_lasting_failures(world, finish, remedy):
    world.configure(provider=None, model=None)
    relay = Relay(world, "here")
    chat = world.recording()
    chat.turn("One?")
    relay.answer(relay.request(), reason="error", **finish)
    assert remedy in until(lambda: chat.problems)


@only_posix
def test_a_certificate_that_is_not_trusted_is_named_and_costs_nothing(world, chat):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout k.pem -out c.pem -subj /CN=x"
    subprocess.run(command.split(), capture_output=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("c.pem", "k.pem")

    def greet(connection, *_):
        with suppress(OSError):
            context.wrap_socket(connection, server_side=True)

    with serving(greet) as server:
        world.profile["base_url"] = f"https://127.0.0.1:{server.server_address[1]}"
        world.configure()
        chat.turn("One?")
        assert "SSL_CERT_FILE" in chat.refused("sync")
    assert (world.audits, world.send("status")["data"]["today"]["requests"]) == ([], 0)


def test_a_connection_that_never_opens_uses_no_attempt(world, chat):
    with socket.create_server(("127.0.0.1", 0), backlog=0) as full:
        address = full.getsockname()
        waiting = [socket.socket() for _ in range(3)]  # once its queue is full, it answers nobody
        for each in waiting:
            each.setblocking(False)
            each.connect_ex(address)
        world.profile["base_url"] = f"http://127.0.0.1:{address[1]}"
        world.configure(timeout_ms=3000)
        chat.turn("One?")
        assert "Cannot reach" in until(lambda: chat.problems)
    world.stop()
    assert [audit for audit in world.audits if audit["outcome"] == "timeout"] == []


class serving(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handle):
        super().__init__(("127.0.0.1", 0), handle)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def test_a_socks_proxy_carries_the_request(idle):
    asked_for = []

    def proxy(client, *_):
        client.recv(257)
        client.sendall(b"\x05\x00")
        asked_for.append(client.recv(300))
        client.sendall(b"\x05\x00\x00\x01" + bytes(6))
        with socket.create_connection(("127.0.0.1", idle.model.port)) as model:
            threading.Thread(target=pump, args=[client, model], daemon=True).start()
            pump(model, client)

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)

    idle.profile["base_url"] = "http://model.invalid/v1"
    idle.configure()
    with serving(proxy) as server:
        idle.spawn(ALL_PROXY=f"socks5://127.0.0.1:{server.server_address[1]}")
        idle.recording().learn("One?")
    assert b"model.invalid" in asked_for[0]


def test_a_proxy_of_an_unknown_kind_is_named(idle):
    idle.profile["base_url"] = "http://model.invalid/v1"
    idle.configure()
    idle.spawn(ALL_PROXY="socks4://user:secret@127.0.0.1:9")
    chat = idle.recording()
    chat.turn("One?")
    said = chat.refused("sync")
    assert ("ALL_PROXY" in said, "secret" in said + json.dumps(idle.audits)) == (True, False)
