"""The real Claude Code and the real Codex, against a loopback model."""

import json
import os
import subprocess
import uuid

import pytest

from kit.codex import CodexLog
from kit.exports import two_years
from kit.model import HANG_UP, Hold, Refuse
from kit.world import cli, files_under, until


class RealHost:
    def __init__(self, world):
        self.world, self.session, self.flags = world, None, []

    def run(self, *words):
        command = [self.program, *words]
        result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def cli(self, *words):
        return cli(*words, "--session", f"{self.name}:{self.session}")

    @property
    def status(self):
        return self.world.send("status", host=self.name, session=self.session)["data"][
            "conversations"
        ][0]


class RealClaude(RealHost):
    name, program, prefix = "claude-code", "claude", "/"
    binary = "node_modules/@anthropic-ai/claude-code-*/claude"

    def configure(self):
        self.home = self.world.home / "claude home"
        self.home.mkdir()
        login = {"accessToken": "own-login", "refreshToken": "x", "expiresAt": 4102444800000}
        login |= {"scopes": ["user:inference", "user:profile"], "subscriptionType": "pro"}
        (self.home / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
        (self.home / "CLAUDE.md").write_text("PRIVATE INSTRUCTIONS")
        os.environ.update(
            CLAUDE_CONFIG_DIR=str(self.home),
            ANTHROPIC_BASE_URL=self.world.model.url,
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            CLAUDE_CODE_TMPDIR=str(self.world.home),
            CLAUDE_CODE_MCP_STARTUP_WAIT_MS="60000",  # or a busy machine's turn goes without us
            DISABLE_AUTOUPDATER="1",
        )

    def type(self, text):
        first, self.session = not self.session, self.session or str(uuid.uuid4())
        return self.run("-p", "--session-id" if first else "--resume", self.session, text)


class RealCodex(RealHost):
    name, program, prefix = "codex", "codex", ""
    binary = "node_modules/@openai/codex-*/vendor/*/bin/codex"

    def configure(self):
        self.home = self.world.home / "codex home"
        (self.home / "skills/private").mkdir(parents=True)
        skill = "---\nname: private\ndescription: x\n---\nPRIVATE INSTRUCTIONS"
        (self.home / "skills/private/SKILL.md").write_text(skill)
        (self.home / "config.toml").write_text(
            'model = "gpt-5.5"\nmodel_provider = "mock"\nanalytics.enabled = false\n'
            "features.plugins = false\n"
            f'[model_providers.mock]\nname = "Mock"\nbase_url = "{self.world.model.url}/v1"\n'
            'wire_api = "responses"\nexperimental_bearer_token = "own-login"\n'
        )
        os.environ["CODEX_HOME"] = str(self.home)

    def type(self, text):
        flags = ["--json", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"]
        output = self.run(
            "exec", *self.flags, *flags, *(["resume", self.session] if self.session else []), text
        )
        self.session = json.loads(output.partition("\n")[0])["thread_id"]
        return output


@pytest.fixture(params=[RealClaude, RealCodex], ids=["claude-code", "codex"])
def host(request, idle, installed):
    host = request.param(idle)
    (idle.home / "bin").mkdir()
    (idle.home / "bin" / host.program).symlink_to(installed(host.binary))
    host.configure()
    idle.configure(provider=None, model=None)
    host.before_setup = files_under(host.home)
    result = cli("setup", "--yes")
    assert result.returncode == 0, result.stderr
    return host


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
    assert sent.headers["authorization"] == "Bearer own-login"
    assert not sent.body.get("tools")
    assert "PRIVATE" not in json.dumps(sent.body)
    offered = json.dumps([seen.body for seen in model.everything])
    assert "study-note-quiz" in offered
    assert "next_question" in offered or "tool_search" in offered
    assert not [seen for seen in model.everything if "note on python" in json.dumps(seen.body)]
    assert not [name for name, data in files_under(host.home).items() if b"pinned_topic" in data]
    (listed,) = json.loads(cli("list", "--json").stdout)
    assert (listed["id"], listed["note"]) == (f"{host.name}:{host.session}", str(note))

    assert cli("uninstall", "--yes").returncode == 0
    after = files_under(host.home)
    assert not [name for name in added & after.keys() if "note" in name or "hooks" in name]
    assert b"study" not in after.get("config.toml", b"")


def test_its_login_writes_the_notes_from_an_export_if_the_person_says_so(idle, host):
    options = ["--match", "closure", "--host", host.name, "--model", "chosen-model", "--yes"]
    done = cli("import", two_years(idle.home), *options)
    assert "1 request to chosen-model, through" in done.stdout
    (sent,) = idle.model.requests
    assert (sent.headers["authorization"], sent.body["model"]) == (
        "Bearer own-login",
        "chosen-model",
    )
    assert (len(idle.notes), bool(sent.body.get("tools"))) == (1, False)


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
    assert (len(idle.notes), len(model.requests), len(idle.audits)) == (1, 3, 4)

    for end_it in (lambda: host.cli("off"), daemon.terminate):
        host.cli("on")
        hold = model.will(Hold())
        host.type("Two?")
        assert hold.reached.wait(60)
        (child,) = children(daemon.pid)
        end_it()
        until(lambda child=child: not os.path.exists(f"/proc/{child}"))


def only(kind):
    return pytest.mark.parametrize("host", [kind], ids=[kind.name], indirect=True)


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
