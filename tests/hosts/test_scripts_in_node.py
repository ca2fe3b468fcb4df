"""Our JavaScript and npm's programs in the real Node of this system, with the real daemon."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

import kit
from kit.claude_code import ClaudeLog
from kit.launching import node_program, provide_node, run, words_for
from kit.pi import PiLog
from kit.systems import held_open, only_windows
from kit.world import cli, until
from study_note.hosts.agents.claude_code.login import ClaudeLogin

HOSTILE = 'a" & echo x > ran & "%PATH% ^ !x! | $(touch ran) `touch ran` 闭包 \\'


class Bridge:
    """The installed bridge, in a Node that plays dsh."""

    def __init__(self, world):
        self.chat = world.conversation()
        rows = yaml.safe_load((world.home / ".dsh/cordis.patch.yml").read_bytes())
        given = {"row": rows[0]["insert"][0], "model": world.model.url}
        given |= {"session": self.chat.log.id, "log": str(self.chat.log.path)}
        command = ["node", Path(kit.__file__).with_name("bridge_host.mjs"), json.dumps(given)]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(words_for(command), encoding="utf-8", **pipes)

    def type(self, words):
        print(words, file=self.process.stdin, flush=True)

    def reply(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)["text"]

    def note(self, words):
        self.type(words)
        return self.reply()


@pytest.fixture
def bridge(idle):
    provide_node()
    idle.configure(provider=None, model=None)
    assert cli("setup", "dsh", "--yes").returncode == 0
    bridge = Bridge(idle)
    with bridge.process:
        yield bridge
        bridge.process.kill()


def test_the_bridge_gives_commands_and_relays_also_after_the_daemon_was_killed(idle, bridge):
    assert "not running" in bridge.note("on")
    idle.spawn()
    assert "记录已开启" in bridge.note("on 算法")
    bridge.chat.turn("什么是堆?")
    assert until(lambda: idle.notes)[0].parent.name == "算法"
    idle.stop()
    assert "not running" in bridge.note("status")
    bridge.chat.turn("Two?")
    idle.start()
    idle.until(lambda: idle.model.questions[-1] == "Two?")
    bridge.note("off")
    assert not bridge.chat.status["on"]


def test_the_bridge_switches_off_with_no_daemon(idle, bridge):
    idle.start()
    bridge.note("on")
    idle.stop()
    assert bridge.note("off") == "Recording is off."
    idle.start()
    assert not bridge.chat.status["on"]


@only_windows
def test_the_bridge_waits_for_a_consent_file_that_is_held_and_says_if_that_lasts(idle, bridge):
    idle.start()
    bridge.note("on")
    idle.stop()
    (consent,) = idle.places.consent.glob("*.on")
    with held_open(consent):
        assert "could not switch off" in bridge.note("off")
        bridge.type("off")
    assert (bridge.reply(), consent.exists()) == ("Recording is off.", False)


AS_PI = """
const [extension, id, log, words] = process.argv.slice(1)
const sessionManager = { getSessionId: () => id, getSessionFile: () => log }
const ctx = { sessionManager, cwd: process.cwd(), hasUI: true, ui: { notify: console.log } }
const pi = { on() {}, registerCommand: (_, { handler }) => handler(words, ctx) }
import(extension).then((loaded) => loaded.default(pi))
"""


def test_an_extension_calls_our_hook(world):
    provide_node()
    chat = world.conversation(PiLog)
    assert cli("setup", "pi", "--yes").returncode == 0
    installed = world.home / ".pi/agent/extensions/study-note.js"
    module = installed.rename(installed.with_suffix(".mjs")).as_uri()
    done = run(["node", "-e", AS_PI, module, chat.log.id, chat.log.path, "on 算法"])
    assert ("算法" in done.stdout, chat.status["on"]) == (True, True), done


AS_CLAUDE = f"""
const fs = require('node:fs'), words = process.argv.slice(2)
if (words[0] === '--help') console.log({" ".join(ClaudeLogin.isolation_flags)!r})
else {{
  const seen = {{ words, given: fs.readFileSync(0, 'utf8'), beside: fs.readdirSync('.') }}
  fs.writeFileSync(`${{process.env.HOME}}/seen.json`, JSON.stringify(seen))
  console.log(JSON.stringify({{ result: '{{"action":"skip"}}' }}))
}}
"""


def test_no_shell_reads_a_request_to_a_program_that_npm_installed(idle):
    node_program(idle.home / "npm & 全局", "claude", AS_CLAUDE)
    idle.configure(provider=None, model=None)
    idle.start()
    chat, answer = idle.recording(kind=ClaudeLog), f"{HOSTILE}\n" + "More words. " * 3000 + "End."
    chat.log.ask(HOSTILE)
    chat.log.say(answer, requestedModel=HOSTILE)
    chat.ok("sync")
    seen = json.loads((idle.home / "seen.json").read_bytes())
    assert (f"--model={HOSTILE}" in seen["words"], "" in seen["words"]) == (True, True)
    assert (json.loads(seen["given"])["question"], "ran" in seen["beside"]) == (HOSTILE, False)


@only_windows
def test_any_other_batch_file_is_refused(idle):
    (idle.home / "bin").mkdir()
    (idle.home / "bin/claude.cmd").write_text(f"@echo %* > {idle.home}\\ran")
    idle.configure(provider=None, model=None)
    idle.start()
    chat = idle.recording(kind=ClaudeLog)
    chat.turn("One?")
    assert ("batch file" in chat.refused("sync"), (idle.home / "ran").exists()) == (True, False)
