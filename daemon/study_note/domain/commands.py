"""The note commands. `/note`, the socket and the terminal are all derived from this table.

Each is answered by the function of its name in `control/answers/`. A hook loads this module, so
it imports nothing slow.
"""

from __future__ import annotations

from study_note.text.messages import Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    # What a command is about. "conversation": a live one. "note": a saved or imported one too.
    # "vault": no conversation, since its host might upload the reply. "either": one, or none.
    Subject = Literal["conversation", "note", "either", "vault"]


class NoteCommand:
    """One command. A word that begins with `_` is for our own programs, and is not public."""

    def __init__(
        self,
        word: str,
        answered_in: str,
        *,
        about: Subject = "conversation",
        argument: Message | None = None,
        bare_argument: str = "",
        takes_any_text: bool = False,
        terminal_help: str = "",
        is_typed: bool = True,
        is_slow: bool = False,
        gives_consent: bool = False,
        applies_rules: bool = False,
        changes_nothing: bool = False,
    ) -> None:
        self.word, self.answered_in, self.about = word, answered_in, about
        self.argument = argument  # as the usage line shows it; in brackets if it is optional
        # A pattern for what may follow `note WORD` typed with no slash. It must be narrow, since
        # a prompt such as "note on the other hand, ..." is meant for the model.
        self.bare_argument = bare_argument
        self.accepts_argument = bool(argument) or takes_any_text
        self.terminal_help = terminal_help  # if set, `study-note WORD` exists too
        self.is_typed = is_typed and not word.startswith("_")  # a person can type it after `/note`
        self.is_slow = is_slow  # a client that waits for it sets no time limit
        # Apply standing rules first, since the daemon may not have seen the log yet.
        self.gives_consent = gives_consent  # so it must say where the host sends its requests
        self.applies_rules = applies_rules
        # Such a command creates no state files when it runs without a daemon.
        self.changes_nothing = changes_nothing

    def usage(self, language: str) -> str:
        return f"{self.word} {self.argument.words(language)}" if self.argument else self.word


_ONE_WORD = r"(?: +[\w+#-]+)?"
_TABLE = (
    NoteCommand(
        "on",
        "switches",
        argument=Message("argument.on"),
        bare_argument=_ONE_WORD,
        gives_consent=True,
        applies_rules=True,
        terminal_help="Record the turns that begin from now, and pin TOPIC if one is given.",
    ),
    NoteCommand(
        "off",
        "switches",
        takes_any_text=True,  # words after it must never stop it from working
        changes_nothing=True,
        terminal_help="Stop recording. Once this answers, nothing more is sent or written.",
    ),
    NoteCommand(
        "always",
        "switches",
        argument=Message("argument.always"),
        bare_argument="(?: +(?:on|off|list))?",
        gives_consent=True,
        applies_rules=True,
    ),
    NoteCommand(
        "status",
        "report",
        about="either",
        applies_rules=True,
        changes_nothing=True,
        terminal_help="Show what is recorded, what waits, today's usage and any problem.",
    ),
    NoteCommand(
        "sync",
        "turns",
        is_slow=True,
        applies_rules=True,
        terminal_help="Record the waiting turns now, and retry the failed ones.",
    ),
    NoteCommand(
        "topic",
        "notes",
        about="note",
        argument=Message("argument.topic"),
        bare_argument=r" +[\w+#-]+",
        terminal_help="Pin the topic, and move the note into its folder.",
    ),
    NoteCommand(
        "last",
        "turns",
        argument=Message("argument.last"),
        bare_argument=r"(?: +\d+)?",
        gives_consent=True,
        is_slow=True,
        terminal_help="Of the last N turns, thanks aside, record those that the note lacks, "
        "whether on or off.",
    ),
    NoteCommand("turns", "turns", is_slow=True, changes_nothing=True),
    NoteCommand(
        "keep",
        "turns",
        argument=Message("argument.keep"),
        bare_argument=r" +\d+",
        gives_consent=True,
        is_slow=True,
        terminal_help="Record turn N, as `turns --session` numbers it, whether on or off.",
    ),
    NoteCommand(
        "undo",
        "notes",
        about="note",
        terminal_help="Take back the latest automatic change to the note.",
    ),
    NoteCommand(
        "new",
        "switches",
        terminal_help="Forget a note that was deleted, so that another can start.",
    ),
    NoteCommand("reindex", "notes", about="either", is_slow=True),
    NoteCommand(
        "search",
        "searches",
        about="either",
        argument=Message("argument.search"),
        bare_argument=r"(?: +\S+){1,8}",
    ),
    NoteCommand("help", "report", about="either", takes_any_text=True, bare_argument="(?!)"),
    NoteCommand("due", "cards", about="vault", takes_any_text=True, is_typed=False),
    NoteCommand("rate", "cards", about="vault", takes_any_text=True, is_typed=False),
    NoteCommand("gaps", "cards", about="vault", takes_any_text=True, is_typed=False),
    NoteCommand("_start", "switches", takes_any_text=True),
    NoteCommand("_line", "report"),
    NoteCommand("_health", "report", about="vault", takes_any_text=True, changes_nothing=True),
    NoteCommand("_search", "searches", about="vault", takes_any_text=True),
    NoteCommand("_panel", "notes", about="vault", takes_any_text=True),
)
COMMANDS = {command.word: command for command in _TABLE}
TYPED = [command for command in _TABLE if command.is_typed]


def usage(language: str = "en") -> str:
    """List the commands as a person types them after `/note`."""
    return " | ".join(command.usage(language) for command in TYPED if command.word != "help")
