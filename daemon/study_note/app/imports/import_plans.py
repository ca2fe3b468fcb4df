"""Planning notes from existing logs, exports and copied answers, and what they will cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from study_note.app.resources import load_settings, open_recorder
from study_note.config.places import Places
from study_note.domain.provider import ProviderError
from study_note.domain.values import Conversation, Turn, digest, well_formed
from study_note.drafting.prompt import system_prompt
from study_note.hosts import NO_PROGRAM, every_host, host_named
from study_note.hosts.host import Host
from study_note.hosts.registry import Hosts
from study_note.notes.library import Library
from study_note.recorder.imports.filter import ImportFilter
from study_note.recorder.imports.planner import ImportPlan, ImportPlanner
from study_note.recorder.logs.reader import locate_log
from study_note.recorder.recorder import Recorder
from study_note.text.errors import FORESEEN, StudyNoteError, UsageError
from study_note.text.line_ends import with_lf
from study_note.text.messages import Message
from study_note.vault.disk import topics

__all__ = ["ImportPlan"]  # a front holds one between showing its cost and running it

MAX_SAVED_BYTES = 1 << 20
BYTES_PER_TOKEN = 4  # a rough figure, for estimates alone
_MOST_OPENED = 50


class Cost(NamedTuple):
    requests: Counter[Message]  # by destination
    obstacles: list[Message]  # why a destination cannot be reached
    room: float  # how many requests the daily limit still allows

    def require_routes(self) -> None:
        if self.obstacles:
            raise StudyNoteError("import.no_route", file=Places().config_file)


class NoteModel(NamedTuple):
    """Who writes the notes, if not as the settings say."""

    offline: bool = False
    host: str = ""  # the agent whose login writes for the hosts that have none
    model: str = ""  # of that agent


def agents_with_a_login(hosts: Hosts) -> list[Host]:
    return [host for host in hosts.installed() if host.writes_unattended]


@contextmanager
def open_for_import(places: Places, writer: NoteModel, *, dry_run: bool) -> Iterator[Recorder]:
    settings = load_settings(places)
    if writer.offline:
        settings = settings.model_copy(update={"provider": "offline", "hosts": {}})
    agent = agent_for(writer)
    with open_recorder(places, settings, create=not dry_run, for_import=True) as recorder:
        if agent:
            recorder.models.routes.borrow_login(agent, writer.model)
        yield recorder


def plan_import(
    recorder: Recorder, paths: list[Path], topic: str, wanted: ImportFilter
) -> ImportPlan:
    _get_ready(recorder, topic)
    plan = planner_of(recorder).plan(paths, wanted)
    taken = {
        name for each in (*plan.conversations, *plan.forgotten) for name in (str(each), each.id)
    }
    if missing := [session for session in wanted.sessions if session not in taken]:
        plan.problems.append(Message("import.not_there", sessions=", ".join(missing)))
    elif wanted != ImportFilter() and not (plan.conversations or plan.forgotten):
        plan.problems.append(Message("import.no_match"))
    return plan


def plan_redoing(recorder: Recorder, conversation: Conversation) -> ImportPlan:
    """Plan to write a note again, from the file that it came from and the turns that it took."""
    if not (file := source_file(recorder.library, recorder.hosts, conversation)):
        name = Path(recorder.store.conversations[conversation].imported_from).name
        raise StudyNoteError("redo.no_file", file=name or conversation)
    wanted = ImportFilter((str(conversation),), redo=True, only_met=True)
    return plan_import(recorder, [file], "", wanted)


def source_file(library: Library, hosts: Hosts, conversation: Conversation) -> Path | None:
    imported_from = library.store.conversations[conversation].imported_from
    if hosts.if_live(conversation.host) and (
        log := locate_log(hosts, library.store, conversation, "")
    ):
        return log.path
    return Path(imported_from) if imported_from and Path(imported_from).exists() else None


def pasted_text(text: str, *, besides: str = "") -> str:
    """Return what was pasted, with LF line ends. Raises if it is empty or too long."""
    if not (text := with_lf(well_formed(text)).strip()):
        raise UsageError("save.empty")
    if len((besides + text).encode(errors="replace")) > MAX_SAVED_BYTES:
        raise StudyNoteError("save.too_long", mib=MAX_SAVED_BYTES >> 20)
    return text


def plan_saving(recorder: Recorder, answer: str, question: str, topic: str) -> ImportPlan:
    """Plan a note from a copied answer. Saving the same answer twice adds nothing."""
    answer = pasted_text(answer, besides=question)
    _get_ready(recorder, topic)
    question = well_formed(question).strip() or answer.splitlines()[0].strip("#* ")[:200] or "?"
    name = digest(f"{question}\n{answer}", 16)
    turn = Turn(name, name, question, answer, recorder.library.clock.now(), chosen=True)
    conversation = Conversation(NO_PROGRAM, name)
    redo = _gains_by_a_model(recorder, conversation) or not _has_a_note(recorder, conversation)
    return planner_of(recorder).plan_turns({conversation: [turn]}, redo=redo)


async def cost_of(recorder: Recorder, plan: ImportPlan) -> Cost:
    requests, obstacles = Counter[Message](), list[Message]()
    for (host, answerer), number in plan.answerers.items():
        try:
            provider = recorder.models.routes.choose(host, answerer).provider
            requests[provider.label] += number if provider.sends_text else 0
            await provider.prepare()
        except ProviderError as error:
            obstacles.append(error.message)
            if not host_named(host).offers("login"):
                agents = agents_with_a_login(recorder.hosts)
                obstacles += [
                    Message("import.or_agent", name=a.name, label=a.label) for a in agents
                ]
    return Cost(requests, list(dict.fromkeys(obstacles)), recorder.models.limit.room_for_bulk())


def estimate(recorder: Recorder, plan: ImportPlan, cost: Cost, topic: str) -> Iterator[Message]:
    """Say what an import would do, and what it would leave alone."""
    yield from plan.remarks
    if plan.forgotten:
        yield Message("import.forgotten", conversations=len(plan.forgotten))
    if plan.unpaired:
        yield Message("status.unpaired", answers=plan.unpaired)
    moving, staying = notes_outside(recorder, plan, topic)
    if moving:
        yield Message("import.moves", notes=len(moving), topic=topic)
    if staying:
        yield Message("import.stays", notes=len(staying), topic=topic)
    if not plan.size:
        if not moving and (plan.conversations or not plan.problems):
            yield Message("import.nothing_new")
        if any(_gains_by_a_model(recorder, each) for each in plan.conversations[:_MOST_OPENED]):
            yield Message("import.could_redo")
        return
    yield Message(
        "import.size",
        turns=plan.size,
        conversations=len(plan.sizes),
        vault=recorder.library.vault.root,
    )
    for where, number in cost.requests.items():
        yield Message("import.requests", number=number, where=where)
    if requests := cost.requests.total():
        prompt = system_prompt(additions=recorder.library.settings.additions)
        # A turn is sent once, and once more in short, as the next turn's context.
        sent = requests * len(prompt.encode()) + plan.text_bytes * 3 // 2 * requests // plan.size
        yield Message("import.tokens", tokens=int(round(sent // BYTES_PER_TOKEN, -2)))
    elif cost.requests:
        yield Message("import.few_cards")
    if plan.wanted.redo and any(_has_a_note(recorder, each) for each in plan.sizes):
        yield Message("redo.replaces")
    if cost.requests.total() > cost.room:
        yield Message("import.room", room=cost.room)


def notes_outside(
    recorder: Recorder, plan: ImportPlan, topic: str
) -> tuple[list[Conversation], list[Conversation]]:
    """Return the conversations whose notes `--topic` would move, and those filed by hand."""
    moving, staying = list[Conversation](), list[Conversation]()
    if topic:
        topic = topics.from_typed(topic, topics.existing(recorder.library.vault.root))
    for conversation in plan.conversations if topic else ():
        path = next(iter(recorder.library.catalogue.paths_of(conversation)), "")
        if path and not topics.is_in(path, topic):
            filed_in = recorder.store.conversations[conversation].filed_in
            (staying if topics.was_filed_by_hand(path, filed_in) else moving).append(conversation)
    return moving, staying


def _has_a_note(recorder: Recorder, conversation: Conversation) -> bool:
    return bool(recorder.library.catalogue.paths_of(conversation))


def _gains_by_a_model(recorder: Recorder, conversation: Conversation) -> bool:
    """Whether a note was made with no model, and could now be written by one."""
    with suppress(*FORESEEN):
        found = recorder.library.notes.open(conversation)
        sections = found.note.written_sections if found else []
        if any(section.meta.get("extracted") and not section.edited for section in sections):
            return recorder.models.routes.choose(conversation.host).provider.sends_text
    return False


def agent_for(writer: NoteModel) -> Host | None:
    if not (writer.host or writer.model):
        return None
    agents = {host.name: host for host in every_host() if host.writes_unattended}
    if writer.offline or writer.host not in agents or not writer.model:
        raise UsageError("import.bad_host", names=", ".join(agents))
    return agents[writer.host]


def _get_ready(recorder: Recorder, topic: str) -> None:
    if topic:
        topics.from_typed(topic, [])  # refuses a bad name before anything is read
    with suppress(*FORESEEN):  # each conversation that needs the vault reports this
        recorder.library.catalogue.refresh()


def planner_of(recorder: Recorder) -> ImportPlanner:
    return ImportPlanner(recorder.library, recorder.hosts)
