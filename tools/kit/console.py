"""Typing keys at a command in a real terminal: a console on Windows, and a pty elsewhere.

Run as a script, this is the Windows process that owns the console.
"""

import ast
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

UP, CTRL_C = "\x1b[A", "\x03"


def typing(command, *steps):
    """Run a command. Each step is a text to wait for, and a key to press then.

    Returns the exit status and what the terminal showed.
    """
    if sys.platform != "win32":
        return _in_a_pty(command, steps)
    with tempfile.TemporaryDirectory() as folder:
        (exchange := Path(folder, "exchange")).write_text(ascii((command, steps)))
        owner = [sys.executable, "-P", __file__, exchange]
        hidden = subprocess.CREATE_NO_WINDOW
        ended = subprocess.run(owner, creationflags=hidden, timeout=120, stderr=subprocess.PIPE)
        assert not ended.returncode, ended.stderr.decode()
        return ast.literal_eval(exchange.read_text())


def _in_a_pty(command, steps):
    import pty
    import termios

    from kit.world import until

    ours, theirs = pty.openpty()
    child = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
    shown = b""
    for text, key in steps:
        while text.encode() not in shown:
            shown += os.read(ours, 1 << 16)
        if key == CTRL_C:
            child.send_signal(signal.SIGINT)
            continue
        until(lambda: not termios.tcgetattr(theirs)[3] & termios.ICANON)
        os.write(ours, key.encode())
        until(lambda: not select.select([theirs], [], [], 0)[0])
    os.close(theirs)
    with suppress(OSError):  # the end of a pty's output is an error
        while more := os.read(ours, 1 << 16):
            shown += more
    os.close(ours)
    return child.wait(), shown.decode()


def _in_this_console(command, steps):
    import win32console

    keys, screen = (os.open(name, os.O_RDWR) for name in ("CONIN$", "CONOUT$"))
    given, buffer = (
        win32console.PyConsoleScreenBufferType(msvcrt.get_osfhandle(each))
        for each in (keys, screen)
    )

    def shown():
        size = buffer.GetConsoleScreenBufferInfo()["Size"]
        rows = (win32console.PyCOORDType(0, row) for row in range(min(size.Y, 200)))
        return "\n".join(buffer.ReadConsoleOutputCharacter(size.X, row).rstrip() for row in rows)

    child = subprocess.Popen(command, stdin=keys, stdout=screen, stderr=screen)
    for text, key in steps:
        while text not in shown() and child.poll() is None:
            time.sleep(0.02)
        if key == CTRL_C:  # it goes to every process of the console
            signal.signal(signal.SIGINT, lambda *_: None)
            win32console.GenerateConsoleCtrlEvent(signal.CTRL_C_EVENT, 0)
            continue
        event = win32console.PyINPUT_RECORDType(win32console.KEY_EVENT)
        event.KeyDown, event.RepeatCount = True, 1
        if key == UP:
            event.VirtualKeyCode, event.VirtualScanCode, event.ControlKeyState = 0x26, 0x48, 0x100
        else:
            event.Char = key
        given.WriteConsoleInput([event])
    return child.wait(), shown().rstrip()


if __name__ == "__main__":
    import msvcrt

    exchange = Path(sys.argv[1])
    exchange.write_text(ascii(_in_this_console(*ast.literal_eval(exchange.read_text()))))
