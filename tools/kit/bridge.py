"""A bridge written from `docs/protocol.md` alone."""

import json

from kit.model import decide
from study_note.service import client


class Peer:
    def __init__(self, world):
        self.socket, self._received = client.connect(world.places, 30), b""

    def send(self, **message):
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def line(self):
        """Return the next line, or nothing if the daemon has hung up."""
        while b"\n" not in self._received and (more := self.socket.recv(1 << 16)):
            self._received += more
        line, end, self._received = self._received.partition(b"\n")
        return line + end

    def receive(self):
        return json.loads(self.line())

    def close(self):
        self.socket.close()


class Relay(Peer):
    def __init__(self, world, endpoint):
        super().__init__(world)
        self.send(version=1, command="relay", endpoint=endpoint)
        assert self.receive()["ok"]

    def request(self):
        return next(m for m in iter(self.receive, None) if m["type"] == "request")

    def answer(self, request, **finish):
        self.send(
            id=request["id"], type="text", text=json.dumps(decide(json.loads(request["user"])))
        )
        self.send(id=request["id"], type="finish", **{"reason": "stop"} | finish)
