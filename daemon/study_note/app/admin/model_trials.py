"""Trying a note model on dialogues, in a scratch vault."""

from __future__ import annotations

import asyncio
import tempfile
from collections.abc import Callable, Iterator
from contextlib import aclosing, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, get_args

from study_note.app.imports.import_plans import BYTES_PER_TOKEN
from study_note.app.resources import load_settings
from study_note.config.places import Places
from study_note.drafting.prompt import system_prompt
from study_note.evaluation import dialogues, pairs, rival
from study_note.evaluation.dialogues import Dialogue
from study_note.evaluation.score import score
from study_note.evaluation.trial import Result, Stopped, Trial, route_for, turns_of
from study_note.notes.library import Library
from study_note.service.relays import RemoteRelays
from study_note.state.store import Store
from study_note.system import logs
from study_note.system.clock import Clock
from study_note.system.files import read_text
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.messages import Message

ACTIONS: tuple[str, ...] = get_args(dialogues.Action)


class TrialOptions(NamedTuple):
    """What to try. The settings fill in whatever is empty."""

    host: str
    provider: str
    model: str
    prompt: Path | None = None  # a file that takes the place of our own
    is_rival: bool = False  # ask for each whole dialogue's notes, as a person would in the chat


class Prepared(NamedTuple):
    trial: Trial
    dialogues: list[Dialogue]
    route: Message
    turns: int
    requests: int
    input_tokens: int  # an estimate

    def require_room(self) -> None:
        if self.requests > (room := self.trial.recorder.models.limit.room_for_bulk()):
            raise StudyNoteError("eval.no_room", room=room)


@contextmanager
def prepare(
    places: Places,
    source: Path | None,
    choice: TrialOptions,
    *,
    limit: int | None,
    keep: Path | None,
    versus: Path | None,
    dry_run: bool,
) -> Iterator[Prepared]:
    """Set up a trial in a scratch vault, which is deleted afterwards unless `keep` names it."""
    logs.configure(quiet=True)
    settings, host = route_for(load_settings(places), choice.host, choice.provider, choice.model)
    chosen = (dialogues.load(source) if source else dialogues.built_in())[:limit]
    if keep and keep.exists() and any(keep.iterdir()):
        raise UsageError("eval.keep_not_empty", keep=keep)
    if versus and not keep:
        raise UsageError("eval.versus_needs_keep")
    if versus and not pairs.notes_in(versus.absolute()):
        raise UsageError("eval.nothing_to_compare", folder=versus)
    our_prompt = system_prompt(additions=settings.additions, new_topics=settings.create_topics)
    prompt = _text_of(choice.prompt) if choice.prompt else our_prompt
    turns = [turn for dialogue in chosen for turn in turns_of(dialogue)]
    requests = 0 if settings.provider == "offline" else len(turns)
    said = sum(len((turn.question + turn.answer).encode()) for turn in turns)
    sent = requests * len(prompt.encode()) + 2 * said  # each turn is sent again as context

    if choice.is_rival:
        if not (keep and requests) or versus:
            raise UsageError("eval.rival_needs")
        requests, sent = len(chosen), len(chosen) * len(rival.SYSTEM) + said

    store = Store(places, create=bool(requests) and not dry_run)
    with closing(store.database), tempfile.TemporaryDirectory(prefix="study-note-") as scratch:
        vault = keep.absolute() if keep else Path(scratch, "notes")
        settings = settings.model_copy(update={"notes_dir": vault})
        own = Places(Path(scratch))
        with closing(Library(own, settings, Store(own), Clock())) as library:
            trial = Trial(library, host, RemoteRelays(places), store.usage, prompt)
            route = trial.recorder.models.routes.choose(host).provider.label
            yield Prepared(trial, chosen, route, len(turns), requests, sent // BYTES_PER_TOKEN)


def evaluate(
    prepared: Prepared, advance: Callable[[], None]
) -> tuple[list[Result], Message | None]:
    """Run a trial. Return its results so far, and the reason if it was cut short."""
    results: list[Result] = []

    async def play() -> None:
        async with aclosing(prepared.trial.play(prepared.dialogues)) as played:
            async for result in played:
                results.append(result)
                advance()

    try:
        asyncio.run(play())
    except Stopped as error:
        return results, error.message
    except KeyboardInterrupt:
        return results, Message("eval.interrupted")
    return results, None


def play_rival(prepared: Prepared, advance: Callable[[], None]) -> None:
    """Write the rival's notes of each dialogue into the trial's folder."""
    trial = prepared.trial
    models, folder = trial.recorder.models, trial.recorder.library.vault.root

    async def play() -> None:
        for position, dialogue in enumerate(prepared.dialogues, 1):
            await rival.write_note(models, trial.host, dialogue, position, folder)
            advance()

    asyncio.run(play())


def lengths_of(prepared: Prepared, versus: Path) -> tuple[int, int]:
    """Count the words in this trial's notes, and in the other's."""
    ours = prepared.trial.recorder.library.vault.root
    return pairs.count_words(ours), pairs.count_words(versus.absolute())


def pair_up(prepared: Prepared, versus: Path) -> tuple[Path, int]:
    """Set the trial's notes beside another's. Return the judge's folder and the number of pairs."""
    return pairs.write_pairs(
        prepared.dialogues, prepared.trial.recorder.library.vault.root, versus.absolute()
    )


def figures_of(results: list[Result], language: str) -> dict[str, Any]:
    return score(results, language)


def count_verdicts(vault: Path) -> pairs.Tally:
    return pairs.tally(vault)


def _text_of(prompt: Path) -> str:
    try:
        return read_text(prompt)
    except UnicodeDecodeError:
        raise StudyNoteError("file.not_utf8", file=prompt) from None
