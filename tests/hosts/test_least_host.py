"""A host offers only what it has. The least is a source of conversations."""

import json
import sys
import types

import pytest

from study_note.app.imports.log_turns import turns_in
from study_note.domain.values import Conversation, Turn
from study_note.hosts import HOSTS, NO_PROGRAM, every_host
from study_note.hosts.contracts.archive import Archive
from study_note.hosts.contracts.companion import Companion
from study_note.hosts.contracts.demo import DemoLog
from study_note.hosts.contracts.export import ExportSource
from study_note.hosts.contracts.extensions import Extensions
from study_note.hosts.contracts.hook import Hook
from study_note.hosts.contracts.installer import Installer
from study_note.hosts.contracts.login import Login
from study_note.hosts.contracts.source import Log, Source, Transcript
from study_note.hosts.host import Host

CONTRACTS = {
    "source": Source,
    "export": ExportSource,
    "installer": Installer,
    "hook": Hook,
    "login": Login,
    "archive": Archive,
    "extensions": Extensions,
    "companion": Companion,
    "demo": DemoLog,
}


@pytest.mark.parametrize("host", every_host(), ids=HOSTS)
def test_each_ability_keeps_its_contract(host):
    assert host.offers("source") or host.offers("export") or host.name == NO_PROGRAM
    for ability in filter(host.offers, CONTRACTS):
        assert issubclass(host.load(ability), CONTRACTS[ability])
        assert not getattr(host.load(ability), "__abstractmethods__", None)


@pytest.fixture
def export(idle, monkeypatch):
    """A host that has only files of many conversations. Returns one, and a list of its parses."""
    parses = []

    class ManyInOneFile(Source):
        def read(self, path):
            if path.suffix == ".chats":
                parses.append(path)
                for name, questions in json.loads(path.read_text()).items():
                    turns = [Turn(ascii(q), "", q, "It is so.", 1.78e9) for q in questions]
                    yield Log(Conversation(self.name, name), path), Transcript(turns)

    host = Host("webchat", "webchat", label="Web chat", abilities={"source": "ManyInOneFile"})
    monkeypatch.setitem(sys.modules, "webchat", types.SimpleNamespace(HOST=host))
    module = types.SimpleNamespace(ManyInOneFile=ManyInOneFile)
    monkeypatch.setitem(sys.modules, "webchat.source", module)
    monkeypatch.setitem(HOSTS, "webchat", "webchat")
    file = idle.home / "all.chats"
    file.write_text(json.dumps({"a": ["What is TCP?", "What is UDP?"], "b": ["What is DNS?"]}))
    return file, parses


def test_a_file_of_many_conversations_is_parsed_once_for_all(idle, export, run):
    file, parses = export
    assert run("import", file, "--yes") == 0
    assert sorted(idle.model.questions) == ["What is DNS?", "What is TCP?", "What is UDP?"]
    assert (len(idle.notes), parses) == (2, [file])
    assert len(list(turns_in(file))) == 3


def test_a_misshapen_file_is_named_and_broken_text_is_mended(idle, export, run, capsys):
    (idle.home / "bad.chats").write_text('{"a": 3}')
    (idle.home / "odd.chats").write_text('{"c": ["What is \\ud83d?"]}')
    assert run("import", idle.home, "--offline", "--yes") == 1
    assert "bad.chats has records in a format" in capsys.readouterr().err
    assert len(idle.notes) == 3


def test_such_a_host_can_be_forgotten_but_not_switched_on(idle, export, run, capsys):
    assert run("import", export[0], "--offline", "--yes") == 0
    assert run("on", "--session", "webchat:a", "--json") == 2
    assert "host.not_live" in capsys.readouterr().out
    assert run("forget", "--session", "webchat:a", "--note", "--yes") == 0
    assert len(idle.notes) == 1
    for command in ("list", "status", "setup --yes", "uninstall --yes"):
        assert run(*command.split()) == 0
