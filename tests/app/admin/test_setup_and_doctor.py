"""setup, the service, doctor, list and notifications."""

import json
import os
import plistlib
import shutil
import socket
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement

import study_note
from conftest import ROOT
from kit.claude_code import ClaudeLog
from kit.codex import CodexLog
from kit.deeptutor import DeepTutorLog
from kit.dsh import DshLog
from kit.model import Refuse
from kit.systems import only_posix
from kit.world import PROGRAM, cli, files_under, until
from study_note.service.managers import Launchd

MINE = '{"hooks": [{"type": "command", "command": "mine"}]}'


def program(home, name, body=""):
    """Put a script on the PATH that logs its arguments; return a reader of that log."""
    (home / "bin").mkdir(exist_ok=True)
    (home / "bin" / name).write_text(f'#!/bin/sh\necho "$@" >> {home}/{name}.calls\n{body}\n')
    (home / "bin" / name).chmod(0o755)
    calls = home / f"{name}.calls"
    return lambda: calls.read_text().splitlines() if calls.exists() else []


@pytest.fixture
def agents(home):
    for folder in (".dsh", ".claude", ".codex"):
        (home / folder).mkdir()
    (home / ".claude/settings.json").write_text("// not even JSON")
    (home / ".codex/config.toml").write_bytes(b"# mine\nmodel = 'x'")


def test_setup_with_no_service_manager_then_uninstall(home, agents):
    before = files_under(home)
    result = cli("setup", input="y\n")
    assert (result.returncode, result.stderr.count("?")) == (0, 1)
    for words in ("study-note run", "/note on", "!study-note on", "cancels that answer"):
        assert words in result.stdout
    installed = files_under(home)
    assert "Nothing to change" in cli("setup").stdout
    assert files_under(home) == installed
    cli("uninstall", "--yes")
    assert files_under(home) == before
    assert sorted(path.name for path in (home / ".claude").iterdir()) == ["settings.json"]


@only_posix
def test_setup_of_one_host_touches_it_alone_in_the_home_that_its_variable_names(home, agents):
    systemctl, before = program(home, "systemctl"), files_under(home)
    cli("setup", "claude-code", "--yes", CLAUDE_CONFIG_DIR=str(home / "other"))
    assert {name.partition("/")[0] for name in files_under(home).keys() - before} == {"other"}
    assert not systemctl()


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"hooks":{}}\n',
        f'{{\r\n\t"hooks": {{\r\n\t\t"Stop": [{MINE}]\r\n\t}}\r\n}}',
        f'{{"note": "hooks", "hooks": {{"UserPromptSubmit": [\n {MINE}\n]}}}}',
    ],
)
def test_other_codex_hooks_keep_their_bytes_and_their_place(home, agents, text):
    hooks = home / ".codex/hooks.json"
    hooks.write_bytes(text.encode())
    cli("setup", "codex", "--yes")
    entries = json.loads(hooks.read_text())["hooks"]["UserPromptSubmit"]
    assert entries[-1]["hooks"][0]["command"].endswith("hook codex")
    cli("setup", "codex", "--yes", "--no-codex-hook")
    assert hooks.read_bytes() == text.encode()


def test_our_codex_hook_is_removed_even_after_the_file_was_reformatted(home, agents):
    cli("setup", "codex", "--yes")
    hooks = home / ".codex/hooks.json"
    content = json.loads(hooks.read_text())
    content["hooks"]["UserPromptSubmit"].append(json.loads(MINE))
    hooks.write_text(json.dumps(content, indent=4))
    cli("uninstall", "--yes")
    assert json.loads(hooks.read_text()) == {"hooks": {"UserPromptSubmit": [json.loads(MINE)]}}


@only_posix
def test_a_host_that_cannot_be_set_up_is_left_alone_and_holds_up_no_other(home, agents):
    (home / ".codex/hooks.json").write_text("{oops")
    program(home, "claude", "echo 2.0.50")
    result = cli("setup", "--yes")
    assert result.returncode == 1
    assert "hooks.json is not valid JSON" in result.stderr
    assert "2.0.50 is too old" in result.stderr
    assert (home / ".codex/hooks.json").read_text() == "{oops"
    assert (home / ".dsh/cordis.patch.yml").exists()


@only_posix
def test_the_units_are_installed_verified_and_removed(home):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd")
    systemctl = program(home, "systemctl")
    program(home, "codex")
    os.environ.update(STUDY_NOTE_HOME=str(home / 'a "b" 100%'), OPENAI_API_KEY="secret")
    assert cli("setup", "--yes").returncode == 0
    assert "--user start study-note.socket study-note.service" in systemctl()
    units = sorted((home / ".config/systemd/user").iterdir())
    assert units[0].read_text() == cli("service", "print", "--systemd").stdout
    assert f"PATH={home}/bin:" in units[0].read_text()
    assert "secret" not in units[0].read_text()
    (home / ".run").mkdir()
    verify = ["systemd-analyze", "--user", "verify", "--recursive-errors=no", *units]
    assert subprocess.run(verify).returncode == 0
    assert json.loads(cli("service", "status", "--json").stdout)["installed"]
    cli("uninstall", "--yes")
    assert "--user disable --now study-note.socket study-note.service" in systemctl()
    assert not any(unit.exists() for unit in units)


def test_the_plist_needs_no_service_manager(home):
    agent = plistlib.loads(cli("service", "print", "--launchd").stdout.encode())
    assert os.path.isabs(agent["ProgramArguments"][0])
    assert agent["EnvironmentVariables"]["STUDY_NOTE_HOME"] == str(home / "sn")
    assert "study-note run" in cli("service", "install").stderr


@only_posix
def test_the_daemon_takes_systemds_socket_and_says_that_it_is_ready(idle):
    with (
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
        socket.create_server(str(idle.places.socket), family=socket.AF_UNIX) as listener,
    ):
        manager.bind(str(idle.home / "notify"))
        manager.settimeout(60)
        activate = 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null'
        idle.process = subprocess.Popen(
            ["sh", "-c", activate, "sh", *PROGRAM, "run"],
            stdin=listener,
            env=os.environ | {"NOTIFY_SOCKET": str(idle.home / "notify")},
        )
        assert json.loads(cli("status", "--json").stdout)["pid"] == idle.process.pid
        assert manager.recv(100) == b"READY=1"
        idle.process.terminate()
        assert (idle.process.wait(30), idle.places.socket.exists()) == (0, True)


def test_a_daemon_whose_code_was_upgraded_says_so(idle):
    package = shutil.copytree(os.path.dirname(study_note.__file__), idle.home / "site/study_note")
    idle.spawn(PYTHONPATH=str(package.parent))
    assert "upgraded" not in cli("status").stdout
    (package / "__init__.py").touch()
    assert "upgraded" in cli("status").stdout
    assert "older code" in cli("doctor").stdout


def test_doctor_gives_each_failure_its_fix_and_makes_no_request(idle):
    (idle.home / ".dsh").mkdir()
    idle.profile["api_key_file"] = "~/key"
    idle.configure()
    sick = cli("doctor")
    assert sick.returncode == 1
    for fix in (
        "study-note run",
        "study-note setup dsh",
        f"Put a valid key, alone, in ~{os.sep}key",
    ):
        assert fix in sick.stdout
    (idle.home / "key").write_text("top-secret-key")
    cli("setup", "--yes")
    idle.start()
    well = cli("doctor", "--json")
    assert (well.returncode, json.loads(well.stdout)["ok"]) == (0, True), well.stdout
    assert "top-secret" not in well.stdout
    assert not idle.model.everything
    (idle.home / ".dsh/study-note/bridge.mjs").write_text("// old")
    assert "bridge.mjs is missing or outdated" in cli("doctor").stdout


def test_list_shows_every_hosts_conversations_and_a_prefix_names_one(world):
    chats = [world.conversation(kind) for kind in (DshLog, ClaudeLog, CodexLog, DeepTutorLog)]
    for chat in chats:
        chat.turn("What is \x1b[2J[bold]this?")
    DshLog.subagent(world.home)
    assert cli("last", "--session", chats[1].log.id[:6]).returncode == 0
    rows = {row["id"]: row for row in json.loads(cli("list", "--json").stdout)}
    assert rows.keys() == {chat.name for chat in chats}
    assert rows[chats[1].name]["note"] == str(chats[1].path)
    shown = cli("list").stdout
    assert "What is [2J[bold]this?" in shown
    for line in shown.splitlines()[1:]:
        assert cli("status", "--session", line.split()[0]).returncode == 0


def test_shell_completion_offers_commands_and_conversations(home):
    log = DshLog(home)

    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return cli(_STUDY_NOTE_COMPLETE="complete_bash", **words).stdout.split()

    assert complete("study-note rei") == ["reindex"]
    assert complete("study-note on --session d") == [f"dsh:{log.id}"]


@only_posix
@pytest.mark.parametrize("wanted", [True, False])
def test_one_notification_after_ten_minutes_with_no_conversation_text(world, chat, wanted):
    notifications = program(world.home, "notify-send")
    world.configure(notifications=wanted)
    world.model.will(Refuse(400, "cannot digest (a) Private words"))
    chat.turn("Private words?")
    until(lambda: chat.status["failed"])
    world.clock.advance(500)
    world.restart()
    assert not notifications()
    for _ in range(3):
        world.clock.advance(600)
        world.until(lambda: len(notifications()) == wanted)
        world.restart()
    assert len(notifications()) == wanted
    assert all("then sync" in text and "Private" not in text for text in notifications())


@pytest.mark.parametrize("broken", [b"{hook codex", b"{\xff}"])
def test_a_broken_hooks_file_does_not_stop_the_rest_of_uninstall(home, agents, broken):
    cli("setup", "--yes")
    (home / ".codex/hooks.json").write_bytes(broken)
    result = cli("uninstall", "--yes")
    assert (result.returncode, "hooks.json" in result.stderr) == (1, True)
    assert files_under(home / ".codex") == {
        "config.toml": b"# mine\nmodel = 'x'",
        "hooks.json": broken,
    }


@only_posix
def test_the_service_gets_proxies_and_authorities_but_no_password(home):
    program(home, "systemctl")
    os.environ.update(https_proxy="http://proxy:3128", NODE_EXTRA_CA_CERTS="/ca.pem")
    os.environ.update(ALL_PROXY="socks5://me:secret@proxy")
    assert "import-environment ALL_PROXY" in cli("service", "install").stdout
    for manager in ("--systemd", "--launchd"):
        shown = cli("service", "print", manager).stdout
        assert ("proxy:3128" in shown, "/ca.pem" in shown, "secret" in shown) == (True, True, False)


@only_posix
def test_the_service_gets_the_lasting_folder_behind_fnms_link(home):
    program(home, "node")
    (link := home / "fnm_multishells/123_456").parent.mkdir()
    link.symlink_to(home)
    shown = cli("service", "print", "--systemd", PATH=f"{link}/bin").stdout
    assert (f"PATH={home}/bin:" in shown, "fnm_multishells" in shown) == (True, False)


@only_posix
def test_launchd_is_asked_to_load_the_job_only_once_the_old_one_is_gone(idle):
    """This launchctl unloads a job in three steps, and refuses to load it meanwhile."""
    steps = idle.home / "steps"
    calls = program(
        idle.home,
        "launchctl",
        f"case $1 in bootout) echo 3 > {steps};; bootstrap) [ $(cat {steps}) = 0 ];;\n"
        f"print) n=$(cat {steps}); [ $n != 0 ] && echo $((n - 1)) > {steps};; esac",
    )
    Launchd().start(idle.places)
    assert calls()[-1].startswith("bootstrap")


def test_an_intel_mac_gets_a_cryptography_that_has_a_wheel():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (pin,) = (r for r in map(Requirement, project["dependencies"]) if r.name == "cryptography")
    assert pin.marker.evaluate({"sys_platform": "darwin", "platform_machine": "x86_64"})
    assert not pin.marker.evaluate({"sys_platform": "darwin", "platform_machine": "arm64"})
    assert ("48.0" in pin.specifier, "49.0" in pin.specifier) == (True, False)


def test_doctor_fails_nobody_for_an_agent_or_a_daemon_that_they_do_not_use(idle):
    idle.configure(provider=None, model=None)
    for folder in (".cursor", ".claude", ".codex"):
        (idle.home / folder).mkdir()
    well = cli("doctor")
    assert (well.returncode, "study-note setup codex" in well.stdout) == (0, True), well.stdout
    assert cli("setup", "cursor", "--yes").returncode == 0
    assert [line[:9] for line in cli("doctor").stdout.split("\n") if "✗" in line] == ["✗ daemon:"]
