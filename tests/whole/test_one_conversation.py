"""Random lives of one conversation, checked against a small model of what is promised."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from kit.model import Model, Refuse
from kit.world import World, move_into


class Promises(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        home = Path(tempfile.mkdtemp(dir=Path.cwd()))
        move_into(home)
        self.world = World(home, Model().__enter__())
        self.world.start()
        self.chat, self.on = self.world.recording(), True
        self.owed = set()  # asked while on, and not yet known to be written
        self.kept, self.removed, self.private = set(), set(), set()
        self.handwriting = []

    def teardown(self):
        try:
            self.settle()
        finally:
            self.world.stop()
            self.world.model.__exit__()

    def held(self):
        return [source["number"] for section in self.chat.sections for source in section.sources]

    def settle(self):
        """Work off the queue, so that the person's edit does not race with a rename of ours."""
        if self.on:
            self.world.model.script.clear()
            self.world.until(lambda: self.chat.say("sync")["ok"])
            self.kept, self.owed = self.kept | self.owed, set()

    @rule(opening=st.sampled_from(["Why", "And"]))
    def ask(self, opening):
        number = self.chat.log.turns + 1
        (self.owed if self.on else self.private).add(number)
        self.chat.turn(f"{opening} {number}?")
        self.world.clock.advance(0.01)

    @rule(trouble=st.sampled_from([Refuse(500), Refuse(400), Refuse(401), "prose"]))
    def model_fails(self, trouble):
        self.world.model.will(trouble)

    @rule()
    def switch(self):
        self.chat.ok("off" if self.on else "on")
        self.on = not self.on
        self.kept |= self.owed & set(self.held())
        self.removed |= self.owed - self.kept
        self.owed = set()

    @rule()
    def restart(self):
        self.world.restart()

    @rule(topic=st.sampled_from(["a", "b"]))
    def pin(self, topic):
        self.chat.ok("topic", topic)

    @rule(act=st.sampled_from(["edit", "delete", "move", "undo"]))
    def handle_the_note(self, act):
        self.settle()
        if not (sections := self.chat.sections):
            return
        before, last = set(self.held()), sections[-1]
        if act == "edit":
            self.handwriting.append(mine := f"Mine {len(self.handwriting)}.")
            at = last.body_start
            self.chat.edit(lambda text: f"{text[:at]}\n{mine}{text[at:]}")
        elif act == "delete" and not last.edited:
            self.chat.edit(lambda text: text[: last.start] + text[last.end :])
        elif act == "move":
            self.chat.path.rename(self.world.vault / f"moved-{self.chat.log.turns}.md")
        elif act == "undo":
            self.chat.say("undo")
        self.removed |= before - set(self.held())
        self.kept -= self.removed

    @precondition(lambda self: self.on)
    @rule()
    def sync(self):
        self.settle()
        assert set(self.held()) == self.kept

    @invariant()
    def promises_hold(self):
        held = self.held()
        assert len(held) == len(set(held))
        assert self.kept <= set(held) <= self.kept | self.owed
        assert not {int(q.split()[1][:-1]) for q in self.world.model.questions} & self.private
        assert all(words in self.chat.text for words in self.handwriting)
        assert len(self.world.notes) <= 1


TestPromises = Promises.TestCase
TestPromises.settings = settings(max_examples=15, stateful_step_count=25)
