"""What is being recorded, what waits, what it has cost today, and what is wrong."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from study_note.app.cleanup import finish_forgetting
from study_note.app.resources import Deck, deck_of
from study_note.catalogue.cards.card_index import Repeat
from study_note.config.settings import Settings
from study_note.domain.values import Conversation
from study_note.hosts.reading.batches import MAX_RECORD_BYTES
from study_note.models.routes import Routes, host_for_any_provider
from study_note.notes.library import Library
from study_note.recorder.recorder import Recorder
from study_note.state.consent import Grant
from study_note.state.queue import Backlog
from study_note.state.rules import Rule
from study_note.state.store import Store
from study_note.state.usage import Spent
from study_note.system.threads import in_thread
from study_note.text.display import full_path
from study_note.text.errors import FORESEEN, explain
from study_note.text.messages import Message
from study_note.vault.disk import copies
from study_note.vault.format import escaping, layout

__all__ = ["Grant"]

_NOTICE_SECONDS = 86400


@dataclass(frozen=True, slots=True, kw_only=True)
class ConversationStatus:
    conversation: Conversation
    grant: Grant | None  # None: it is off
    rule: Rule | None  # the rule that switched it on
    topic: str
    note: str  # this and its copies are absolute paths
    copies: list[str]
    backlog: Backlog
    damaged_records: int
    unpaired_answers: int
    problems: list[Message]


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    notes_dir: Path
    spent: Spent
    daily_limit: int
    cards_due: int
    cards_waiting: list[Message]  # explains the cards held back, if none is due
    exams: list[Message]  # how far off each is, and what today takes
    asked_again: int  # questions, in the past week
    problems: list[Message]
    conversations: list[ConversationStatus]
    on: int  # how many conversations are, in a report on all
    rules: list[Rule]

    @property
    def waiting(self) -> int:
        return sum(each.backlog.waiting for each in self.conversations)

    @property
    def failed(self) -> int:
        return sum(each.backlog.failed for each in self.conversations)


class InVault(NamedTuple):
    cards_due: int
    repeats: list[Repeat]
    problems: list[Message]  # of the vault as a whole
    of_files: list[Message]
    cards_waiting: tuple[Message, ...] = ()
    exams: tuple[Message, ...] = ()


# The first count in a large vault reads every note, and a client does not wait that long.
_COUNTING_SECONDS = 5
_STILL_COUNTING = InVault(0, [], [Message("status.still_counting")], [])


class News(NamedTuple):
    is_on: bool
    is_writing: bool
    has_problem: bool
    sections: int
    latest_title: str


def latest_news(library: Library, conversation: Conversation) -> News:
    """Return one conversation's status, cheaply enough to be asked every few seconds."""
    store, notes = library.store, library.notes
    backlog = store.queue.backlogs().get(conversation, Backlog())
    has_problem = bool(backlog.problem or store.conversations[conversation].log_problem)
    try:
        found = notes.open(conversation)
    except FORESEEN:
        found, has_problem = None, True
    sections = found.note.written_sections if found else []
    latest = max(sections, key=lambda section: section.touched_at, default=None)
    title = escaping.restored(layout.title_of(latest.body)) if latest else ""
    is_on = bool(store.consent.get(conversation))
    return News(is_on, bool(backlog.waiting), has_problem, len(sections), title)


async def status(recorder: Recorder, conversation: Conversation | None, most: int | None) -> Status:
    """Report on one conversation, or on all that are on or in trouble."""
    if conversation:
        await recorder.start(recorder.read(conversation))
        recorder.watch(conversation)
    count = partial(in_thread, look_at_vault, recorder.library)
    in_vault = await recorder.start_once("status", count, seconds=_COUNTING_SECONDS)
    return await in_thread(
        gather, recorder.library, conversation, in_vault or _STILL_COUNTING, most
    )


def route_of(routes: Routes, settings: Settings, conversation: Conversation | None) -> Message:
    """Say who writes one conversation's notes, or with None, everyone's."""
    if not (conversation or settings.provider):
        return Message("route.each_hosts_own")
    return routes.label_for(conversation.host if conversation else host_for_any_provider())


def gather(
    library: Library, only: Conversation | None, in_vault: InVault, most: int | None = None
) -> Status:
    """Put a report together. Of the conversations that are on and untroubled, it has `most`."""
    store, settings = library.store, library.settings
    backlogs = store.queue.backlogs()
    concerned = [only] if only else _worth_reporting(store, backlogs, library.clock.now(), most)
    problems = [
        problem for problem in (store.message("notice"), library.indexer.problem) if problem
    ]
    problems += in_vault.problems
    if not only:  # a conversation's host may upload the reply, so it is told of no other note
        problems += in_vault.of_files + _copies(library, besides=concerned)

    return Status(
        notes_dir=settings.notes_dir,
        spent=store.usage.on(library.clock.today()),
        daily_limit=settings.daily_request_limit,
        cards_due=in_vault.cards_due,
        cards_waiting=list(in_vault.cards_waiting),
        exams=[] if only else list(in_vault.exams),
        asked_again=sum(not only or each.note == str(only) for each in in_vault.repeats),
        problems=_each_once(problems),
        on=0 if only else len(store.consent.on_for_display()),
        rules=[] if only else store.consent.rules.all(),
        conversations=[
            _of_conversation(library, each, backlogs.get(each, Backlog()), inspect=bool(only))
            for each in concerned
        ],
    )


def _worth_reporting(
    store: Store, backlogs: dict[Conversation, Backlog], now: float, most: int | None
) -> list[Conversation]:
    """List the conversations that are in trouble, and those that are on, or the latest of these."""
    on = store.consent.on_for_display()
    troubled = (
        conversation
        for conversation, state in store.conversations.troubled().items()
        if conversation in on or state.notice_at > now - _NOTICE_SECONDS
    )
    return sorted({*islice(on, most), *backlogs, *troubled}, key=str)


def look_at_vault(library: Library) -> InVault:
    """Count the due cards, and find what was asked again or cannot be read."""
    try:
        finish_forgetting(library.places, library.catalogue, library.clock)
        with deck_of(library, briefly=True) as deck:
            due = len(deck.due())
            waiting = () if due else tuple(deck.waiting().messages())
            of_files = deck.problems() + _anki_notices(deck)
            return InVault(due, deck.asked_again(), [], of_files, waiting, _exams(deck))
    except FORESEEN as error:
        return InVault(0, [], [explain(error)], [])


def _anki_notices(deck: Deck) -> list[Message]:
    """Return what the last sync left to say. Its failure is of no interest once syncing is off."""
    notices = deck.ledger.export_notices()
    return [n for n in notices if deck.settings.anki_url or n.code != "anki.unattended_failed"]


def _exams(deck: Deck) -> tuple[Message, ...]:
    if not deck.has_exams:
        return ()
    from study_note.app.review import exams  # imported late, to save an idle daemon's memory

    return tuple(each.when + each.work for each in exams.coming(deck))


def _copies(library: Library, besides: list[Conversation]) -> list[Message]:
    catalogue, root, warnings = library.catalogue, library.vault.root, []
    for identity in sorted(set(catalogue.copied()) - set(map(str, besides))):
        note, *others = (full_path(root, path) for path in catalogue.paths_of(identity))
        warnings.append(copies.warning(note, others))
    return warnings


def _of_conversation(
    library: Library, conversation: Conversation, backlog: Backlog, *, inspect: bool
) -> ConversationStatus:
    """Build one conversation's status. `inspect` also opens its note, which is slow."""
    store, root = library.store, library.vault.root
    grant, state = store.consent.get(conversation), store.conversations[conversation]
    problems = [each for each in (state.notice, state.log_problem, backlog.problem) if each]
    note, paths = state.notes.get(str(root), ""), library.catalogue.paths_of(conversation)
    if inspect and (grant or note or paths):
        try:
            found = library.notes.open(conversation)
            note = found.path if found else ""
        except FORESEEN as error:
            problems.append(explain(error))
    if paths and note not in paths:
        note = paths[0]
    others = [full_path(root, path) for path in paths if path != note]
    if others:
        problems.append(copies.warning(full_path(root, note), others))
    if grant and state.damaged:
        mib = MAX_RECORD_BYTES >> 20
        problems.append(Message("log.damaged_records", damaged=state.damaged, mib=mib))
    return ConversationStatus(
        conversation=conversation,
        grant=grant,
        rule=store.consent.rule_behind(grant),
        topic=state.topic,
        note=full_path(root, note) if note else "",
        copies=others,
        backlog=backlog,
        damaged_records=state.damaged,
        unpaired_answers=state.unpaired if grant else 0,
        problems=_each_once(problems),
    )


def _each_once(problems: list[Message]) -> list[Message]:
    return list(dict.fromkeys(problems))
