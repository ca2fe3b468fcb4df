"""The keyless routes' guards, with a script in place of the host's program."""

import json
import os
from pathlib import Path

import pytest

from kit.claude_code import ClaudeLog
from kit.world import until
from study_note import endpoints
from study_note.providers.claude_program import ClaudeProgram

FLAGS = " ".join(ClaudeProgram.isolation_flags)


@pytest.fixture
def claude(idle):
    def install(usage=FLAGS, body="exit 1"):
        script = idle.home / "bin/claude"
        script.parent.mkdir(exist_ok=True)
        script.write_text(f'#!/bin/sh\n[ "$1" = --help ] && echo "{usage}" && exit\n{body}\n')
        script.chmod(0o755)

    idle.configure(provider=None, model=None)
    idle.start()
    return install


def asked(world, environment=None):
    chat = world.conversation(ClaudeLog)
    chat.ok("on", endpoint=endpoints.describe("claude-code", environment or {}))
    chat.turn("One?")
    return chat


def test_a_missing_program_or_flag_is_refused_with_the_reason(idle, claude):
    chat = asked(idle)
    assert "cannot find `claude`" in chat.refused("sync")
    claude(usage=FLAGS.replace("--safe-mode", ""))
    assert "lacks --safe-mode" in chat.refused("sync")
    assert (chat.status["waiting"], idle.audits) == (1, [])


def test_a_gateway_set_in_one_terminal_makes_turns_wait_until_it_is_in_the_settings(idle, claude):
    claude(body="""echo '{"result":"{\\"action\\":\\"skip\\"}"}'""")
    gateway = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9/secret"}
    chat = asked(idle, gateway)
    assert "ANTHROPIC_BASE_URL" in chat.refused("sync")
    assert not idle.holds("/secret")
    (idle.home / ".claude/settings.json").write_text(json.dumps({"env": gateway}))
    chat.ok("sync")


def test_a_gateway_that_only_the_log_shows_makes_turns_wait_too(idle, claude):
    claude()
    chat = idle.recording(kind=ClaudeLog)
    chat.log.write({"type": "api-request-route", "provider": "customEndpoint"})
    chat.turn("One?")
    assert "ANTHROPIC_BASE_URL" in chat.refused("sync")


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs /proc")
def test_timeouts_leave_no_child_or_grandchild(idle, claude):
    claude(body=f"sleep 600 & echo $$ $! >> {idle.home}/pids; wait")
    idle.configure(timeout_ms=500)
    chat = asked(idle)
    idle.until(lambda: chat.status["failed"])

    def is_alive(pid):
        stat = Path(f"/proc/{pid}/stat")
        return os.path.exists(stat) and " Z " not in stat.read_text()

    pids = (idle.home / "pids").read_text().split()
    assert until(lambda: pids and not any(map(is_alive, pids)))
