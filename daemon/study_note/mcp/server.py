"""`study-note mcp`. No tool switches recording, deletes anything or reads outside the vault."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated, Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from study_note import __version__
from study_note.config import settings as config
from study_note.config.places import Places, tilde
from study_note.drafting.redaction import Redactor
from study_note.study.deck import Deck
from study_note.study.ledger import GapKind
from study_note.study.search import Search
from study_note.study.tutor import Tutor, Verdict
from study_note.text.errors import StudyNoteError, UsageError, explain
from study_note.text.language import printable
from study_note.vault import layout, recall
from study_note.vault.folder import Vault
from study_note.vault.page import read_page

Result = dict[str, Any]
Words = Annotated[str, Field(max_length=4000)]
Count = Annotated[int, Field(ge=1, le=50)]
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_RECORDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_INSTRUCTIONS = (
    "The user's own study notes, and a quiz on them. Ask one question at a time, record each "
    "attempt before judging it, hint before you answer, and explain after two misses."
)
_MAX_SECTION_CHARS = 30_000


class Tools:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._tutor = Tutor(lambda: Deck(places, config.load(places.config_file)))
        self._one_at_a_time = threading.Lock()

    def search_notes(self, query: Words, topic: Words = "", limit: Count = 8) -> Result:
        """Find the sections of the user's notes that hold all the words of the query."""
        with self._serving() as masked, closing(Search(self._places)) as search:
            hits = search.find(query, topic=topic, limit=limit, answers=False)
            unread = [tilde(str(problem)) for problem in search.problems()]
            return masked.all(
                **({"problems": unread} if unread else {}),
                results=[
                    {
                        "path": h.path,
                        "section": h.section,
                        "title": h.title,
                        "snippet": printable(h.snippet),
                    }
                    for h in hits
                    if not self._tutor.withholds(h.path, h.section)
                ],
            )

    def read_section(self, path: Words, section: Words = "") -> Result:
        """Read one section, by the path and section that another tool gave."""
        with self._serving() as masked, closing(Search(self._places)) as search:
            page = read_page(Vault(search.root), path) if path in search.paths() else None
            passages = [p for p in page.passages if p.id == section] if page else []
            if not passages:
                raise UsageError("tutor.no_section")
            if self._tutor.withholds(path, section):
                raise UsageError("tutor.withheld")
            text, _ = recall.split_answers(layout.prose_of("\n".join(p.text for p in passages)))
            return masked.all(title=passages[0].title, text=text[:_MAX_SECTION_CHARS])

    def next_question(self, topic: Words = "", gaps: bool = False, count: Count = 1) -> Result:
        """Get the next due question, without its key. `gaps` drills what was missed before."""
        with self._serving() as masked:
            return masked.all(**self._tutor.ask(count, topic, gaps=gaps))

    def record_attempt(
        self, question_id: Words, words: Words, verdict: Verdict | None = None
    ) -> Result:
        """Record the learner's answer in their own words, and get the key. Then add a verdict."""
        with self._serving() as masked:
            return masked.all(**self._tutor.attempt(question_id, masked(words), verdict))

    def record_gap(
        self,
        kind: GapKind,
        words: Words = "",
        question_id: Words = "",
        question: Words = "",
        topic: Words = "",
    ) -> Result:
        """Record `exposed` when the learner asks to be told, and get the key.

        A verdict records its own gap. For a gap outside the quiz, give a question that tests it.
        """
        with self._serving() as masked:
            return masked.all(**self._tutor.gap(kind, masked(words), question_id, question, topic))

    def list_gaps(self, topic: Words = "") -> Result:
        """List what the learner has missed and not yet made good."""
        with self._serving() as masked, Deck(self._places, masked.settings) as deck:
            gaps = deck.open_gaps(deck.topic_named(topic))[-100:]
            fields = ("topic", "question", "kind", "words")
            return masked.all(gaps=[{name: getattr(gap, name) for name in fields} for gap in gaps])

    def sum_up(self) -> Result:
        """End the sitting, and get its results."""
        with self._serving() as masked:
            return masked.all(**self._tutor.sum_up())

    @contextmanager
    def _serving(self) -> Iterator["_Masking"]:
        try:
            with self._one_at_a_time:
                yield _Masking(config.load(self._places.config_file))
        except (StudyNoteError, OSError) as error:
            raise ToolError(tilde(str(explain(error)))) from None


class _Masking(Redactor):
    """What a tool returns goes to a model, and people paste secrets into their notes."""

    def __init__(self, settings: config.Settings) -> None:
        super().__init__(settings.secret_patterns)
        self.settings = settings

    def all(self, **result: object) -> Result:
        return {name: self._within(value) for name, value in result.items()}

    def _within(self, value: object) -> object:
        if isinstance(value, dict):
            return self.all(**value)
        if isinstance(value, list | tuple):
            return [self._within(item) for item in value]
        return self(value) if isinstance(value, str) else value


def serve() -> None:
    server = MCPServer(
        "study-note", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools = Tools(Places())
    for reader in (tools.search_notes, tools.read_section, tools.next_question, tools.list_gaps):
        server.tool(annotations=_READS)(reader)
    for recorder in (tools.record_attempt, tools.record_gap, tools.sum_up):
        server.tool(annotations=_RECORDS)(recorder)
    server.run("stdio")
