"""`study-note eval`: say what it costs, ask, play the dialogues, and report."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from study_note.app.admin.model_trials import (
    ACTIONS,
    Prepared,
    TrialOptions,
    count_verdicts,
    evaluate,
    figures_of,
    lengths_of,
    pair_up,
    play_rival,
    prepare,
)
from study_note.cli.options import DryRun, Json, Yes
from study_note.cli.output import print_json, say, spoken, words
from study_note.cli.prompts import progress_bar, require_agreement
from study_note.cli.typed_paths import typed_path
from study_note.config.places import Places
from study_note.text.messages import Message


def command(
    folder: Annotated[Path | None, typer.Argument(metavar="[FOLDER]", parser=typed_path)] = None,
    provider: Annotated[str, typer.Option(help="Try this provider, not the setting's.")] = "",
    model: Annotated[str, typer.Option(help="Try this model, not the setting's.")] = "",
    host: Annotated[str, typer.Option(help="Use this host's route; with --model, its login.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="Play this many dialogues.")] = None,
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", parser=typed_path, help="Keep the notes here.")
    ] = None,
    prompt: Annotated[
        Path | None,
        typer.Option(metavar="FILE", parser=typed_path, help="Try this prompt, not ours."),
    ] = None,
    versus: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            parser=typed_path,
            help="Pair the notes with those kept here, for a judge.",
        ),
    ] = None,
    rival: Annotated[
        bool, typer.Option("--rival", help="Keep the notes that the chat itself would write.")
    ] = False,
    verdicts: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", parser=typed_path, help="Only count the judge's verdicts here."
        ),
    ] = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    json: Json = False,
) -> None:
    """Try a note model on our dialogues, or on FOLDER's (MT-Bench-101 format). It asks first."""
    if verdicts:
        _show_verdicts(verdicts, as_json=json)
        return
    choice = TrialOptions(host, provider, model, prompt, rival)
    with prepare(
        Places(), folder, choice, limit=limit, keep=keep, versus=versus, dry_run=dry_run
    ) as trial:
        say(*_estimate(trial), aside=json)
        trial.require_room()
        route = str(trial.route)
        if dry_run:
            if json:
                print_json({"route": route, "turns": trial.turns, "requests": trial.requests})
            return
        require_agreement(Message("prompt.go_ahead"), yes=yes or not trial.requests)
        if rival:
            with progress_bar(Message("eval.progress"), trial.requests) as advance:
                play_rival(trial, advance)
            say(Message("eval.rival_done", keep=keep), aside=json)
            if json:
                print_json({"route": route, "requests": trial.requests})
            return
        with progress_bar(Message("eval.progress"), trial.turns) as advance:
            results, stopped = evaluate(trial, advance)
        judging = pair_up(trial, versus) if versus and not stopped else None
        lengths = lengths_of(trial, versus) if versus and judging else None
    figures = figures_of(results, spoken())
    if json:
        print_json({"route": route, **figures, "stopped": words(stopped) if stopped else None})
    elif results:
        print()
        say(*_report(trial.route, figures))
    if stopped:
        say(Message("eval.stopped", turns=len(results)) + stopped, aside=True)
    if judging:
        say(Message("eval.pairs", folder=judging[0], pairs=judging[1], keep=keep), aside=json)
    if lengths:
        say(Message("eval.lengths", ours=lengths[0], theirs=lengths[1]), aside=json)
    raise typer.Exit(1 if stopped else 0)


def _show_verdicts(vault: Path, *, as_json: bool) -> None:
    tally = count_verdicts(vault)
    if as_json:
        print_json(tally._asdict())
    else:
        share = _share({"ours": tally.ours, "of": tally.ours + tally.theirs + tally.ties}, "ours")
        say(Message("eval.verdicts", share=share, **tally._asdict()))


def _estimate(trial: Prepared) -> Iterator[Message]:
    yield Message("eval.size", turns=trial.turns, dialogues=len(trial.dialogues))
    if trial.requests:
        tokens = round(trial.input_tokens, -2)
        yield Message("eval.cost", requests=trial.requests, route=trial.route, tokens=tokens)
    else:
        yield Message("eval.free", route=trial.route)


def _report(route: Message, figures: dict[str, Any]) -> Iterator[Message]:
    choices, right, marked = (
        figures["choices"],
        Message("eval.no_labels"),
        Message("eval.unchecked"),
    )
    if choices["of"]:
        by_action = ", ".join("{} {right}/{of}".format(a, **choices[a]) for a in ACTIONS)
        right = Message("eval.right", share=_share(choices, "right"), by_action=by_action)
    if figures["requests"]:
        marked = Message("eval.marked", share=_share(figures["unsupported"], "sections"))
    valid = _share(figures["replies"], "valid")
    yield Message("eval.quality", route=route, valid=valid, right=right, marked=marked)
    spent = ("input_tokens", "output_tokens", "seconds", "median_seconds")
    yield Message("eval.spent", **{name: figures[name] for name in spent})
    for position, finding in enumerate(figures["findings"]):
        line = Message("eval.finding", **finding)
        yield line if position else Message("new_line", text=line)


def _share(counts: dict[str, int], part: str) -> Message:
    percent = f" ({counts[part] / counts['of']:.0%})" if counts["of"] else ""
    return Message("eval.share", part=counts[part], whole=counts["of"], percent=percent)
