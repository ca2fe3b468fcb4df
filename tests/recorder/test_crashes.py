"""Failing disks, kills and lost databases: nothing lost, doubled or half written."""

import errno
import os
import shutil
import sqlite3
import sys
from contextlib import closing, suppress

import pytest

from kit.codex import CodexLog
from kit.systems import only_posix
from kit.world import cli, files_under, until
from soak import soak
from study_note.control import local
from study_note.service import client


class FailingDisk:
    """Counts each fsync, rename and database write, and fails the chosen ones."""

    def __init__(self, monkeypatch):
        self.writes, self.failing = 0, range(0)
        disk, connect = self, sqlite3.connect

        class Connection(sqlite3.Connection):
            def execute(self, sql, *values):
                if sql.startswith(("INSERT", "UPDATE", "DELETE", "REPLACE", "COMMIT")):
                    disk.write(sqlite3.OperationalError("database or disk is full"))
                return super().execute(sql, *values)

        monkeypatch.setattr(
            sqlite3, "connect", lambda *a, **k: connect(*a, **k, factory=Connection)
        )
        for name in ("fsync", "replace"):
            monkeypatch.setattr(os, name, self.guarded(getattr(os, name)))

    def guarded(self, call):
        def guard(*arguments):
            self.write(OSError(errno.ENOSPC, "No space left on device"))
            return call(*arguments)

        return guard

    def write(self, error):
        self.writes += 1
        if self.writes in self.failing:
            raise error


def visible(vault):
    return {
        name: data
        for name, data in files_under(vault).items()
        if "/." not in name[1:] and name[0] != "."
    }


@pytest.mark.parametrize("for_how_long", [1, 10**6], ids=["one write", "until restart"])
def test_fail_each_write_in_turn(idle, monkeypatch, for_how_long):
    chat = idle.conversation()
    cli("on", "--session", chat.name)
    chat.turn("One?")
    chat.turn("And more?")
    pristine = shutil.copytree(idle.places.state, idle.home / "pristine")
    disk = FailingDisk(monkeypatch)

    def sync(failing):
        disk.writes, disk.failing = 0, failing
        request = client.request("sync", wait=True, host="dsh", session=chat.log.id)
        return local.obey(request, None)["ok"]

    assert sync(range(0))
    undisturbed, writes = visible(idle.vault), disk.writes
    assert (len(undisturbed), writes > 40) == (2, True)
    for first in range(1, writes + 1):
        shutil.rmtree(idle.vault)
        shutil.rmtree(idle.places.state)
        shutil.copytree(pristine, idle.places.state)
        idle.model.everything.clear()
        with suppress(sqlite3.Error):
            sync(range(first, first + for_how_long))
        assert len(chat.sections) <= 1  # it parses, so nothing is half written
        assert sync(range(0)), first
        assert visible(idle.vault) == undisturbed, first
        assert len(idle.model.requests) <= 3, first
        assert not list(idle.vault.rglob("*.tmp"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_disk_that_takes_no_more_bytes(idle):
    pid, chat = idle.spawn().pid, idle.recording()
    chat.learn("One?")
    before = files_under(idle.vault)
    import resource

    resource.prlimit(pid, resource.RLIMIT_FSIZE, (50, resource.RLIM_INFINITY))
    chat.turn("Two?")
    assert "disk" in chat.refused("sync")
    assert files_under(idle.vault) == before
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    until(lambda: chat.titles == ["One", "Two"])


@only_posix
def test_a_read_only_vault_makes_turns_wait_and_costs_one_request(idle, as_plain_user):
    idle.spawn(before=as_plain_user)
    chat = idle.recording()
    chat.learn("One?")
    folders = [idle.vault / ".study-note/requests", idle.vault / "inbox"]
    for folder in folders:
        folder.chmod(0o500)
    chat.turn("Two?")
    for folder in folders:
        assert "Permission denied" in chat.refused("sync")
        assert (chat.status["waiting"], chat.titles) == (1, ["One"])
        folder.chmod(0o700)
    chat.ok("sync")
    assert idle.model.questions == ["One?", "Two?"]


@pytest.mark.parametrize(
    "harm",
    ["deleted", "overwritten", "holed", pytest.param("deleted while running", marks=only_posix)],
)
def test_a_lost_database_leaves_every_conversation_off_and_says_so(world, chat, harm):
    chat.learn("One?")
    database = world.places.database
    if harm != "deleted while running":
        world.stop()
    sound = database.read_bytes()
    bad = {"overwritten": b"junk" * 999, "holed": sound[:8192] + b"\xff" * (len(sound) - 8192)}
    database.write_bytes(bad[harm]) if harm in bad else database.unlink()
    if harm != "deleted while running":
        world.start()
    assert "Every conversation is off" in world.send("status")["text"]
    assert not chat.status["on"]
    if harm in bad:
        assert [p.read_bytes() for p in database.parent.glob("*.corrupt-*[0-9]")] == [bad[harm]]
    chat.ok("on")
    chat.learn("Two?")
    assert (chat.titles, len(world.notes)) == (["One", "Two"], 1)


def test_an_off_outlasts_the_database(world):
    chat = world.recording(kind=CodexLog)  # its log does not show the command
    chat.learn("What is a closure?")
    chat.ok("off")
    chat.turn("What is alimony?")
    world.stop()
    world.places.database.unlink()
    assert cli("import", chat.log.path, "--yes").returncode == 0
    assert world.model.questions == ["What is a closure?"]


def test_a_newer_database_is_refused_and_left_alone(idle):
    cli("reindex")
    with closing(sqlite3.connect(idle.places.database)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = idle.places.database.read_bytes()
    assert "Upgrade" in cli("run").stderr
    assert idle.places.database.read_bytes() == before


def test_a_short_soak(idle):
    assert soak(idle, kills=10, seed=1).turns > 10
