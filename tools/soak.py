"""Kills the real daemon at random moments while conversations run, then checks every note.

python tools/soak.py [KILLS] [SEED]
"""

import random
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kit.bridge import Relay
from kit.model import Model
from kit.world import World, move_into
from study_note.text.errors import StudyNoteError


class Result(NamedTuple):
    turns: int
    requests: int


def soak(world, kills, seed):
    chance, requests = random.Random(seed), []
    world.configure(provider=None, model=None, daily_request_limit=0)

    def answer_until_killed(relay):
        with suppress(OSError, ValueError, StudyNoteError):
            while True:
                requests.append(relay.request())
                relay.answer(requests[-1])

    def start():
        world.spawn()
        threading.Thread(target=answer_until_killed, args=[Relay(world, "e")], daemon=True).start()

    start()
    asked = {world.recording(): [] for _ in range(4)}
    for _ in range(kills):
        for _ in range(chance.randint(1, 4)):
            chat = chance.choice(list(asked))
            follows = bool(asked[chat]) and chance.random() < 0.3
            asked[chat].append(f"{'And' if follows else 'Why'} {len(asked[chat])}?")
            chat.turn(asked[chat][-1])
        time.sleep(chance.expovariate(1 / 0.04))  # the random moment
        world.stop()
        for chat in asked:
            assert not any(section.edited for section in chat.sections)  # each file is whole
        start()

    for chat, questions in asked.items():
        assert chat.status["failed"] == 0
        chat.ok("sync")
        held = sorted(source["number"] for section in chat.sections for source in section.sources)
        assert held == list(range(1, len(questions) + 1)), "a turn was lost or doubled"
        assert not questions or world.index.count(chat.path.name) == 1
    assert len(world.notes) == sum(map(bool, asked.values()))
    return Result(sum(map(len, asked.values())), len(requests))


if __name__ == "__main__":
    kills, seed = [*map(int, sys.argv[1:]), *(200, 1)[len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as home:
        move_into(Path(home))
        with Model() as model, World(Path(home), model) as world:
            print(f"{kills} kills, nothing lost, doubled or damaged:", soak(world, kills, seed))
