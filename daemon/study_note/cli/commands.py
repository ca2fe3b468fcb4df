"""Every command's name, options and help. Each loads its implementation only when it runs."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from study_note import __version__
from study_note.cli import always, log_commands, note, servers, service, skills
from study_note.cli.terminal import DryRun, Json, LogPath, Session, Yes
from study_note.export import TARGETS
from study_note.hosts import every_host
from study_note.text.errors import UsageError

app = typer.Typer(
    help="Turns the AI-agent conversations that you opt in into Markdown study notes.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_START, _RECORD = "Getting started", "Recording a conversation"
_STUDY, _LOGS, _AGENTS = "Studying", "Logs and privacy", "Skills and servers"
Topic = Annotated[str, typer.Option(help="Only this topic.", show_default=False)]
Words = Annotated[list[str] | None, typer.Argument(metavar="TOPIC", show_default=False)]
HostNames = Annotated[list[str] | None, typer.Argument(metavar="HOST...", show_default=False)]
if TYPE_CHECKING:
    Target = str
    ToolSet = str
else:
    Target = Literal[*TARGETS, *(host.name for host in every_host(offering="archive"))]
    ToolSet = Literal["tutor", "manage", *(host.name for host in every_host(offering="companion"))]


def _with_the_hosts_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each optional part of a host, in place of its `**parts`."""
    *fixed, _ = inspect.signature(command, eval_str=True).parameters.values()
    parts = {part: text for host in every_host() for part, text in host.optional_parts.items()}
    for host in every_host(offering="companion"):
        parts[host.name] = f"Give agents {host.label}'s tools. A yes is remembered."
    for part, summary in parts.items():
        flag = Annotated[bool | None, typer.Option(help=summary)]
        kind = inspect.Parameter.KEYWORD_ONLY
        fixed.append(inspect.Parameter(part, kind, default=None, annotation=flag))
    described: Any = command
    described.__signature__ = inspect.Signature(fixed)
    return command


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"study-note {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command(rich_help_panel=_START)
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("study-note-demo"),
) -> None:
    """Record a short made-up conversation in DIR, with no key, host or settings."""
    from study_note.cli.demo import play

    play(folder.absolute())


@app.command(rich_help_panel=_START)
@_with_the_hosts_flags
def setup(
    hosts: HostNames = None,
    tutor: Annotated[
        bool | None,
        typer.Option(help="Let agents read the notes and quiz you. A no is remembered."),
    ] = None,
    manage: Annotated[
        bool | None,
        typer.Option(help="Let agents manage skills and MCP servers. A yes is remembered."),
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    **parts: bool | None,
) -> None:
    """Give your agents the note command, and start the daemon at login. It shows and asks."""
    from study_note.cli.setup import install

    flags = parts | {"tutor": tutor, "manage": manage}
    wishes = {part: wanted for part, wanted in flags.items() if wanted is not None}
    raise typer.Exit(install(hosts or [], wishes, yes=yes, dry_run=dry_run))


@app.command(rich_help_panel=_START)
def doctor(json: Json = False) -> None:
    """Check everything, with no paid request, and say how to fix what fails."""
    from study_note.cli.doctor import examine

    raise typer.Exit(examine(as_json=json))


@app.command("eval", rich_help_panel=_START)
def eval_(
    folder: Annotated[Path | None, typer.Argument(metavar="[FOLDER]")] = None,
    provider: Annotated[str, typer.Option(help="Try this provider, not the setting's.")] = "",
    model: Annotated[str, typer.Option(help="Try this model, not the setting's.")] = "",
    host: Annotated[str, typer.Option(help="Use this host's route; with --model, its login.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="Play this many dialogues.")] = None,
    keep: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the notes here.")] = None,
    prompt: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Try this prompt, not ours.")
    ] = None,
    versus: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Pair the notes with those kept here, for a judge."),
    ] = None,
    verdicts: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Only count the judge's verdicts here.")
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Try a note model on our dialogues, or on FOLDER's (MT-Bench-101 format). It asks first."""
    from study_note.app.admin.model_trials import Choice
    from study_note.cli.evaluating import run, show_verdicts

    if verdicts:
        show_verdicts(verdicts, as_json=json)
        return
    choice = Choice(host, provider, model, prompt)
    code = run(
        folder,
        choice,
        limit=limit,
        keep=keep,
        versus=versus,
        yes=yes,
        dry_run=dry_run,
        as_json=json,
    )
    raise typer.Exit(code)


@app.command(rich_help_panel=_START)
def uninstall(hosts: HostNames = None, yes: Yes = False, dry_run: DryRun = False) -> None:
    """Remove what setup added. Notes, settings and state stay."""
    from study_note.cli.setup import uninstall

    raise typer.Exit(uninstall(hosts or [], yes=yes, dry_run=dry_run))


@app.command(rich_help_panel=_START)
def run() -> None:
    """Run the daemon in the foreground."""
    from study_note.cli.serve import serve

    serve()


app.add_typer(service.app, name="service", rich_help_panel=_START)


@app.command(rich_help_panel=_RECORD)
def on(
    topic: Words = None, session: Session = None, log: LogPath = None, json: Json = False
) -> None:
    """Record the turns that begin from now, and pin TOPIC if one is given."""
    raise typer.Exit(note.run("on", " ".join(topic or []), session=session, log=log, as_json=json))


app.add_typer(always.app, name="always", rich_help_panel=_RECORD)


@app.command(rich_help_panel=_RECORD)
def topic(
    name: Annotated[list[str], typer.Argument(metavar="NAME")],
    session: Session = None,
    log: LogPath = None,
    json: Json = False,
) -> None:
    """Pin the topic, and move the note into its folder."""
    raise typer.Exit(note.run("topic", " ".join(name), session=session, log=log, as_json=json))


@app.command(rich_help_panel=_RECORD)
def last(
    turns: Annotated[int, typer.Argument(metavar="[N]")] = 1,
    session: Session = None,
    log: LogPath = None,
    json: Json = False,
) -> None:
    """Of the last N turns, thanks aside, record those that the note lacks, whether on or off."""
    raise typer.Exit(note.run("last", str(turns), session=session, log=log, as_json=json))


@app.command(rich_help_panel=_RECORD)
def keep(
    number: Annotated[int, typer.Argument(metavar="N")],
    session: Session = None,
    log: LogPath = None,
    json: Json = False,
) -> None:
    """Record turn N, as `turns --session` numbers it, whether on or off."""
    raise typer.Exit(note.run("keep", str(number), session=session, log=log, as_json=json))


def _add_plain_word(word: str, summary: str) -> None:
    @app.command(word, help=summary, rich_help_panel=_RECORD)
    def command(session: Session = None, log: LogPath = None, json: Json = False) -> None:
        raise typer.Exit(note.run(word, session=session, log=log, as_json=json))


_add_plain_word("off", "Stop recording. Once this answers, nothing more is sent or written.")
_add_plain_word("status", "Show what is recorded, what waits, today's usage and any problem.")
_add_plain_word("sync", "Record the waiting turns now, and retry the failed ones.")
_add_plain_word("undo", "Take back the latest automatic change to the note.")
_add_plain_word("new", "Forget a note that was deleted, so that another can start.")


@app.command(rich_help_panel=_RECORD)
def reindex(
    session: Session = None,
    log: LogPath = None,
    links: Annotated[
        bool, typer.Option("--links", help="Also add links to the sections that never had any.")
    ] = False,
    json: Json = False,
) -> None:
    """Rebuild the index in the notes folder and repair links, with no model call."""
    if not links:
        raise typer.Exit(note.run("reindex", session=session, log=log, as_json=json))
    from study_note.cli.related import link_old_notes

    link_old_notes(as_json=json)


@app.command("list", rich_help_panel=_RECORD)
def list_(
    limit: Annotated[int, typer.Option(min=1, help="How many to show.")] = 20, json: Json = False
) -> None:
    """Show the recent conversations of every host, with their switch and note."""
    from study_note.cli.conversations import show

    show(limit, as_json=json)


@app.command(rich_help_panel=_STUDY)
def web(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link.")] = False,
) -> None:
    """Review, read and see your progress in the browser. It serves this computer only."""
    from study_note.cli.web import run

    run(port, open_browser=not no_open)


@app.command(rich_help_panel=_STUDY, context_settings={"ignore_unknown_options": True})
def search(
    words: Annotated[list[str] | None, typer.Argument(metavar="WORDS")] = None,
    topic: Topic = "",
    tag: Annotated[str, typer.Option(help="Only sections with this tag.")] = "",
    since: Annotated[str, typer.Option(metavar="DATE", help="Only from this day on.")] = "",
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="How many to show.")] = 20,
    similar: Annotated[
        bool, typer.Option("--similar", help="With --json, list the closest others too.")
    ] = False,
    json: Json = False,
) -> None:
    """Find the sections that hold all of these words, and then the closest others."""
    from study_note.cli.search import show

    if not (words or tag or since):
        raise UsageError("search.no_words")
    filters = {"topic": topic, "tag": tag, "since": since}
    show(" ".join(words or []), limit=limit, similar=similar, as_json=json, **filters)


@app.command(rich_help_panel=_STUDY)
def related(
    words: Annotated[list[str], typer.Argument(metavar="WORDS|PATH")], json: Json = False
) -> None:
    """List the sections that are linked to or from one section, or one note."""
    from study_note.cli.related import show

    show(" ".join(words), as_json=json)


@app.command(rich_help_panel=_STUDY)
def digest(json: Json = False) -> None:
    """Show the week: what was learned, asked again and missed, and what is coming due."""
    from study_note.cli.digest import show

    show(as_json=json)


@app.command(rich_help_panel=_STUDY)
def organize(yes: Yes = False, dry_run: DryRun = False, json: Json = False) -> None:
    """Propose topics for the notes in inbox, with no model call. It asks before it moves any."""
    from study_note.cli.organizing import run

    raise typer.Exit(run(yes=yes, dry_run=dry_run, as_json=json))


@app.command(rich_help_panel=_STUDY)
def fetch_model() -> None:
    """Download the `embedding_model` from Hugging Face, and have it read the notes."""
    from study_note.cli.meaning import fetch_model

    fetch_model()


@app.command("open", rich_help_panel=_STUDY)
def open_(words: Annotated[list[str] | None, typer.Argument(metavar="[WORDS]")] = None) -> None:
    """Open the latest note, or the one that best matches WORDS."""
    from study_note.cli.opening import open_note

    open_note(" ".join(words or []))


@app.command(rich_help_panel=_STUDY)
def review(
    topic: Topic = "",
    tag: Annotated[str, typer.Option(help="Only sections with this tag.")] = "",
    gaps: Annotated[bool, typer.Option("--gaps", help="Drill the open gaps, due or not.")] = False,
) -> None:
    """Go through the cards that are due; with --topic, through all of that topic's."""
    from study_note.cli.review import run

    run(topic, tag, gaps=gaps)


@app.command(rich_help_panel=_STUDY)
def gaps(topic: Topic = "", json: Json = False) -> None:
    """Show what you have missed and not yet made good, by topic."""
    from study_note.cli.gaps import show

    show(topic, as_json=json)


@app.command(rich_help_panel=_STUDY)
def export(
    target: Annotated[Target, typer.Argument()],
    out: Annotated[str, typer.Argument(metavar="[OUT]", show_default=False)] = "",
    kb: Annotated[
        str, typer.Option(metavar="NAME", help="In place of OUT, a host's knowledge base.")
    ] = "",
    topic: Topic = "",
    note: Annotated[
        str, typer.Option(metavar="PATH|WORDS", help="Only this note; as html, one page.")
    ] = "",
    force: Annotated[bool, typer.Option("--force", help="Overwrite others' files.")] = False,
    json: Json = False,
) -> None:
    """Export to a folder of pages, an Anki deck, a question file, JSON or a host's notebook."""
    from study_note.cli.exporting import run

    run(target, out, topic=topic, note=note, force=force, kb=kb, as_json=json)


@app.command(rich_help_panel=_STUDY)
def mcp(tools: Annotated[ToolSet, typer.Option(help="Which set of tools.")] = "tutor") -> None:
    """Serve a set of tools to an agent, over stdio. `setup` installs this."""
    if tools == "tutor":
        from study_note.mcp import server

        server.serve()
    else:
        from study_note.mcp import companions

        companions.serve(tools)


app.add_typer(skills.app, name="skills", rich_help_panel=_AGENTS)
app.add_typer(servers.app, name="servers", rich_help_panel=_AGENTS)


for _command in log_commands.COMMANDS:
    app.command(_command.__name__.rstrip("_"), rich_help_panel=_LOGS)(_command)
