"""Finding and starting the programs that tests need, and standing in for others, on any system."""

import functools
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from kit.systems import IS_WINDOWS, IS_WINE
from study_note.system import native

# Under Wine, PowerShell does nothing unless it has a console.
HIDDEN = {"creationflags": subprocess.CREATE_NO_WINDOW} if IS_WINDOWS else {}
_WINDOWS_BUILDS = Path(sys.prefix).with_name("hosts")  # where `.ci/install-wine-hosts` puts them
_AMBIENT_NODE = native.find_program("node")
# Wine 8 refuses the socket option, and `fetch` then fails.
_WITHOUT_KEEP_ALIVE = "process.binding('tcp_wrap').TCP.prototype.setKeepAlive = () => 0"


def words_for(command):
    """Return a command whose program is found in the PATH, and started with no batch file."""
    return [*native.command_for(native.find_program(command[0])), *command[1:]]


def run(command, given="", **options):
    words = words_for(command)
    return subprocess.run(
        words, input=given, capture_output=True, encoding="utf-8", **HIDDEN, **options
    )


def add_to_path(*folders):
    os.environ["PATH"] = os.pathsep.join([os.environ["PATH"], *map(str, folders)])


def windows_build(name):
    if not (folder := _WINDOWS_BUILDS / name).is_dir():
        pytest.skip("run .ci/install-wine-hosts --all first")
    return folder


def provide_node():
    if not _AMBIENT_NODE:
        pytest.skip("needs Node")
    add_to_path(Path(_AMBIENT_NODE).parent)
    if IS_WINE:
        (preloaded := Path.home() / "wine.cjs").write_text(_WITHOUT_KEEP_ALIVE)
        os.environ["NODE_OPTIONS"] = f'--require "{preloaded.as_posix()}"'


def provide_powershell(installed):
    folder = windows_build("powershell/powershell") if IS_WINDOWS else installed("powershell/bin")
    add_to_path(folder)
    os.environ.update(POWERSHELL_TELEMETRY_OPTOUT="1", DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1")
    if IS_WINDOWS and not _powershell_works():
        pytest.skip("PowerShell needs a Wine with mscoree and mountmgr.sys")


@functools.cache
def _powershell_works():
    return run(["pwsh", "-NoProfile", "-Command", "echo works"]).stdout == "works\n"


def python_program(path, source):
    """Make a program of Python code, as pip does, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not IS_WINDOWS:
        path.write_bytes(f"#!{sys.executable}\n{source}\n".encode())
        path.chmod(0o755)
        return path
    from pip._vendor import distlib

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("__main__.py", source)
    launcher = Path(distlib.__file__).with_name("t64.exe").read_bytes()
    path = path.with_name(f"{path.name}.exe")
    path.write_bytes(launcher + f'#!"{sys.executable}"\n'.encode() + packed.getvalue())
    return path


def node_program(folder, name, source):
    """Install JavaScript as a program in the PATH, behind the shim that npm makes on Windows."""
    provide_node()
    (script := folder / f"node_modules/{name}/cli.js").parent.mkdir(parents=True)
    script.write_bytes(f"#!/usr/bin/env node\n{source}".encode())
    if IS_WINDOWS:
        maker = Path(_AMBIENT_NODE).parent / "node_modules/npm/node_modules/cmd-shim"
        making = "require(process.argv[1])(...process.argv.slice(2))"
        run(["node", "-e", making, maker, script, folder / name]).check_returncode()
    else:
        script.chmod(0o755)
        (folder / name).symlink_to(script)
    add_to_path(folder)
