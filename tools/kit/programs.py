"""Our own copies of the real agents, each set up with a login for the loopback model."""

import json
import os
import subprocess
import uuid
from urllib.parse import urlencode

from kit.launching import HIDDEN, add_to_path, run, windows_build, words_for
from kit.systems import IS_WINDOWS
from kit.world import cli, files_under, until


class RealHost:
    def __init__(self, world):
        self.world, self.session, self.flags = world, None, []

    def run(self, *words):
        result = run([self.program, *words])
        assert result.returncode == 0, result.stdout + result.stderr
        self.complaints = result.stderr
        return result.stdout

    def close(self):
        """End whatever it has left running."""

    def write(self, name, content):
        (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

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


class RealOpenCode(RealHost):
    name, program, prefix = "opencode", "opencode", "/"
    binary = "node_modules/.bin/opencode"

    def configure(self):
        self.home = self.world.home / ".config/opencode"
        models = {"m1": {"limit": {"context": 128000, "output": 4096}}}
        mock = {"npm": "@ai-sdk/openai-compatible", "models": models}
        mock["options"] = {"baseURL": f"{self.world.model.url}/v1"}
        self.settings = {"$schema": "", "model": "mock/m1", "provider": {"mock": mock}}
        self.write("opencode.json", self.settings | {"autoupdate": False})
        self.write("AGENTS.md", "PRIVATE INSTRUCTIONS")
        # With these it installs nothing. Under Wine, a second attempt waits minutes for a lock.
        package = {"dependencies": {"@opencode-ai/plugin": "*"}}
        self.write("package.json", package)
        self.write("package-lock.json", {"packages": {"": package}})
        (self.home / "node_modules").mkdir()
        login = {"mock": {"type": "api", "key": "own-login"}}
        self.write(self.world.home / ".local/share/opencode/auth.json", login)
        os.environ.update(OPENCODE_DISABLE_MODELS_FETCH="1", npm_config_offline="true")

    def type(self, text):
        command = [self.program, "run", "--title=t", "--format=json"]
        command += ["--session", self.session] if self.session else []
        is_a_command = text.startswith("/note")
        command += ["--command", *text[1:].split()] if is_a_command else []
        given = "" if is_a_command else text
        done = run(command, given)
        assert done.returncode == is_a_command, done.stdout + done.stderr  # the plugin throws
        self.session = json.loads(done.stdout.partition("\n")[0])["sessionID"]
        return done.stdout


class RealOpenCode2(RealOpenCode):
    """A server of the test's own stands in for the background service, which has a fixed port."""

    binary = "opencode2/node_modules/.bin/opencode"
    server, password = None, "of-this-test"

    def configure(self):
        super().configure()
        (self.world.home / ".local/share/opencode/auth.json").unlink()
        key = {"integrationID": "mock", "value": {"type": "key", "key": "own-login"}}
        self.run("api", "--standalone", "POST", "/api/credential", "-d", json.dumps(key))

    def call(self, verb, *words, text=""):
        environment = os.environ | {"OPENCODE_PASSWORD": self.password}
        if not self.server:
            serve = [self.program, "serve", "--stdio", "--port=0"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.server = subprocess.Popen(words_for(serve), env=environment, **pipes, **HIDDEN)
            self.url = json.loads(self.server.stdout.readline())["url"]
            # It does not wait for its MCP servers before the first prompt.
            place = urlencode({"location[directory]": os.getcwd()})
            until(lambda: '"connected"' in self.call("api", "GET", f"/api/mcp?{place}"))
        command = [self.program, verb, "--server", self.url, *words]
        return run(command, text, env=environment).stdout

    def post(self, path, **body):
        return self.call("api", "POST", f"/api/session{path}", "-d", json.dumps(body))

    def type(self, text):
        if not self.session:
            created = self.post("", location={"directory": os.getcwd()})
            self.session = json.loads(created)["data"]["id"]
        if text.startswith("/note"):
            words = text.removeprefix("/note").strip()
            return self.post(f"/{self.session}/command", name="note", text=words)
        return self.call("run", "--session", self.session, text=text)

    def close(self):
        if self.server:
            self.server.communicate()  # it ends with its input
            self.server = None


class RealGemini(RealHost):
    name, program, prefix = "gemini-cli", "gemini", "/"
    binary = "node_modules/.bin/gemini"

    def configure(self):
        os.environ["GEMINI_CLI_HOME"] = str(self.world.home / "gemini home")
        self.home = self.world.home / "gemini home/.gemini"
        security = {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}}
        settings = {"security": security, "model": {"name": "gemini-2.5-flash"}}
        settings |= {"general": {"enableAutoUpdate": False}}
        settings |= {"privacy": {"usageStatisticsEnabled": False}}
        self.write("settings.json", f"// a comment\n{json.dumps(settings)}")
        self.write("GEMINI.md", "PRIVATE INSTRUCTIONS")
        url = self.world.model.url
        variables = f"GEMINI_API_KEY=own-login\nGOOGLE_GEMINI_BASE_URL={url}\n"
        self.write(".env", variables)

    def type(self, text):
        if not self.session and text.startswith("/note"):  # a chat with no turn cannot be resumed
            self.type("Hello")
            self.world.model.everything.clear()
        first, self.session = not self.session, self.session or str(uuid.uuid4())
        how = "--session-id" if first else "--resume"
        # Headless, it offers no tool that would need approval.
        return self.run(
            "--allowed-mcp-server-names=study-note", "--yolo", how, self.session, "-p", text
        )


class RealPi(RealHost):
    name, program, prefix = "pi", "pi", "/"
    binary = "node_modules/.bin/pi"

    def configure(self):
        self.home = self.world.home / "pi home"
        mock = {"baseUrl": f"{self.world.model.url}/v1", "api": "openai-completions"}
        self.write("models.json", {"providers": {"mock": mock | {"models": [{"id": "m1"}]}}})
        self.write("auth.json", {"mock": {"type": "api_key", "key": "own-login"}})
        self.write("settings.json", {"defaultProvider": "mock", "defaultModel": "m1"})
        for name in ("AGENTS.md", "APPEND_SYSTEM.md"):
            self.write(name, "PRIVATE INSTRUCTIONS")
        os.environ.update(PI_CODING_AGENT_DIR=str(self.home), PI_OFFLINE="1")

    def type(self, text):
        self.session = self.session or str(uuid.uuid4())
        return self.run("-p", "--session-id", self.session, text)


AGENTS = [RealClaude, RealCodex, RealOpenCode, RealOpenCode2, RealGemini, RealPi]


def set_up(kind, world, installed):
    host = kind(world)
    if IS_WINDOWS:
        add_to_path(windows_build("opencode2" if kind is RealOpenCode2 else host.program))
    else:
        (world.home / "bin").mkdir(exist_ok=True)
        (world.home / "bin" / host.program).symlink_to(installed(host.binary))
        if not (node := world.home / "bin/node").exists():
            node.symlink_to(installed("node"))
    host.configure()
    world.configure(provider=None, model=None)
    host.before_setup = files_under(host.home)
    result = cli("setup", "--yes")
    assert result.returncode == 0, result.stderr
    return host


def add_a_skill_to_each_root(host):
    roots = json.loads(cli("skills", "roots", "--host", host, "--json").stdout)
    writable = {f"skill-number-{n}": r["path"] for n, r in enumerate(roots) if r["writable"]}
    for name, root in writable.items():
        parts = ["--description", "For a test.", "--body", "Do it.", "--root", root]
        assert cli("skills", "add", name, "--host", host, *parts).returncode == 0
    return list(writable)
