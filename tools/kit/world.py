"""A scratch machine: settings, a vault, conversations, and the real daemon on its real socket."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import structlog

from kit import forking, reusing, systems
from kit.dsh import DshLog
from study_note.catalogue import schema
from study_note.config.places import Places
from study_note.control.daemon import Daemon
from study_note.hosts.registry import Hosts
from study_note.service import client
from study_note.system import logs, native
from study_note.system.clock import Clock
from study_note.system.files import read_bytes, rename
from study_note.vault.format.note import parse

PROGRAM = [sys.executable, "-m", "study_note"]
EDITOR = f""""{sys.executable}" -c "import sys; print('opening', *sys.argv[1:])" """
PATIENCE = float(os.environ.get("TEST_PATIENCE", 60))  # seconds, spent only by a failing test


def until(condition, each=lambda: None, seconds=PATIENCE, what=lambda: ""):
    """Wait for a condition, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition never came true {what()}"
        each()
        time.sleep(0.01)
    return value


def move_into(home):
    """Give this process, and each that it starts, a scratch home and a bare environment."""
    home.mkdir(exist_ok=True)
    os.environ.clear()
    os.environ.update(
        systems.bare_variables(home),
        HOME=str(home),
        LANG="C.UTF-8",
        STUDY_NOTE_HOME=str(home / "sn"),
        XDG_CONFIG_HOME=str(home / ".config"),
        XDG_STATE_HOME=str(home / ".local/state"),
        XDG_DATA_HOME=str(home / ".local/share"),
        XDG_CACHE_HOME=str(home / ".cache"),
        XDG_RUNTIME_DIR=str(home / ".run"),
    )


def cli(*words, input="", before=(), **environment):
    words, environment = list(map(str, words)), os.environ | environment
    if forking.can_run(environment) and not before:
        return forking.run(words, environment, input)
    if systems.IS_WINE and not any(name.startswith("PYTHON") for name in environment):
        return reusing.run(words, environment, input)
    command = [*before, *PROGRAM, *words]
    return subprocess.run(
        command, input=input, env=environment, capture_output=True, encoding="utf-8"
    )


def logs_in(path):
    return [log for log, _ in Hosts().files.read_file(path)]


def files_under(folder):
    return {
        p.relative_to(folder).as_posix(): read_bytes(p) for p in folder.rglob("*") if p.is_file()
    }


class _LogFile:
    def __init__(self, path):
        self._path = path

    def info(self, line):
        with suppress(OSError), self._path.open("a") as file:
            print(line, file=file)

    warning = error = info


class MovableClock(Clock):
    """Runs at the real pace, and jumps when told to."""

    def __init__(self):
        self.offset = 0.0
        self.is_frozen = False  # pauses end only when they are woken

    def now(self):
        return time.time() + self.offset

    def advance(self, seconds):
        self.offset += seconds

    async def pause(self, seconds, woken):
        start = self.now()
        while (self.is_frozen or start <= self.now() < start + seconds) and not woken.is_set():
            await super().pause(0.01, woken)


class World:
    def __init__(self, home, model):
        self.home, self.model, self.places = home, model, Places()
        self.vault, self.clock = home / "study-notes", MovableClock()
        self.process = self._thread = None
        self.settings = {"debounce_ms": 0, "provider": "local", "model": "note-model"}
        self.profile = {"api": "openai", "base_url": f"{model.url}/v1"}
        self.configure()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def configure(self, extra="", **settings):
        self.settings |= settings

        def lines(table):
            return "".join(f"{k} = {json.dumps(v)}\n" for k, v in table.items() if v is not None)

        self.places.config.mkdir(parents=True, exist_ok=True)
        new = self.places.config / "new.toml"
        new.write_text(f"{lines(self.settings)}[providers.local]\n{lines(self.profile)}{extra}")
        rename(new, self.places.config_file)
        if self._thread:
            self.is_up()  # any command makes the daemon take the change up

    def start(self):
        """Run the daemon on a thread, with a clock that the test can move."""

        async def serve():
            daemon, loop = Daemon(self.places, self.clock), asyncio.get_running_loop()
            self._interrupt = lambda: loop.call_soon_threadsafe(daemon.stop)
            await daemon.serve()

        logs.configure(quiet=False)
        # Pytest does not capture between a test's phases, so the log goes beside the home.
        structlog.configure(logger_factory=lambda *_: _LogFile(Path(f"{self.home}.log")))
        self._thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
        self._thread.start()
        until(lambda: self.is_up() or not self._thread.is_alive())

    def spawn(self, before=(), **environment):
        """Run the daemon as a process, as people do."""
        self.output = self.home / "daemon.log"
        with self.output.open("ab") as output:
            self.process = subprocess.Popen(
                [*before, *PROGRAM, "run"], env=os.environ | environment, stderr=output
            )
        until(lambda: self.is_up() or self.process.poll() is not None)
        assert self.process.poll() is None, self.output.read_text()
        return self.process

    def stop(self):
        if self._thread and self._thread.is_alive():
            self._interrupt()
            self._thread.join()
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.stop()
        self.start()

    def is_up(self):
        try:
            return self.send("status")["ok"]
        except (client.NoDaemon, client.NoAnswer):
            return False

    def send(self, command, argument="", **fields):
        return client.send(client.request(command, argument, **fields), self.places)

    def until(self, condition, step=1.0):
        """Wait for a condition while time flies."""
        return until(condition, lambda: self.clock.advance(step))

    def conversation(self, kind=DshLog, **options):
        return Chat(self, kind(self.home, now=self.clock.now, **options))

    def recording(self, topic="", kind=DshLog, **options):
        chat = self.conversation(kind, **options)
        chat.ok("on", topic)
        return chat

    @property
    def catalogue(self):
        return self.places.catalogue(self.vault, schema.VERSION)

    @property
    def notes(self):
        found = (p for p in self.vault.rglob("*.md") if not {".study-note", "_study"} & {*p.parts})
        return sorted(path for path in found if path.name != "README.md")

    @property
    def index(self):
        path = self.vault / "README.md"
        return read_bytes(path).decode() if path.exists() else ""

    @property
    def audits(self):
        paths = sorted(self.vault.glob(".study-note/requests/*.json"))
        return [json.loads(path.read_text()) for path in paths]

    def holds(self, text):
        """Name the files of ours in which this text occurs."""
        files = files_under(self.vault) | files_under(self.places.state)
        return [name for name, content in files.items() if text.encode() in content]


class Chat:
    """One conversation: its log, its commands and its note."""

    def __init__(self, world, log):
        self.world, self.log, self.turn = world, log, log.turn
        self.name = f"{log.host}:{log.id}"

    def say(self, command, argument="", **fields):
        if command == "off":  # its moment is a file's time, which lags by a few milliseconds
            probe, turns_ended = self.world.home / ".clock", time.time() + 0.002
            until(lambda: probe.touch() or native.renamed_at(probe) > turns_ended)
        address = {"host": self.log.host, "session": self.log.id, "log": str(self.log.path)}
        return self.world.send(command, argument, **{"wait": True, **address, **fields})

    def ok(self, command, argument="", **fields):
        reply = self.say(command, argument, **fields)
        assert reply["ok"], reply["text"]
        return reply["text"]

    def refused(self, command, argument="", **fields):
        reply = self.say(command, argument, **fields)
        assert not reply["ok"], reply["text"]
        return reply["text"]

    def learn(self, question, answer=None):
        self.turn(question, answer)
        self.ok("sync")

    @property
    def status(self):
        return self.say("status")["data"]["conversations"][0]

    @property
    def problems(self):
        return " ".join(self.status["problems"])

    @property
    def path(self):
        ours = (path for path in self.world.notes if self.log.id.encode() in read_bytes(path))
        return min(ours, key=lambda path: len(path.name), default=None)

    @property
    def text(self):
        return read_bytes(self.path).decode() if self.path else ""

    @property
    def sections(self):
        return parse(self.text, self.path).written_sections if self.path else []

    @property
    def titles(self):
        return [
            section.body.strip().split("\n")[0].removeprefix("## ") for section in self.sections
        ]

    def edit(self, change):
        path = self.path
        path.write_bytes(change(self.text).encode())
