"""A bridge written from `docs/protocol.md` alone."""

import json
import socket

from kit.model import decide
from study_note.service import client


class Peer:
    def __init__(self, world):
        self.socket = socket.socket(fileno=client.connect(world.places, 30).detach())
        self.socket.settimeout(30)
        self.lines = self.socket.makefile("rb")

    def send(self, **message):
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def receive(self):
        return json.loads(self.lines.readline())

    def close(self):
        self.lines.close()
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
