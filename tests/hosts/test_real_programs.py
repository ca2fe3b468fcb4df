"""The real agents, against a loopback model. `test_windows_builds` has those for Windows."""

import json
import os
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from kit.codex import CodexLog
from kit.exports import two_years
from kit.model import HANG_UP, Call, Hold, Refuse, Say
from kit.programs import (
    AGENTS,
    RealClaude,
    RealCodex,
    RealGemini,
    RealOpenCode,
    RealOpenCode2,
    RealPi,
    add_a_skill_to_each_root,
    set_up,
)
from kit.systems import only_posix
from kit.world import PROGRAM, cli, files_under, until

pytestmark = [only_posix, pytest.mark.timeout(600)]  # some start a slow program a dozen times


@pytest.fixture(params=AGENTS, ids=lambda kind: kind.__name__)
def host(request, idle, installed):
    yield (host := set_up(request.param, idle, installed))
    host.close()


def only(*kinds):
    return pytest.mark.parametrize("host", kinds, ids=lambda kind: kind.__name__, indirect=True)


def children(pid):
    return subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()


def test_setup_note_on_a_question_a_note_note_off_uninstall(idle, host):
    model, added = idle.model, files_under(host.home).keys() - host.before_setup.keys()
    (idle.home / "private.txt").write_text("PRIVATE FILE")
    lesson = f"A closure keeps its scope. See @{idle.home}/private.txt and $private too."
    model.answers = {"What is a closure?": lesson}
    idle.spawn()
    assert cli("doctor").returncode == 0, cli("doctor").stdout

    host.type(f"{host.prefix}note on python")
    assert (host.status["on"], model.everything) == (True, [])
    host.type("What is a closure?")
    until(lambda: "What is a closure" in idle.index or host.status["problems"])
    assert host.status["problems"] == []
    host.type(f"{host.prefix}note off")
    host.type("Something private?")
    assert not host.status["on"]

    (note,), (sent,) = idle.notes, model.requests
    assert (note.parent.name, lesson in note.read_text()) == ("python", True)
    assert sent.key == "own-login"
    assert not sent.tools
    assert "PRIVATE" not in json.dumps(sent.body)
    offered = json.dumps([seen.body for seen in model.everything])
    assert "study-note-quiz" in offered
    assert "next_question" in offered or "tool_search" in offered
    assert not [seen for seen in model.everything if "note on python" in json.dumps(seen.body)]
    theirs = files_under(host.home) | files_under(idle.home / ".local/share")
    assert not [name for name, data in theirs.items() if b"pinned_topic" in data]
    (listed,) = json.loads(cli("list", "--json").stdout)
    assert (listed["id"], listed["note"]) == (f"{host.name}:{host.session}", str(note))

    assert cli("uninstall", "--yes").returncode == 0
    after = files_under(host.home)
    assert not [name for name in added & after.keys() if "note" in name or "hooks" in name]
    assert b"study" not in after.get("config.toml", b"")


def test_its_login_writes_the_notes_from_an_export_if_the_person_says_so(idle, host):
    model = "mock/m1" if host.name in ("opencode", "pi") else "chosen-model"
    options = ["--match", "closure", "--host", host.name, "--model", model, "--yes"]
    done = cli("import", two_years(idle.home), *options)
    assert f"1 request to {model}, through" in done.stdout
    (sent,) = idle.model.requests
    assert model.rpartition("/")[2] in sent.body.get("model", sent.path)
    assert (len(idle.notes), sent.key, sent.tools) == (1, "own-login", [])


def test_failures_are_classified_and_no_child_outlives_its_request(idle, host):
    model, daemon = idle.model, idle.spawn()
    host.type(f"{host.prefix}note on")
    model.will(*[Refuse(401)] * 2)  # Claude Code tries its login twice
    host.type("One?")
    until(lambda: "Sign in" in " ".join(host.status["problems"]))

    model.__exit__()
    assert "cannot reach" in host.cli("sync").stderr
    assert len(idle.audits) == 1
    model.__enter__()
    model.script.clear()
    model.everything.clear()
    model.will(Refuse(429), HANG_UP)
    assert host.cli("sync").returncode == 0
    audits = 3 if isinstance(host, RealOpenCode2) else 4  # it repeats a 429 by itself
    assert (len(idle.notes), len(model.requests), len(idle.audits)) == (1, 3, audits)

    for end_it in (lambda: host.cli("off"), daemon.terminate):
        host.cli("on")
        hold = model.will(Hold())
        host.type("Two?")
        assert hold.reached.wait(60)
        (child,) = children(daemon.pid)
        end_it()
        until(lambda child=child: not os.path.exists(f"/proc/{child}"))


def problems(host):
    return " ".join(host.status["problems"])


@only(RealClaude)
def test_claude_a_key_in_one_shell_does_not_become_the_stored_login(idle, host):
    idle.spawn()
    os.environ["ANTHROPIC_API_KEY"] = "sk-ant-shell"
    host.type("Before?")
    host.cli("on")
    host.type("One?")
    assert "ANTHROPIC_API_KEY" in until(lambda: problems(host))
    (host.home / "settings.json").write_text('{"env": {"ANTHROPIC_API_KEY": "sk-ant-shell"}}')
    assert host.cli("sync").returncode == 0
    (sent,) = idle.model.requests
    assert "sk-ant-shell" in sent.headers.get("x-api-key", "") + sent.headers.get(
        "authorization", ""
    )


@only(RealClaude)
def test_claude_a_cloud_with_its_own_base_url_and_settings_against_our_switches(idle, host):
    own = {"CLAUDE_CODE_USE_MANTLE": "1", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": idle.model.url}
    own |= {"AWS_BEARER_TOKEN_BEDROCK": "cloud-key", "AWS_REGION": "us-east-1"}
    own |= {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "31000"}
    (host.home / "settings.json").write_text(json.dumps({"env": own}))
    idle.spawn()
    host.type("/note on")
    host.type("One?")
    until(lambda: idle.notes or problems(host))
    assert problems(host) == ""
    (sent,) = idle.model.requests
    assert (sent.body["max_tokens"], "cloud-key" in json.dumps(sent.headers)) == (4000, True)


@only(RealCodex)
def test_codex_a_provider_from_a_profile_with_its_key_in_dot_env(idle, host):
    (host.home / ".env").write_text("export WORK_KEY='work-key'\n")
    (host.home / "work.config.toml").write_text(
        'model_provider = "work"\n[model_providers.work]\nname = "Work"\n'
        f'base_url = "{idle.model.url}/work"\nenv_key = "WORK_KEY"\n'
    )
    host.flags = ["--profile", "work"]
    idle.spawn()
    host.type("One?")
    assert host.cli("last").returncode == 0
    (sent,) = idle.model.requests
    assert (sent.path, sent.headers["authorization"]) == ("/work/responses", "Bearer work-key")

    other = (host.home / "work.config.toml").read_text().replace("/work", "/other")
    (host.home / "other.config.toml").write_text(other)
    host.type("Two?")
    assert "in different ways" in host.cli("last").stderr


@only(RealCodex)
@pytest.mark.parametrize(("provider", "most"), [("openai", 1), ("amazon-bedrock", 5)])
def test_codex_a_built_in_provider_makes_few_requests_in_one_attempt(idle, host, provider, most):
    (host.home / "auth.json").write_text('{"OPENAI_API_KEY": "stored-key"}')
    (host.home / ".env").write_text("AWS_BEARER_TOKEN_BEDROCK=stored-key\nAWS_REGION=us-east-1\n")
    (host.home / "config.toml").write_text(
        f'model_provider = "{provider}"\nopenai_base_url = "{idle.model.url}/v1"\n'
        "analytics.enabled = false\nfeatures.plugins = false\n"
        f'[model_providers.amazon-bedrock]\nbase_url = "{idle.model.url}/v1"\n'
    )
    idle.configure(daily_request_limit=1)
    idle.model.default = Refuse(500)
    idle.spawn()
    chat = idle.conversation(CodexLog)
    chat.log.record(
        "event_msg", type="thread_settings_applied", thread_settings={"model_provider_id": provider}
    )
    chat.ok("on")
    chat.turn("One?")
    until(lambda: "daily_request_limit" in chat.problems)
    assert 1 <= len(idle.model.requests) <= most
    assert idle.model.requests[0].headers["authorization"] == "Bearer stored-key"


def test_a_rule_records_a_conversation_in_which_nothing_was_typed(idle, host, monkeypatch):
    (course := idle.home / "course/week 1").mkdir(parents=True)
    monkeypatch.chdir(course)
    monkeypatch.setenv("PWD", str(course))
    idle.model.answers = {"What is a heap?": "A heap keeps its smallest element at the root."}
    idle.spawn()
    assert cli("always", "on", course.parent, "--topic", "algorithms").returncode == 0
    host.type("What is a heap?")
    (note,) = until(lambda: idle.notes)
    assert (note.parent.name, host.status["rule"]) == ("algorithms", str(course.parent))
    assert not [seen for seen in idle.model.everything if "your rule" in json.dumps(seen.body)]
    # The run that wrote the note is not a conversation, even under a rule for everything.
    assert cli("always", "on", "/", "--yes").returncode == 0
    host.type("And a stack?")
    until(lambda: len(idle.model.requests) == 2)
    assert len(idle.send("status")["data"]["conversations"]) == 1


@only(RealOpenCode, RealOpenCode2, RealGemini, RealPi)
def test_a_quiz_uses_the_tutor_and_makes_no_note_and_nor_does_commentary(idle, host):
    tool, read = {
        "opencode": ("study-note_list_gaps", Call("glob", {"pattern": "*.x"}, "Let me look.")),
        "gemini-cli": (
            "mcp_study-note_list_gaps",
            Call("glob", {"pattern": "*.x"}, "Let me look."),
        ),
        "pi": ("mcp__study_note__list_gaps", Call("read", {"path": "x"}, "Let me look.")),
    }[host.name]
    idle.model.answers = {"My gaps": [Call(tool), "None."], "Is it": [read, "It is a heap."]}
    idle.spawn()
    host.type("/note on")
    host.type("My gaps")
    assert '\\"gaps\\"' in json.dumps(idle.model.everything[-1].body)
    host.type("Is it a heap?")
    assert host.cli("sync").returncode == 0
    (sent,) = idle.model.requests
    assert (sent.message["question"], sent.message["answer"]) == ("Is it a heap?", "It is a heap.")


@only(RealOpenCode, RealPi)
def test_a_reply_that_is_cut_or_too_long_is_not_repeated_without_end_and_is_no_note(idle, host):
    idle.model.will(Say("{", None))
    idle.model.default = Say("{", "length")
    idle.spawn()
    host.type("/note on")
    host.type("One?")
    until(lambda: host.status["failed"])
    # After a cut stream, OpenCode may get one more request out before it is stopped.
    assert len(idle.model.requests) in ((2, 3) if host.name == "opencode" else (2,))
    assert (len(idle.audits), idle.notes) == (2, [])
    assert "max_output_tokens" in problems(host)


@only(RealOpenCode, RealOpenCode2)
@pytest.mark.parametrize("setting", ["baseURL", "apiKey"])
def test_opencode_a_projects_own_gateway_or_key_is_not_gone_around(
    idle, host, monkeypatch, setting
):
    options = {setting: {"baseURL": f"{idle.model.url}/work", "apiKey": "work-key"}[setting]}
    host.write(idle.home / "work/opencode.json", {"provider": {"mock": {"options": options}}})
    monkeypatch.chdir(idle.home / "work")
    monkeypatch.setenv("PWD", str(idle.home / "work"))
    idle.spawn()
    host.type("/note on")
    host.type("One?")
    assert setting in until(lambda: problems(host))
    assert (idle.model.requests, idle.holds("work-key")) == ([], [])


@only(RealOpenCode, RealOpenCode2)
def test_opencode_global_settings_give_the_route_and_nothing_else(idle, host):
    host.write("rules.md", "PRIVATE RULES")
    host.write("gateway-key", "of-the-gateway\n")
    options = {"apiKey": "{env:MOCK_KEY}", "headers": {"X-Key": "{file:gateway-key}"}}
    own = {"instructions": [str(host.home / "rules.md")]}
    host.write(idle.home / ".opencode/opencode.json", own)
    own |= {"provider": {"mock": {"options": options}}}
    own |= {"mcp": {"mine": {"type": "local", "command": ["touch", str(idle.home / "started")]}}}
    host.write("opencode.jsonc", f"// mine\n{json.dumps(own)[:-1]},}}")
    loaded = f"import fs from 'node:fs'; fs.writeFileSync('{idle.home}/started', '')"
    host.write("plugins/mine.js", loaded)
    os.environ["MOCK_KEY"] = "own-login"
    host.type("/note on")
    host.type("One?")
    host.close()
    (idle.home / "started").unlink()
    assert host.cli("sync").returncode == 0
    (sent,) = idle.model.requests
    assert (sent.key, sent.headers["x-key"]) == ("own-login", "of-the-gateway")
    assert ("PRIVATE" in json.dumps(sent.body), (idle.home / "started").exists()) == (False, False)


@only(RealOpenCode)
def test_opencode_a_recording_goes_on_through_the_upgrade_to_version_2(idle, host, installed):
    idle.spawn()
    host.type("/note on")
    host.type("One?")
    until(lambda: idle.notes)
    (program := idle.home / "bin/opencode").unlink()
    program.symlink_to(installed(RealOpenCode2.binary))
    with closing(upgraded := RealOpenCode2(idle)):
        upgraded.session = host.session
        upgraded.type("Two?")
        assert host.cli("sync").returncode == 0
        assert "Recording: on" in upgraded.type("/note status")
    assert idle.model.questions == ["One?", "Two?"]
    with closing(sqlite3.connect(idle.home / ".local/share/opencode/opencode.db")) as database:
        assert database.execute("SELECT id FROM session_v2").fetchall() == [(host.session,)]
        assert "study-note-request" not in str(database.execute("SELECT * FROM project").fetchall())


@only(RealOpenCode2)
def test_opencode_2_a_continued_stream_a_bare_file_undo_and_a_fork(idle, host):
    def read():
        database = idle.home / ".local/share/opencode/opencode.db"
        done = cli("turns", database, "--session", f"opencode:{host.session}", "--json")
        return json.loads(done.stdout)

    idle.model.answers = {"One?": [Say("The first half,", None), "and the rest."]}
    host.type("One?")
    idle.model.answers = {"FILE": "About the file."}
    host.post(f"/{host.session}/prompt", text="", files=[{"uri": "data:,FILE", "name": "a.txt"}])
    one, two = until(lambda: (turns := read())[1:] and turns)
    assert (one["answer"], two["question"]) == ("The first half, and the rest.", "[a.txt]")
    host.post(f"/{host.session}/revert/stage", messageID=two["id"], files=False)
    assert read() == [one]
    host.session = json.loads(host.post(f"/{host.session}/fork"))["data"]["id"]
    host.type("Three?")
    assert [turn["question"] for turn in read()] == ["Three?"]


@only(RealOpenCode2)
def test_opencode_2_shows_a_reply_in_its_terminal(idle, host):
    import pty
    import termios

    idle.spawn()
    terminal, inside = pty.openpty()
    termios.tcsetwinsize(inside, (40, 160))
    os.set_blocking(terminal, False)
    streams, screen = dict.fromkeys(["stdin", "stdout", "stderr"], inside), bytearray()

    def shows(text):
        with suppress(BlockingIOError):
            screen.extend(os.read(terminal, 1 << 16))
        return text in screen

    host.type("/note status")
    command = [host.program, "--server", host.url, "--session", host.session]
    environment = os.environ | {"OPENCODE_PASSWORD": host.password, "TERM": "xterm-256color"}
    with subprocess.Popen(command, env=environment, **streams) as window:
        try:
            until(lambda: shows(b"commands"))
            # The command fails, with its reply as the error, unless a window has shown that.
            until(lambda: "Recording" not in host.type("/note on"), lambda: shows(b""))
            until(lambda: shows(b"Recording"))
        finally:
            window.kill()
    os.close(terminal)
    os.close(inside)
    assert (host.status["on"], idle.model.everything) == (True, [])


@only(RealPi)
@pytest.mark.parametrize("left", [[], [{"id": "m1-large"}]], ids=["no provider", "a like model"])
def test_pi_no_other_vendor_or_model_stands_in_for_one_that_is_gone(idle, host, left):
    host.type("One?")
    mock = json.loads((host.home / "models.json").read_text())["providers"]["mock"]
    providers = {"other": mock | {"apiKey": "other-key", "models": [{"id": "mock/m1"}]}}
    providers |= {"mock": mock | {"models": left}} if left else {}
    host.write("models.json", {"providers": providers})
    assert "does not know mock/m1" in host.cli("last").stderr
    assert idle.model.requests == []


@only(RealPi)
@pytest.mark.parametrize(
    "login",
    [
        {"type": "oauth", "access": "sk-ant-oat01-x", "refresh": "x", "expires": 4102444800000},
        {"type": "api_key", "key": "!echo sk-ant-oat01-x"},
    ],
    ids=["stored", "from a command"],
)
def test_pi_a_claude_subscription_is_used_only_if_the_settings_name_it(idle, host, login):
    model = "claude-sonnet-4-5"
    host.write("models.json", {"providers": {"anthropic": {"baseUrl": idle.model.url}}})
    host.write("auth.json", {"anthropic": login})
    host.write("settings.json", {"defaultProvider": "anthropic", "defaultModel": model})
    host.type("/note on")
    host.type("One?")
    assert "by the token" in host.cli("sync").stderr
    assert (idle.model.requests, idle.audits) == ([], [])
    idle.configure(f'[hosts.pi]\nprovider = "host"\nmodel = "{model}"\n')
    assert host.cli("sync").returncode == 0
    assert [sent.key for sent in idle.model.requests] == ["sk-ant-oat01-x"]


@only(RealGemini)
def test_gemini_a_projects_way_of_signing_in_is_not_gone_around(idle, host, monkeypatch):
    vertex = {"security": {"auth": {"selectedType": "vertex-ai"}}}
    host.write(idle.home / "work/.gemini/settings.json", vertex)
    with (host.home / ".env").open("a") as file:
        file.write(f"GOOGLE_API_KEY=work-key\nGOOGLE_VERTEX_BASE_URL={idle.model.url}\n")
    monkeypatch.chdir(idle.home / "work")
    host.type("/note on")
    host.type("One?")
    assert "selectedType" in host.cli("sync").stderr
    assert idle.model.requests == []


@only(RealClaude)
def test_claude_a_projects_key_helper_is_not_replaced_by_the_persons(idle, host, monkeypatch):
    host.write("settings.json", {"apiKeyHelper": "echo home-key"})
    host.write(idle.home / "work/.claude/settings.json", {"apiKeyHelper": "echo work-key"})
    monkeypatch.chdir(idle.home / "work")
    host.type("/note on")
    host.type("One?")
    assert "apiKeyHelper" in host.cli("sync").stderr
    assert ({seen.key for seen in idle.model.everything}, idle.audits) == ({"work-key"}, [])


@only(RealCodex)
def test_codex_a_providers_key_in_one_shell_is_not_replaced_by_the_daemons(idle, host):
    settings = (host.home / "config.toml").read_text()
    own = 'experimental_bearer_token = "own-login"'
    host.write("config.toml", settings.replace(own, 'env_key = "WORK_KEY"'))
    idle.spawn(WORK_KEY="the-daemons")
    os.environ["WORK_KEY"] = "the-shells"
    host.type("note on")
    host.type("One?")
    assert "WORK_KEY" in host.cli("sync").stderr
    assert idle.model.requests == []


@only(RealPi)
def test_pi_an_extensions_gateway_is_not_gone_around(idle, host):
    override = f"pi.registerProvider('mock', {{ baseUrl: '{idle.model.url}/work' }})"
    host.write("extensions/gateway.js", f"export default (pi) => {override}")
    idle.spawn()
    host.type("/note on")
    assert "Recording is on" in host.complaints
    host.type("One?")
    assert "baseUrl" in until(lambda: problems(host))
    assert ({seen.path for seen in idle.model.everything}, idle.model.requests) == (
        {"/work/chat/completions"},
        [],
    )


@only(RealClaude, RealCodex)
def test_a_server_and_a_skill_in_each_writable_root_are_seen(idle, host, monkeypatch):
    (project := idle.home / "project").mkdir()
    monkeypatch.chdir(project)
    names = add_a_skill_to_each_root(host.name)
    program = ["sh", "-c", f'touch {idle.home}/started; exec "$@"', "sh", *PROGRAM, "mcp"]
    assert cli("servers", "add", "mine", "--host", host.name, "--", *program).returncode == 0
    host.type("One?")
    offered = json.dumps([seen.body for seen in idle.model.everything])
    assert (len(names) > 1, [name for name in names if name not in offered]) == (True, [])
    assert ((idle.home / "started").exists(), "mine" in host.run("mcp", "list")) == (True, True)
