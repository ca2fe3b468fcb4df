"""DeepTutor's four tools: the real program against a loopback model, here and through sshd."""

import asyncio
import getpass
import json
import os
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from conftest import HOSTS_ARE_REQUIRED
from kit import deeptutor_cli
from kit.launching import python_program
from kit.model import Hold, Refuse
from kit.notes import HOSTILE, edit, lesson, write_note
from kit.systems import IS_WINDOWS
from kit.tools import using
from kit.world import PATIENCE, cli, until
from study_note.hosts.agents.deeptutor.command_safety import tier_of
from study_note.hosts.agents.deeptutor.program import DeepTutor, SentFile
from study_note.text.errors import StudyNoteError

AWKWARD = '-x it\'s "$(touch ran)" `touch ran`; touch ran \\ *\n闭包?'


@pytest.mark.parametrize(
    ("typed", "tier"),
    [
        ("", "read"),
        ("--help", "read"),
        ("kb delete --help", "read"),
        ("kb list --format json", "read"),
        ("kb list-sources x", "read"),
        ("kb search mine delete", "read"),
        ("run chat delete", "read"),
        ("doctor", "read"),
        ("kb create list", "confirm"),
        ("kb frobnicate", "confirm"),
        ("frobnicate", "confirm"),
        ("kb create x --doc --help", "confirm"),
        ("kb --format list create", "confirm"),
        ("notebook add-md a b --type chat", "confirm"),
        ("KB LIST", "confirm"),
        ("kb delete list", "blocked"),
        ("kb delete -- --help", "blocked"),
        ("kb delete x --help", "blocked"),
        ("kb --force delete x", "blocked"),
        ("-- kb -- delete x", "blocked"),
        ("--x list kb DELETE x", "blocked"),
        ("notebook remove_record a b", "blocked"),
        ("kb ｄｅｌｅｔｅ x", "blocked"),
        ("kb source remove x", "blocked"),
        ("delete list", "blocked"),
        ("memory clear", "blocked"),
        ("provider login x", "blocked"),
        ("chat list", "blocked"),
        ("partner start x", "blocked"),
        ("session open x", "blocked"),
        ("-- serve", "blocked"),
    ],
)
def test_tiers(typed, tier):
    assert tier_of(typed.split()) == tier


def test_a_title_is_no_verb():
    assert tier_of(["notebook", "create", "Clear writing"]) == "confirm"
    assert tier_of(["kb delete", "x"]) == "blocked"


@pytest.fixture
def tutor(idle, installed):
    """A configured DeepTutor, which the environment names."""
    if IS_WINDOWS:
        pytest.skip("our copy of DeepTutor is for Linux")
    program, home = installed("deeptutor/bin/deeptutor"), idle.home / "tutor's home"
    route = {"provider": "custom", "base_url": f"{idle.model.url}/v1", "api_key_env": "MOCK_KEY"}
    embedding = {"model": "embedder", "base_url": f"{idle.model.url}/v1/embeddings"}
    setup = {"llm": route | {"model": "m"}, "embedding": route | embedding | {"dimension": 64}}
    home.mkdir()
    (home / "setup.json").write_text(json.dumps(setup))
    os.environ.update(DEEPTUTOR_HOME=str(home), DEEPTUTOR_LOCAL_BIN=str(program))
    applying = [program, "config", "apply", home / "setup.json"]
    done = subprocess.run(applying, env=os.environ | {"MOCK_KEY": "k"}, capture_output=True)
    assert done.returncode == 0, done
    return home


@pytest.fixture
def through_ssh(idle, tutor):
    """Our own sshd on loopback, with its own keys, and a scratch home at the far end."""
    if not (sshd := shutil.which("sshd", path="/usr/sbin")):
        (pytest.fail if HOSTS_ARE_REQUIRED else pytest.skip)("needs sshd")
    home = idle.home
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    for key in ("host_key", "user_key"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / key], check=True
        )
    (home / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {home}/host_key\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {home}/user_key.pub\nPasswordAuthentication no\nPermitUserRC no\n"
        f"UsePAM yes\nSetEnv HOME={home}\n"
        f'ForceCommand cd {home} && eval "$SSH_ORIGINAL_COMMAND"\n'
    )
    (home / "ssh_config").write_text(
        f"Host far\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentitiesOnly yes\n"
        f"IdentityFile {home}/user_key\nUserKnownHostsFile {home}/known_hosts\nLogLevel ERROR\n"
        "StrictHostKeyChecking accept-new\n"
    )
    script_on_path(home, "ssh", f'exec /usr/bin/ssh -F {home}/ssh_config "$@"')
    os.environ.update(
        DEEPTUTOR_SSH_HOST="far",
        DEEPTUTOR_REMOTE_BIN=os.environ.pop("DEEPTUTOR_LOCAL_BIN"),
        DEEPTUTOR_REMOTE_HOME=os.environ.pop("DEEPTUTOR_HOME").replace(str(home), "~"),
    )
    with subprocess.Popen([sshd, "-D", "-f", home / "sshd_config"]) as server:
        until(lambda: not subprocess.run(["ssh", "far", "true"], capture_output=True).returncode)
        yield
        server.terminate()


def script_on_path(home, name, body):
    (home / "bin").mkdir(exist_ok=True)
    (home / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
    (home / "bin" / name).chmod(0o755)


def is_running(text):
    return not subprocess.run(["pgrep", "-f", text], capture_output=True).returncode


@pytest.mark.timeout(600)
@pytest.mark.parametrize("where", ["tutor", "through_ssh"])
def test_the_four_tools_and_a_knowledge_base_of_the_notes(idle, request, where):
    request.getfixturevalue(where)
    model, page = idle.model, idle.home / "pages/heap.html"
    write_note(idle.vault, "cs/heap.md", lesson("Heaps", "The zebra sits at the root."))
    exported = cli("export", "deeptutor", "--kb", "my notes")
    assert exported.returncode == 0, exported.stderr
    answer = f"The **root** is smallest, $x^2$.\n\n{HOSTILE}"
    hold, marker = Hold("Late."), f"wait-{os.getpid()}"
    model.answers = {"Fails?": Refuse(400, "no such thing"), marker: hold, "闭包": answer}

    async def script(call, client):
        first = await call("deeptutor_run", message=AWKWARD, html=str(page))
        assert (first["answer"], len(first["files"])) == (answer, 2)
        assert any(AWKWARD in text for seen in model.everything for text in seen.texts)
        html = page.read_text()
        assert ("<strong>root" in html, "<math" in html, "<script" in html) == (True, True, False)
        failed = await call("deeptutor_run", message="Fails?", session_id=first["session_id"])
        assert f"turn failed (session {first['session_id']})" in failed["error"]

        (base,) = (await call("deeptutor_kb"))["knowledge_bases"]
        found = await call("deeptutor_kb", action="search", kb=base["name"], query="zebra root")
        assert "The zebra sits at the root." in found["answer"]
        assert "nope" in (await call("deeptutor_run", message="Q", kbs=["nope"]))["error"]
        assert "Missing argument" in (await call("deeptutor_cli", args=["kb", "info"]))["error"]
        note = {"notebook": "-it's; mine", "markdown": f"# [/x]\n{AWKWARD}"}
        stored = await call("deeptutor_note", **note)
        shown = await call("deeptutor_cli", args=["notebook", "show", stored["notebook_id"]])
        assert "(/x)" in shown["output"]

        reports = []

        async def progress(*report):
            reports.append(report)

        waiting = {"message": marker}
        run = asyncio.create_task(
            client.call_tool("deeptutor_run", waiting, progress_callback=progress)
        )
        await asyncio.to_thread(until, lambda: hold.reached.is_set() and reports)
        run.cancel()
        await asyncio.to_thread(until, lambda: not is_running(marker))
        assert hold.hung_up.wait(10)

    using("deeptutor", script)
    assert not list(idle.home.rglob("ran"))


@pytest.mark.timeout(600)
def test_a_knowledge_base_follows_the_notes_and_anothers_is_left_alone(idle, tutor):
    def texts():
        return sorted(f.read_text() for f in (tutor / "data/knowledge_bases/mine/raw").iterdir())

    first = write_note(idle.vault, "cs/a.md", lesson("A", "Old words."))
    assert cli("export", "deeptutor", "--kb", "mine").returncode == 0
    write_note(idle.vault, "cs/b.md", lesson("B"))
    assert (cli("export", "deeptutor", "--kb", "mine").returncode, len(texts())) == (0, 2)
    edit(first, "Old words", "New words")
    assert cli("export", "deeptutor", "--kb", "mine").returncode == 0
    assert (len(texts()), "New words" in texts()[0]) == (2, True)
    edit(first, "New words", "Newer words")
    metadata = tutor / "data/knowledge_bases/mine/metadata.json"
    before, source = metadata.read_bytes(), f"--url={idle.model.url}/docs"
    subprocess.run([os.environ["DEEPTUTOR_LOCAL_BIN"], "kb", "add-web-source", "mine", source])
    assert "left alone" in cli("export", "deeptutor", "--kb", "mine").stderr
    metadata.write_bytes(before)
    (tutor / "data/knowledge_bases/mine/raw/book.md").write_text("Theirs")
    assert "left alone" in cli("export", "deeptutor", "--kb", "mine").stderr
    assert "Theirs" in texts()


def test_doctor_runs_the_drift_check_for_those_who_asked(idle, tutor):
    def finding():
        checks = json.loads(cli("doctor", "--json").stdout)["checks"]
        return next((each for each in checks if each["check"] == "deeptutor tools"), None)

    (idle.home / ".codex").mkdir()
    assert finding() is None
    cli("setup", "codex", "--deeptutor", "--yes")
    assert "deep_solve" in finding()["text"]
    script_on_path(idle.home, "newer", "echo Usage: --format --kb")
    cli("setup", "codex", "--deeptutor", "--yes", DEEPTUTOR_LOCAL_BIN="newer")
    assert (finding()["ok"], "`run --session`" in finding()["text"]) == (False, True)


STAND_IN = """
import json, sys
open("calls", "a").write(json.dumps(sys.argv[1:]) + "\\n")
if sys.argv[1] == "module":
    print("[INFO] starting")
    modules = {"chat": True, "math_animator": False}
    print(json.dumps([{"ready": r, "capabilities": [n]} for n, r in modules.items()], indent=2))
if sys.argv[1] == "run":
    print(json.dumps({"type": "content", "content": "Hello.", "session_id": "s"}))
    print(json.dumps({"type": "done", "metadata": {"status": "completed"}}))
"""


def test_with_modules_and_with_refusals_nothing_needless_is_run(idle, home):
    """A stand-in plays version 1.7, which lists modules."""
    python_program(home / "bin/deeptutor", STAND_IN)
    os.environ["DEEPTUTOR_HOME"] = str(home)
    (home / "theirs.md").write_text("Mine")

    async def script(call, _):
        async def refusal(tool, **arguments):
            return (await call(tool, **arguments))["error"]

        assert await call("deeptutor_run") == {
            "capabilities": ["chat"],
            "not_ready": ["math_animator"],
        }
        assert "are: chat" in await refusal(
            "deeptutor_run", message="Q", capability="math_animator"
        )
        assert "theirs.md exists" in await refusal(
            "deeptutor_run", message="Q", html=f"{home}/theirs.html"
        )
        assert "absolute" in await refusal("deeptutor_run", message="Q", html="page.html")
        assert "bytes" in await refusal("deeptutor_run", message="Q" * 30_000)
        assert "terminal" in await refusal(
            "deeptutor_cli", args=["kb", "delete", "x"], confirm=True
        )
        assert "confirm" in await refusal("deeptutor_cli", args=["kb", "new"])
        assert (home / "calls").read_text() == '["module", "list"]\n'
        assert "output" in await call("deeptutor_cli", args=["kb", "new"], confirm=True)
        for _ in range(2):  # a plugin may supply it, and our own page may be written again
            wanted = {"message": "Q", "capability": "unlisted", "html": f"{home}/a.html"}
            result = await call("deeptutor_run", **wanted)
            assert result.keys() == {"answer", "session_id", "files"}, result

    using("deeptutor", script)
    assert (home / "theirs.md").read_text() == "Mine"


MADE_WITH_TYPER = """
import json, os, pathlib, typer

def main(words: list[str], file: pathlib.Path):
    seen = [words, file.read_bytes().decode(), str(file), os.environ["DEEPTUTOR_HOME"]]
    print(json.dumps(seen, ensure_ascii=False))

typer.run(main)
"""


def test_text_reaches_a_local_program_as_it_is(home):
    """On Windows, its command-line library would put variables' values in the text."""
    python_program(home / "bin/deeptutor", MADE_WITH_TYPER)
    words = [AWKWARD, "$$x^2$$ is 5%% of $HOME, ${HOME} and %HOME%", "'$HOME' $$ it's $$ %HOME%"]
    words += ["~x flips which bits?", "~", "~/notes $$", "$$*$$ or 2 ** 3?"]
    tutor, text = DeepTutor(Path("~/李 雷")), "闭包\nand\r\nmore"
    ended = tutor.run(["--", *words, SentFile("a b.md")], files={"a b.md": text})
    *seen, file, its_home = json.loads(ended.output)
    assert (seen, Path(its_home)) == ([words, text], home / "李 雷")
    assert not Path(file).parent.exists()


def test_a_wildcard_gives_a_local_program_no_files_name(home, monkeypatch):
    python_program(home / "bin/deeptutor", MADE_WITH_TYPER)
    (home / "diary.md").touch()
    monkeypatch.chdir(home)
    words = ["*", "diary.m?", f"{home}/*.md", "diary.md"]
    ended = DeepTutor(home).run(["--", *words, SentFile("a.md")], files={"a.md": ""})
    seen = json.loads(ended.output)[0]
    assert ([word.lstrip() for word in seen], seen[-1]) == (words, "diary.md")


def test_a_local_run_that_is_called_off_ends(home, model):
    model.answers = {"Wait": (hold := Hold())}
    body = json.dumps({"stream": True, "messages": [{"content": "Wait"}]}).encode()
    asking = f"urlopen('{model.url}/v1/chat/completions', {body!r}).read()"
    python_program(home / "bin/deeptutor", f"from urllib.request import urlopen; {asking}")
    cancelled = threading.Event()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(DeepTutor(home, cancelled=cancelled).run, ["run"])
        assert hold.reached.wait(PATIENCE)
        cancelled.set()
        assert running.exception().message.code == "deeptutor.cancelled"
    assert hold.hung_up.wait(PATIENCE)


def test_a_local_notebook_is_written_and_a_missing_program_or_home_is_named(idle, home):
    write_note(idle.vault, "cs/heap.md", lesson("Heaps"))
    os.environ["DEEPTUTOR_HOME"] = str(tutor := home / "tutor's home")
    assert "tutor's home" in cli("export", "deeptutor", "Mine").stderr
    with pytest.raises(StudyNoteError, match="does not start"):
        DeepTutor(tutor).run(["--help"])
    tutor.mkdir()
    python_program(home / "bin/deeptutor", Path(deeptutor_cli.__file__).read_text())
    assert cli("export", "deeptutor", "Mine").returncode == 0
    assert "Heaps" in (tutor / "data/user/workspace/notebook/ab12cd34.json").read_text()
