"""Listening for TCP connections from this computer alone."""

import socket

Listener = socket.socket


def listen(port: int) -> Listener:
    """Port 0 takes any free one."""
    listener = socket.create_server(("127.0.0.1", port))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
