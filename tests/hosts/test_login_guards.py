"""The keyless routes' guards, with a script in place of the host's program."""

import json
import os
import sys
from pathlib import Path

import pytest

from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.gemini_cli import GeminiCliLog
from kit.launching import python_program
from kit.model import Hold
from kit.opencode import OpenCode2Log
from kit.world import PATIENCE, cli, until
from study_note.hosts.agents.claude_code.login import ClaudeLogin
from study_note.hosts.agents.claude_code.variables import VARIABLES
from study_note.hosts.agents.codex.login import CodexLogin
from study_note.hosts.agents.gemini_cli.login import GeminiCliLogin
from study_note.hosts.agents.opencode.hook import OpenCodeHook

FLAGS = " ".join(ClaudeLogin.isolation_flags)


def stand_in(world, name, usage, body=""):
    """Put a program in the PATH that prints `usage` for `--help`, and otherwise runs `body`."""
    helping = f"import sys\nif '--help' in sys.argv: print({usage!r}); sys.exit()\n"
    python_program(world.home / "bin" / name, helping + body)


def printing(*events):
    return "".join(f"print({json.dumps(event)!r})\n" for event in events)


@pytest.fixture
def claude(idle):
    def install(usage=FLAGS, body="sys.exit(1)"):
        stand_in(idle, "claude", usage, body)

    idle.configure(provider=None, model=None)
    idle.start()
    return install


def asked(world, environment=None):
    chat = world.conversation(ClaudeLog)
    chat.ok("on", endpoint=VARIABLES.describe(environment or {}))
    chat.turn("One?")
    return chat


def test_a_missing_program_or_flag_is_refused_with_the_reason(idle, claude):
    chat = asked(idle)
    assert "cannot find `claude`" in chat.refused("sync")
    claude(usage=FLAGS.replace("--safe-mode", ""))
    assert "lacks --safe-mode" in chat.refused("sync")
    assert (chat.status["waiting"], idle.audits) == (1, [])


def test_a_gateway_set_in_one_terminal_makes_turns_wait_until_it_is_in_the_settings(idle, claude):
    claude(body=SKIPS)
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


WAITS_IN_A_CHILD = """
import subprocess
asking = "import sys, urllib.request as r; r.urlopen(sys.argv[1], sys.argv[2].encode()).read()"
body = '{{"stream": true, "messages": [{{"content": "Wait"}}]}}'
subprocess.run([sys.executable, "-c", asking, "{url}/v1/chat/completions", body])
"""


def test_a_request_that_is_called_off_leaves_no_grandchild(idle, claude):
    idle.model.answers = {"Wait": (hold := Hold())}
    claude(body=WAITS_IN_A_CHILD.format(url=idle.model.url))
    chat = asked(idle)
    idle.until(hold.reached.is_set, step=0)
    chat.ok("off")
    assert hold.hung_up.wait(PATIENCE)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_timeouts_leave_no_child_or_grandchild(idle, claude):
    script = f"sleep 600 & echo $$ $! >> {idle.home}/pids; wait"
    claude(body=f"import os; os.execlp('sh', 'sh', '-c', {script!r})")
    idle.configure(timeout_ms=500)
    chat = asked(idle)
    idle.until(lambda: chat.status["failed"])

    def is_alive(pid):
        stat = Path(f"/proc/{pid}/stat")
        return os.path.exists(stat) and " Z " not in stat.read_text()

    pids = (idle.home / "pids").read_text().split()
    assert until(lambda: pids and not any(map(is_alive, pids)))


SKIPS = printing({"result": '{"action":"skip"}'})
# Keeps the environment of the request, but not that of `auth status`.
RECORDS = f"""
import os, pathlib
if sys.argv[1] == "auth": sys.exit()
(pathlib.Path.home() / "env").write_text(ascii(dict(os.environ)))
(pathlib.Path.home() / "words").write_text(" ".join(sys.argv))
{SKIPS}"""


def asked_by(world, provider, credential, **environment):
    """Consent comes from a terminal, so only the log tells where the answer came from."""
    chat = world.conversation(ClaudeLog)
    chat.log.write({"type": "api-request-route", "provider": provider, "credential": credential})
    chat.turn("Earlier?")
    (world.home / ".claude/settings.json").write_text(json.dumps({"env": environment}))
    world.clock.advance(1)
    chat.ok("on")
    chat.turn("One?")
    return chat


@pytest.mark.parametrize(
    ("provider", "credential", "environment"),
    [
        ("anthropic", "key", {"ANTHROPIC_API_KEY": "k"}),
        ("anthropic", "token", {"ANTHROPIC_AUTH_TOKEN": "t"}),
        ("bedrock", "cloud", {"CLAUDE_CODE_USE_BEDROCK": "1"}),
        ("mantle", "cloud", {"CLAUDE_CODE_USE_MANTLE": "1"}),
        ("vertex", "cloud", {"CLAUDE_CODE_USE_VERTEX": "1"}),
        ("anthropicAws", "cloud", {"CLAUDE_CODE_USE_ANTHROPIC_AWS": "1"}),
        ("other", "cloud", {"CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": "1"}),
    ],
)
def test_the_logs_provider_and_credential_must_be_the_daemons(
    idle, claude, provider, credential, environment
):
    claude(body=SKIPS)
    chat = asked_by(idle, provider, credential)
    assert next(iter(environment)) in chat.refused("sync")
    assert next(iter(environment)) in cli("import", chat.log.path, "--yes").stdout
    assert not idle.audits
    (idle.home / ".claude/settings.json").write_text(json.dumps({"env": environment}))
    chat.ok("sync")


WAITS_FOR_ITS_STATUS = """
from urllib.request import urlopen
if sys.argv[1] == "auth":
    body = b'{{"stream": true, "messages": [{{"content": "Wait"}}]}}'
    urlopen("{url}/v1/chat/completions", body).read()
"""


def test_sync_tries_again_if_an_attempt_from_before_the_fix_fails_after_it(idle, claude):
    idle.model.answers = {"Wait": (hold := Hold())}
    claude(body=WAITS_FOR_ITS_STATUS.format(url=idle.model.url) + SKIPS)
    chat = asked_by(idle, "anthropic", "token")
    idle.until(hold.reached.is_set, step=0)
    moment = idle.clock.now()
    idle.clock.now = lambda: moment  # so that no backoff runs out
    settings = {"env": {"ANTHROPIC_AUTH_TOKEN": "t"}}
    (idle.home / ".claude/settings.json").write_text(json.dumps(settings))
    chat.say("sync", wait=False)
    hold.release.set()
    assert until(lambda: chat.status["waiting"] == 0)
    assert chat.status["failed"] == 0


def test_a_cloud_with_its_own_base_url_is_accepted(idle, claude):
    claude(body=SKIPS)
    cloud = {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": "http://127.0.0.1:9"}
    asked_by(idle, "customEndpoint", "cloud", **cloud).ok("sync")


def test_an_old_log_is_known_to_be_from_a_cloud_by_its_message_ids(idle, claude):
    claude(body=SKIPS)
    log = ClaudeLog(idle.home)
    log.ask("One?")
    log.record("assistant", message={"id": "msg_bdrk_01", "model": "m", "content": "So."})
    assert "CLAUDE_CODE_USE_BEDROCK" in cli("import", log.path, "--yes").stdout
    assert not idle.audits


@pytest.mark.parametrize(
    ("common", "variable"),
    [
        ({}, "ANTHROPIC_API_KEY"),
        ({"CLAUDE_CODE_USE_BEDROCK": "1"}, "AWS_PROFILE"),
        ({"CLAUDE_CODE_USE_VERTEX": "1"}, "ANTHROPIC_VERTEX_PROJECT_ID"),
    ],
)
def test_another_key_or_cloud_account_makes_turns_wait(idle, claude, common, variable):
    claude(body=SKIPS)
    chat = asked(idle, common | {variable: "my-work-one"})
    own = {"env": common | {variable: "home"}}
    (idle.home / ".claude/settings.json").write_text(json.dumps(own))
    assert variable in chat.refused("sync")
    assert not idle.holds("my-work-one")


def test_the_daemons_own_key_and_home_do_not_choose_the_account(idle, claude):
    claude(body=RECORDS)
    idle.stop()
    idle.configure('[hosts.claude-code]\nhome = "~/.claude"\n')
    idle.spawn(ANTHROPIC_API_KEY="the-daemons", AWS_PROFILE="unrelated")
    for chat in (asked(idle), asked_by(idle, "anthropic", "login")):
        chat.ok("sync")
        given = (idle.home / "env").read_text()
        assert ("the-daemons" in given, "CLAUDE_CONFIG_DIR" in given) == (False, False)


def test_a_key_that_the_conversation_had_but_did_not_use_holds_nothing_up(idle, claude):
    claude(body=SKIPS)
    chat = idle.conversation(ClaudeLog)
    chat.log.write({"type": "api-request-route", "provider": "anthropic", "credential": "login"})
    chat.ok("on", endpoint=VARIABLES.describe({"ANTHROPIC_API_KEY": "unused"}))
    chat.learn("One?")
    assert len(idle.audits) == 1


def test_the_model_that_was_requested_is_asked_for(idle, claude):
    claude(body=RECORDS)
    chat = idle.recording(kind=ClaudeLog)
    chat.log.ask("One?")
    chat.log.say("So.", requestedModel="my-alias")
    chat.ok("sync")
    assert "--model=my-alias " in (idle.home / "words").read_text()


@pytest.mark.parametrize(
    ("said", "status", "remedy"),
    [
        ("You are out of extra usage", 400, "Add credit"),
        ("Server is limiting requests (not your usage limit) · Rate limit reached", 429, "pass"),
        ("Unable to connect to API: Self-signed certificate detected", None, "NODE_EXTRA_CA_CERTS"),
    ],
)
def test_claude_codes_failures_are_told_apart(idle, claude, said, status, remedy):
    envelope = {"is_error": True, "result": said, "api_error_status": status}
    claude(body=printing(envelope) + "sys.exit(1)")
    chat = asked(idle)
    assert remedy in until(lambda: chat.problems)


@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        ("Your access token could not be refreshed. Please log out and sign in again.", "Sign in"),
        ("Your workspace is out of credits.", "Add credit"),
        ("You hit your spend cap set by the owner of your workspace.", "Add credit"),
        ("To use Codex with your ChatGPT plan, upgrade to Plus.", "Add credit"),
        ('{"error":{"message":"No such model"}}', "HTTP 400"),
        ("workspace routing discovery failed", "cannot reach"),
        ("unexpected status 429: ask for a quota increase", "may pass"),
    ],
)
def test_codexs_failures_are_told_apart(idle, claude, said, remedy):
    failure = printing({"type": "turn.failed", "error": {"message": said}})
    models = printing({"models": [{"slug": "m", "supported_reasoning_levels": []}]})
    body = f"if 'models' in sys.argv: {models}else: {failure}"
    stand_in(idle, "codex", " ".join(CodexLogin.isolation_flags), body)
    chat = idle.recording(kind=CodexLog)
    chat.turn("One?")
    assert remedy in until(lambda: chat.problems)


GEMINI_SKIPS = printing(
    {"type": "message", "role": "assistant", "content": '{"action":"skip"}'},
    {"type": "result", "status": "success", "stats": {}},
)


def gemini_chat(world, auth_type, body=GEMINI_SKIPS, **environment):
    stand_in(world, "gemini", " ".join(GeminiCliLogin.isolation_flags), body)
    chat = world.conversation(GeminiCliLog)
    settings = {"security": {"auth": {"selectedType": auth_type}}}
    (world.home / ".gemini/settings.json").write_text(json.dumps(settings))
    chat.ok("on", endpoint=GeminiCliLogin.variables.describe(environment))
    chat.turn("One?")
    return chat


def test_gemini_a_google_login_is_used_only_if_the_settings_name_it(idle, claude):
    chat = gemini_chat(idle, "oauth-personal")
    assert ("Google login" in chat.refused("sync"), idle.audits) == (True, [])
    idle.configure('[hosts.gemini-cli]\nprovider = "host"\nmodel = "m"\n')
    chat.ok("sync")


USES_THE_KEY_FILE = """
import os, pathlib
assert pathlib.Path(os.environ["GEMINI_CLI_HOME"], ".gemini/gemini-credentials.json").read_text()
assert {os.environ[name] for name in ("TMPDIR", "TEMP", "TMP")} == {os.environ["GEMINI_CLI_HOME"]}
sys.exit(401)
"""


def test_gemini_borrows_the_stored_key_and_its_exit_status_is_the_http_one(idle, claude):
    (key := idle.home / ".gemini/gemini-credentials.json").parent.mkdir()
    key.write_text("stored")
    chat = gemini_chat(idle, "gemini-api-key", USES_THE_KEY_FILE)
    assert ("Sign in" in until(lambda: chat.problems), key.read_text()) == (True, "stored")


@pytest.mark.parametrize("variable", ["GOOGLE_CLOUD_PROJECT_ID", "GOOGLE_CLOUD_QUOTA_PROJECT"])
def test_gemini_another_cloud_project_makes_turns_wait(idle, claude, variable):
    chat = gemini_chat(idle, "vertex-ai", **{variable: "work"})
    assert variable in chat.refused("sync")
    (idle.home / ".gemini/.env").write_text(f"{variable}=work\n")
    chat.ok("sync")


def test_claude_a_gateways_headers_in_one_terminal_make_turns_wait(idle, claude):
    claude(body=SKIPS)
    chat = asked(idle, {"ANTHROPIC_CUSTOM_HEADERS": "X-Team: work"})
    assert "ANTHROPIC_CUSTOM_HEADERS" in chat.refused("sync")


def test_opencode_1_does_not_write_for_an_answer_of_version_2(idle, claude):
    stand_in(idle, "opencode", "--pure")
    chat = idle.recording(kind=OpenCode2Log)
    chat.turn("One?")
    assert ("is OpenCode 1" in chat.refused("sync"), idle.audits) == (True, [])


def test_opencode_off_works_however_many_providers_and_models_are_described(idle, claude):
    models = {f"model-{number}": {"headers": {"X": "y"}} for number in range(50)}
    providers = {f"p{number}": {"api": "url", "models": models} for number in range(200)}
    chat = idle.recording(kind=OpenCode2Log)
    chat.ok("off", endpoint=OpenCodeHook().endpoint({}, {"providers": providers}))
    assert not chat.status["on"]
