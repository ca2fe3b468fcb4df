"""The control socket, or on Windows the named pipe, on every system."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from kit.systems import IS_WINDOWS, only_windows
from kit.world import cli, until
from study_note.service import client
from study_note.system import files, native


def test_a_line_of_the_largest_size_goes_both_ways(home):
    line = b"x" * (client.MAX_LINE_BYTES - 1) + b"\n"

    async def exchange():
        served = asyncio.Queue()
        with closing(native.Listener(home / "s")) as listener:
            await listener.start(lambda *streams: served.put_nowait(streams), len(line))
            reader, writer = await native.as_streams(native.connect(str(home / "s"), 30), len(line))
            writer.write(line)
            their_reader, their_writer = await served.get()
            their_writer.write(await their_reader.readline())
            their_writer.close()  # what was written must still arrive
            received = await reader.read()
            writer.close()
            return received

    assert asyncio.run(exchange()) == line
    assert list(home.iterdir()) == []


def test_a_daemon_that_does_not_answer_is_given_up_on(idle):
    with closing(native.Listener(idle.places.socket)):
        for _ in range(2):  # on Windows the second finds the pipe busy
            with pytest.raises(client.NoAnswer):
                client.send(client.request("status"), idle.places, 0.2)


def test_many_clients_at_once_and_some_that_hang_up(world):
    def ask(number):
        if number % 3 == 0:
            return client.connect(world.places, 30).close() is None
        return client.send(client.request("help"), world.places, 30)["ok"]

    with ThreadPoolExecutor(12) as clients:
        assert list(clients.map(ask, range(90))) == [True] * 90


def test_a_second_daemon_is_refused_and_a_killed_one_leaves_nothing_in_the_way(idle):
    idle.spawn()
    assert native.is_private(idle.places.socket)
    pid, second = client.about(idle.places)["pid"], cli("run")
    assert (second.returncode, str(pid) in second.stderr, idle.is_up()) == (1, True, True)
    idle.stop()
    until(lambda: not IS_WINDOWS or not idle.places.socket.exists())
    assert json.loads(cli("status", "--json").stdout)["running"] is False
    idle.spawn()
    assert client.about(idle.places)["pid"] != pid or IS_WINDOWS  # which soon uses an id again


@only_windows
@pytest.mark.parametrize("left", [b"", rb"\\.\pipe\study-note-0", rb"C:\Windows\win.ini"])
def test_a_name_that_a_power_cut_left_is_no_daemon_and_no_obstacle(idle, left):
    idle.places.socket.write_bytes(left)
    with pytest.raises(client.NoDaemon):
        idle.send("status")
    with native.open_to_read(idle.places.socket):
        idle.start()
    assert idle.is_up()


@only_windows
def test_the_pipe_admits_this_user_alone_and_has_a_new_name_each_time(world):
    import win32security as security

    name = files.read_bytes(world.places.socket)
    handle = client.connect(world.places, 30).detach()
    what = security.SE_KERNEL_OBJECT, security.DACL_SECURITY_INFORMATION
    entries = security.GetSecurityInfo(handle, *what).GetSecurityDescriptorDacl()
    native.Connection(handle, None).close()
    admitted = [entries.GetAce(each)[-1] for each in range(entries.GetAceCount())]
    assert list(map(security.ConvertSidToStringSid, admitted)) == [native.user_id()]
    world.restart()
    assert files.read_bytes(world.places.socket) != name
