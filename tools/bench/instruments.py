"""Clocks and gauges. They read /proc, so the benchmark needs Linux."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from bench import inputs
from kit.model import Model
from kit.world import World, move_into

STUDY_NOTE = str(Path(sys.executable).with_name("study-note"))


@contextmanager
def machine(home, notes=0):
    """A scratch home with a full vault, and the daemon running on it as a process."""
    move_into(home)
    with Model() as model, World(home, model) as world:
        model.default = inputs.decision
        world.configure(daily_request_limit=0)
        inputs.fill_vault(world.vault, notes)
        os.sync()  # or the first fsync would pay for writing the inputs
        world.spawn()
        world.send("reindex", wait=True)
        yield world


def timed(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def side_by_side(repeats, *measures):
    """Take turns, so that all meet the same noise. The first round only warms caches."""
    rounds = [[measure() for measure in measures] for _ in range(repeats + 1)]
    return [median(column) for column in zip(*rounds[1:], strict=True)]


def process_time(*command, input=b""):
    return timed(lambda: subprocess.run(command, input=input, capture_output=True, check=True))


def time_and_peak_mb(*command):
    """The peak is sampled, because a child's own `ru_maxrss` starts from its parent's."""
    began, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid, "VmHWM"))
            time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - began, peak


def read_every_note(vault):
    """R."""

    def read():
        for folder, subfolders, names in os.walk(vault):
            subfolders[:] = [name for name in subfolders if name != ".study-note"]
            for name in names:
                with open(os.path.join(folder, name), encoding="utf-8") as file:
                    file.read()

    return timed(read)


def turn_time(chat, awaited, question=inputs.question):
    """From the last byte of a turn until the file is replaced. The daemon is at rest after it."""
    chat.log.ask(question())
    before, answer = awaited.stat().st_ino, inputs.answer()
    time.sleep(0.05)  # the host's model is answering
    chat.log.answer(answer)
    began = time.perf_counter()
    while awaited.stat().st_ino == before:
        assert time.perf_counter() < began + 60, chat.problems
        time.sleep(0.0002)
    seconds = time.perf_counter() - began
    chat.ok("sync")
    return seconds


def megabytes(pid, field="VmRSS"):
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def cpu_seconds(pid):
    return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid gives on Linux


def wait_until_idle(pid, seconds):
    """Return once a process has used under a hundredth of a core for so long."""
    while True:
        before = cpu_seconds(pid)
        time.sleep(seconds)
        if cpu_seconds(pid) - before < seconds / 100:
            return
