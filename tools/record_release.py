"""Has a released commit write the small home folder that `test_released.py` opens.

Run it with that commit installed and its `tests` folder on the path:
python record.py OUT [--all], where the first release lacks what `--all` adds.
It needs the right to create /home/learner, which it removes again.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import reference
from kit.claude_code import ClaudeLog
from kit.model import Model, Refuse, create
from kit.world import World, cli, move_into

HOME = Path("/home/learner")
QUESTIONS = """# Networks

1. Which port does DNS use?
Answer: 53, says https://example.org/ports

Q: What does Vec<T> hold?
A: Many values of <T> in a row
"""


def live(world):
    cards = [{"front": "What does TCP keep?", "back": "Order"}]
    world.model.will(lambda message: create(message, cards=cards))
    chat = world.recording("net", id="session-1", compressed=False)
    chat.learn("What is TCP?")
    chat.learn("And is it reliable?")
    world.model.will(Refuse(400))
    chat.turn("What is UDP?")
    chat.refused("sync")
    paused = world.recording(kind=ClaudeLog)
    paused.learn("What is a closure?")
    paused.ok("off")
    paused.turn("Something private?")
    Path("questions.md").write_text(QUESTIONS)
    cli("import", "questions.md", "--topic", "quiz")
    cli("review", input="t\nSpeed\n1\n\n4\n\n4\nq\n")
    cli("search", "TCP")
    if sys.argv[2:] == ["--all"]:
        later_features(world)
    cli("export", "anki", "deck.apkg")
    cli("export", "json", "export.json")


def later_features(world):
    """Add tags, links, a cloze card, a vague answer, a suspended card and a standing rule."""
    from kit.subjects import EAGER_LOADING, N_PLUS_ONE, learn
    from study_note.app.resources import open_deck

    learn(world, N_PLUS_ONE)
    learn(world, EAGER_LOADING, cards=[("Join at once: `⟦?⟧('customer')`", "select_related")])
    cli("review", input="t\nLoops\n2\n\n4\nq\n")
    with open_deck(world.places) as deck:
        deck.actions.suspend(deck.cards.other_than([])[-1])
    (HOME / "course").mkdir()
    cli("always", "on", "course", "--topic", "course")


def outputs():
    """What programs are given by each command that has `--json`."""
    commands = ["status", "list", "gaps", "search TCP", "reindex", "import questions.md --dry-run"]
    return {words: json.loads(cli(*words.split(), "--json").stdout) for words in commands}


if __name__ == "__main__":
    out = Path(sys.argv[1]).absolute()
    HOME.mkdir()
    move_into(HOME)
    os.chdir(HOME)
    with Model() as model, World(HOME, model) as world:
        world.start()
        live(world)
        Path("outputs.json").write_text(json.dumps(outputs(), indent=1) + "\n")
    shutil.copy(reference.PAGE, HOME)
    shutil.make_archive(str(out), "xztar", HOME)
    shutil.rmtree(HOME)
