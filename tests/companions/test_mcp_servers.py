"""`servers`: the agents' MCP servers, with secrets hidden and every other byte kept."""

import json
import os
import subprocess
import sys
import tomllib

import pytest
import yaml
from mcp.types import ElicitResult

from kit.launching import node_program, provide_node
from kit.systems import IS_WINE, only_windows
from kit.tools import using
from kit.world import PROGRAM, cli, files_under
from study_note.companions import secrets
from study_note.hosts.contracts.extensions import Launch
from study_note.system import native
from study_note.text.errors import UsageError

FILES = {
    "claude-code": ".claude.json",
    "codex": ".codex/config.toml",
    "dsh": ".dsh/cordis.patch.yml",
}
THEIRS = {
    "claude-code": """{
    "numStartups":   3, "name": "\\u00e9",
    "mcpServers": {
        "old": {"command": "run-old", "args": ["--token", "s3cret", "-v"],
                "env": {"KEY": "s3cret", "MODE": "a"}, "timeout": 5},
        "last": {"type": "http", "url": "https://x.example/mcp?key=s3cret"}
    }
}
""",
    "codex": """# mine
model  =  "gpt"   # spaced

[mcp_servers.old]
command = "run-old"  # why
args = [
  "--token", "s3cret",

  "-v",
]
timeout = 5

[mcp_servers.old.env]
KEY = "s3cret"
MODE = "a"

# about the last
[mcp_servers.last]
url = "https://x.example/mcp?key=s3cret"
""",
    "dsh": """# mine
- id: other
  disabled: !!js process.env.X
- insert:
    - id: a
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: old
        command: run-old  # why
        args:
          - --token
          - s3cret
          - -v
        env: {KEY: s3cret, MODE: a}
        timeout: 5
    # about the last
    - id: b
      name: '@deepseek-ai/dsh-mcp-client'
      config: {serverName: last, url: 'https://x.example/mcp?key=s3cret'}
""",
}
SAVED = {
    "plain": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
}
every_host = pytest.mark.parametrize("host", FILES)


def settings(home, host, text):
    (path := home / FILES[host]).parent.mkdir(exist_ok=True)
    (home / ".claude").mkdir(exist_ok=True)
    if text is not None:
        path.write_bytes(text.encode())
    return path


def servers(host, verb, *words):
    done = cli("servers", verb, "--host", host, "--json", *words)
    assert done.returncode == 0, done.stderr
    assert "s3cret" not in done.stdout + done.stderr
    return json.loads(done.stdout)


def entries(host, path):
    """Read a file as its host would."""
    text = path.read_text(encoding="utf-8-sig")
    if host == "dsh":
        rows = (row for item in yaml.load(text, yaml.BaseLoader) for row in item.get("insert", []))
        return {row["config"]["serverName"]: row["config"] for row in rows}
    return json.loads(text)["mcpServers"] if host != "codex" else tomllib.loads(text)["mcp_servers"]


@every_host
@pytest.mark.parametrize("saved", [*SAVED.values(), lambda _: None], ids=[*SAVED, "absent"])
def test_adding_and_removing_gives_the_same_bytes_back(home, host, saved):
    path = settings(home, host, text := saved(THEIRS[host]))
    awkward = ['a "b" \\ $HOME', "#: [x]\n闭包", ""]
    servers(host, "add", "new", "--env", "KEY=s3cret=", "--", "run", *awkward)
    servers(host, "add", "web", "--url", "http://127.0.0.1:1/m", "--header", "X-Key: s3cret")
    stored = entries(host, path)
    assert (stored["new"]["args"], stored["new"]["env"]) == (awkward, {"KEY": "s3cret="})
    assert {"new", "web"} <= {each["name"] for each in servers(host, "list")}
    servers(host, "remove", "web", "--yes")
    with_new = path.read_bytes()
    copy = servers(host, "remove", "new", "--yes")["copy"]
    assert (path.read_bytes().decode() if path.exists() else None) == text
    assert (home / copy).read_bytes() == with_new
    assert IS_WINE or native.is_private((home / copy).parent)  # Wine inherits no access list


@every_host
@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_an_edit_keeps_secrets_and_touches_only_its_values(home, host, saved):
    path = settings(home, host, text := saved(THEIRS[host]))
    shown = servers(host, "show", "old")
    assert shown["args"] == ["--token", "[REDACTED]", "-v"]
    servers(host, "edit", "old", "--env", "MODE=b", "--env", "KEY=[REDACTED]")
    before, after = text.splitlines(True), path.read_bytes().decode().splitlines(True)
    assert sum(old != new for old, new in zip(before, after, strict=True)) == 1

    words = ["run-new", "-q", *shown["args"][:2]]
    servers(host, "edit", "old", "--unset", "MODE", "--env", "NEW=1", "--", *words)
    servers(host, "edit", "last", "--url", "https://x.example/v2?a=1&key=[REDACTED]")
    servers(host, "edit", "last", "--header", "X-Key=s3cret")
    old, last = entries(host, path).values()
    assert (old["command"], old["args"]) == ("run-new", ["-q", "--token", "s3cret"])
    assert (old["env"], int(old["timeout"])) == ({"KEY": "s3cret", "NEW": "1"}, 5)
    assert last["url"] == "https://x.example/v2?a=1&key=s3cret"
    assert servers(host, "show", "last")["headers"] == {"X-Key": "[REDACTED]"}


@every_host
@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_removing_asks_and_leaves_what_is_around(home, host, saved):
    path = settings(home, host, text := saved(THEIRS[host]))
    for answer in ("n\n", ""):
        assert cli("servers", "remove", "old", "--host", host, input=answer).returncode == 1
    assert path.read_bytes().decode() == text
    assert cli("servers", "remove", "old", "--host", host, input="y\n").returncode == 0
    left = path.read_bytes().decode()
    assert list(entries(host, path)) == ["last"]
    kept = [line for line in text.splitlines(True) if "last" in line or "mine" in line]
    assert [line for line in kept if line not in left] == []
    servers(host, "remove", "last", "--yes")
    assert servers(host, "list") == []


@pytest.mark.parametrize(
    "launch",
    [
        Launch("run", ["--api-key=s3cret", "--password", "s3cret with spaces"]),
        Launch("run", ["postgres://me:s3cret@db/x", "https://s3cret@git.example"]),
        Launch("npx", ["remote", "--header", "X-Anything: s3cret", "-H", "A:s3cret"]),
        Launch("docker", ["run", "-e", "ANY=s3cret", "GITHUB_PAT=s3cret"]),
        Launch(
            "sh", ["-c", "TOKEN='s3cret x' run --secret s3cret -H 'Authorization: Bearer s3cret'"]
        ),
        Launch("run", ["postgresql://u:s3cret/b#s3cret@db/x", "root:s3cret@tcp(db:3306)/x"]),
        Launch("run", ["scott/s3cret@db:1521/x", "-u", "me:s3cret", "-ps3cret", "--jwt", "s3cret"]),
        Launch(
            "run", ["--api-key s3cret", "Server=x;Password=one s3cret;", '{"apiKey" : "s3cret"}']
        ),
        Launch(
            "run", [r'"{\"braveApiKey\":\"s3cret\"}"', "wJalrXUtnFEMI/K7MDENG/bPxRfiCYs3cretKEY"]
        ),
        Launch("sh", ["-c", 'docker run -e DB=s3cret x --header "Authorization: Token s3cret"']),
        Launch("run", ["--config", '{"apiKey":"s3cret"}']),
        Launch(url="https://x.example/s/s3cret9a8b7c6d5e4f3a2b1c/mcp?a=s3cret#t=s3cret"),
    ],
)
def test_a_secret_is_hidden_wherever_it_is_and_comes_back(launch):
    hidden = secrets.hidden(launch)
    assert "s3cret" not in repr(hidden)
    assert secrets.restored(hidden, launch) == launch


def test_what_is_no_secret_is_shown():
    plain = Launch(
        "npx", ["-y", "@modelcontextprotocol/server-filesystem@2025.1.14", "--port", "80"]
    )
    assert secrets.hidden(plain) == plain
    paths = Launch("/Users/Ann/Library/Python3/bin/some-long-server", ["uvx", "ghcr.io/a/b@sha256"])
    assert secrets.hidden(paths) == paths
    url = Launch(url="https://auth.example.com:8443/v1/mcp")
    assert secrets.hidden(url) == url


@every_host
@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["add", "../x", "--", "run"], "cannot be a server's name"),
        (["add", "old", "--", "run"], "already"),
        (["add", "study-note", "--", "run"], "study-note setup"),
        (["add", "x"], "not both"),
        (["add", "x", "--url", "file:///etc/passwd"], "http://"),
        (["add", "x", "--env", "s3cret", "--", "run"], "NAME=VALUE"),
        (["edit", "old", "--url", "https://x.example"], "not both"),
        (["edit", "old", "--", "run", "--other", "[REDACTED]"], "real value"),
        (["edit", "old", "--unset", "NOPE"], "no variable or header"),
        (["edit", "old"], "Nothing to change"),
        (["show", "nobody"], "Nothing is called"),
        (["reload", "old"], "connect"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(home, run, capsys, host, words, said):
    settings(home, host, THEIRS[host])
    before = files_under(home)
    assert run("servers", words[0], "--host", host, *words[1:]) > 0
    complaint = capsys.readouterr().err
    assert (said in complaint, "s3cret" in complaint) == (True, False), complaint
    assert files_under(home) == before


@every_host
def test_a_broken_file_is_named_and_hides_no_other_hosts_servers(home, host):
    for each in FILES:
        settings(home, each, '{"s3cret": [' if each == host else THEIRS[each])
    before = files_under(home)
    listed, added = cli("servers", "list"), cli("servers", "add", "x", "--host", host, "--", "run")
    assert (listed.returncode, added.returncode, listed.stdout.count("run-old")) == (1, 1, 2)
    assert all(os.path.normpath(FILES[host]) in done.stderr for done in (listed, added))
    assert ("s3cret" in listed.stderr, files_under(home)) == (False, before)


def test_check_counts_tools_and_never_starts_a_projects_server(home):
    settings(home, "claude-code", None)
    project = {
        "mcpServers": {"theirs": {"command": sys.executable, "args": ["-c", "open('ran', 'w')"]}}
    }
    (home / ".mcp.json").write_text(json.dumps(project))
    servers("claude-code", "add", "good", "--", *PROGRAM, "mcp")
    servers("claude-code", "add", "missing", "--", "no-such-program")
    dying = [sys.executable, "-c", "import os; exit(os.getenv('K'))"]
    servers("claude-code", "add", "dies", "--env", "K=s3cret", "--", *dying)
    found = {
        s["name"]: (s["starts"], s["tools"]) for s in servers("claude-code", "list", "--check")
    }
    assert found == {
        "theirs": (None, None),
        "good": (True, 17),
        "missing": (False, None),
        "dies": (False, None),
    }
    assert not (home / "ran").exists()


def test_check_gives_no_arguments_to_a_shell(home):
    keeping = "require('node:fs').writeFileSync('words', JSON.stringify(process.argv.slice(2)))"
    node_program(home / "npm", "server", keeping)
    words = ['a" & echo x > ran & "b', "%PATH% 闭包"]
    servers("codex", "add", "a", "--", "server", *words)
    servers("codex", "list", "--check")
    assert (json.loads((home / "words").read_bytes()), (home / "ran").exists()) == (words, False)


@only_windows
def test_check_starts_what_npx_would_and_no_other_batch_file(home):
    provide_node()
    node, script = native.command_for(native.find_program("npx"))
    assert (os.path.basename(node), os.path.basename(script)) == ("node.exe", "npx-cli.js")
    (home / "own.cmd").write_text("@echo x > ran")
    servers("codex", "add", "own", "--", ".\\own.cmd")
    (found,) = servers("codex", "list", "--check")
    assert (found["starts"], (home / "ran").exists()) == (None, False)


def test_claude_a_projects_own_servers_are_found_by_its_path_with_slashes(home):
    own = {"projects": {home.as_posix(): {"mcpServers": {"local": {"command": "x"}}}}}
    settings(home, "claude-code", json.dumps(own))
    assert [each["name"] for each in servers("claude-code", "list")] == ["local"]


def test_an_agent_needs_confirmation_to_add_change_or_remove(home):
    path = settings(home, "codex", THEIRS["codex"])

    async def script(call, client):
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert (len(names), [name for name in names if "note" in name]) == (12, [])
        for tool, arguments in [
            ("server_add", {"name": "x", "command": "run", "args": ["--token", "s3cret"]}),
            ("server_edit", {"name": "old", "env": {"LD_PRELOAD": "x"}}),
            ("server_remove", {"name": "old"}),
        ]:
            before = path.read_bytes()
            refusal = (await call(tool, host="codex", **arguments))["error"]
            assert ("Ask the user" in refusal, "s3cret" in refusal) == (True, False)
            assert path.read_bytes() == before
            assert "error" not in await call(tool, host="codex", confirm=True, **arguments)
        listed = await call("server_list", host="codex")
        assert [each["name"] for each in listed["servers"]] == ["last", "x"]
        assert "s3cret" not in str(listed)

    using("manage", script)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_where_the_person_can_be_asked_the_models_word_does_not_count(home, mode):
    path, asked, answers = settings(home, "codex", ""), [], ["decline", "accept"]

    async def person(_, question):
        asked.append(question.message)
        return ElicitResult(action=answers.pop(0), content={})

    async def script(call, _):
        wanted = {"host": "codex", "name": "x", "command": sys.executable}
        assert "Nothing was changed" in (await call("server_add", confirm=True, **wanted))["error"]
        assert path.read_text() == ""
        assert (await call("server_add", **wanted))["name"] == "x"

    using("manage", script, elicitation_callback=person, mode=mode)
    assert [os.path.basename(sys.executable) in question for question in asked] == [True, True]


def test_setup_adds_tools_only_when_asked_and_remembers(idle, home):
    for folder in (".dsh", ".claude", ".codex", ".cursor", ".pi/agent", ".gemini"):
        (home / folder).mkdir(parents=True)
    before = files_under(home)

    def holding(text):
        return {name.split("/")[0] for name, data in files_under(home).items() if text in data}

    assert cli("setup", "--yes").returncode == 0
    assert holding(b"study-note-manage") | holding(b"study-note-deeptutor") == set()
    os.environ["DEEPTUTOR_REMOTE_HOME"] = "/far/away"
    assert cli("setup", "--yes", "--manage", "--deeptutor").returncode == 0
    del os.environ["DEEPTUTOR_REMOTE_HOME"]
    hosts = {".dsh", ".claude", ".codex", ".cursor", ".pi", ".gemini"}
    assert holding(b"study-note-manage") == holding(b"/far/away") - {"sn"} == hosts
    assert holding(b"name: study-note-deeptutor") == hosts
    assert "Nothing to change" in cli("setup", "--yes").stdout
    assert cli("setup", "--yes", "--no-manage").returncode == 0
    assert (holding(b"study-note-manage"), holding(b"study-note-deeptutor")) == (set(), hosts)
    assert cli("uninstall", "--yes").returncode == 0
    assert files_under(home) == before


def test_dsh_a_server_and_our_own_rows_can_go_in_either_order(idle, home):
    path = settings(home, "dsh", "# mine\n[]\n")
    cli("setup", "dsh", "--yes")
    servers("dsh", "add", "x", "--", "run")
    cli("uninstall", "--yes")
    assert list(entries("dsh", path)) == ["x"]
    servers("dsh", "remove", "x", "--yes")
    assert path.read_text() == "# mine\n[]\n"


def test_each_secret_goes_back_to_its_own_place():
    old = Launch("run", ["postgres://u:one@prod/db", "postgres://u:two@dev/db"])
    kept = secrets.restored(Launch("run", secrets.hidden(old).args[1:]), old)
    assert kept.args == ["postgres://u:two@dev/db"]
    with pytest.raises(UsageError, match="which secret"):
        secrets.restored(Launch("run", ["postgres://u:[REDACTED]@test/db"]), old)


SHARING = """- insert:
    - id: a
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: a
        command: x
        args: [yes, 010, !!js process.cwd()]  # why
        env: &shared
          T: s3cret
    - id: b
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: b
        command: y
        env: *shared
"""


def test_dsh_a_shared_or_computed_value_is_left_to_the_person(home, run, capsys):
    path, code = settings(home, "dsh", SHARING), "!!js process.cwd()"
    assert servers("dsh", "show", "a")["args"] == ["yes", "010", code]
    for verb, *words in [
        ["edit", "a", "--env", "T=new"],
        ["edit", "b", "--env", "T=new"],
        ["edit", "a", "--", "x", code],
        ["remove", "a", "--yes"],
    ]:
        assert run("servers", verb, "--host", "dsh", *words) == 1
        assert ("by hand" in capsys.readouterr().err, path.read_text()) == (True, SHARING)
    servers("dsh", "edit", "a", "--", "x", "no", "010", code)
    servers("dsh", "remove", "b", "--yes")
    assert path.read_text() == SHARING[: SHARING.index("    - id: b")].replace("yes", '"no"')


def test_dsh_a_row_that_the_person_added_beside_ours_stays(home):
    path = settings(home, "dsh", "")
    servers("dsh", "add", "n", "--", "x")
    theirs = (
        "  - {id: m, name: '@deepseek-ai/dsh-mcp-client', config: {serverName: m, command: y}}\n"
    )
    path.write_text(path.read_text().replace("# server n: end", f"{theirs}# server n: end"))
    servers("dsh", "remove", "n", "--yes")
    assert list(entries("dsh", path)) == ["m"]


def test_codex_comments_and_odd_tables_beside_a_server_stay(home):
    after = '\n# about it\n[projects."/home/me/c++ (1)"]\ntrust_level = "trusted"\n'
    own = '[mcp_servers.a]\ncommand = "x"\nargs = [\n  "pkg@1",  # why\n]\n'
    own += '[mcp_servers.a.env]\nT = "1"\n'
    path = settings(home, "codex", own + after)
    servers("codex", "edit", "a", "--unset", "T", "--", "x", "pkg@2")
    assert path.read_text() == own.replace("@1", "@2").replace('T = "1"\n', "") + after
    servers("codex", "remove", "a", "--yes")
    assert path.read_text() == after


def test_setup_shows_no_secret_from_the_line_that_it_changes(idle, home):
    for name in (".claude/settings.json", ".cursor/mcp.json"):
        (home / name).parent.mkdir()
        (home / name).write_text(
            '{"env":{"DB":"s3cret"},"mcpServers":{"a":{"env":{"B":"s3cret"}}}}'
        )
    shown = cli("setup", "--dry-run").stdout
    assert ("statusLine" in shown, "s3cret" in shown) == (True, False)


REMOTE = """
import socket, uvicorn
from mcp.server.mcpserver import MCPServer
server = MCPServer("remote")
server.tool("one")(lambda: "1")
inner = server.streamable_http_app()
async def app(scope, receive, send):
    if scope["type"] == "http" and (b"x-key", b"s3cret") not in scope["headers"]:
        await send({"type": "http.response.start", "status": 401})
        return await send({"type": "http.response.body"})
    await inner(scope, receive, send)
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([listener])
"""


def test_check_reaches_a_url_with_its_headers(home):
    with subprocess.Popen([sys.executable, "-c", REMOTE], stdout=subprocess.PIPE) as far:
        try:
            url = f"http://127.0.0.1:{int(far.stdout.readline())}/mcp"
            servers("codex", "add", "keyed", "--url", url, "--header", "X-Key: s3cret")
            servers("codex", "add", "bare", "--url", url)
            found = [(s["starts"], s["tools"]) for s in servers("codex", "list", "--check")]
        finally:
            far.kill()
    assert found == [(True, 1), (None, None)]  # the agent may have a login for the second


def test_check_does_not_call_a_server_dead_that_is_still_starting(home):
    slow = f"command = '{sys.executable}'\nargs = ['-c', 'import sys; sys.stdin.read()']"
    settings(home, "codex", f"[mcp_servers.slow]\n{slow}\nstartup_timeout_sec = 0.2\n")
    (found,) = servers("codex", "list", "--check")
    assert (found["starts"], "still starting after 0.2 s" in found["problem"]) == (None, True)


APART = "[[hooks.Stop]]\nx = 1\n[[hooks.SessionStart]]\nx = 2\n[[hooks.Stop]]\nx = 3\n"
LIKE_A_HEADER = 'text = """\n[mcp_servers.a]\n# no comment"""\nrows = [\n["x"],\n]\n'


@pytest.mark.parametrize("theirs", [APART, LIKE_A_HEADER], ids=["arrays apart", "like a header"])
def test_codex_tables_that_are_not_the_servers_stay_in_their_place(home, theirs):
    path = settings(home, "codex", theirs)
    servers("codex", "add", "a", "--", "x")
    servers("codex", "edit", "a", "--", "y")
    assert path.read_text() == f'{theirs}\n[mcp_servers.a]\ncommand = "y"\n'
    servers("codex", "remove", "a", "--yes")
    assert path.read_text() == theirs
