"""`study-note eval`: say what it costs, ask, play the dialogues, and report."""

from __future__ import annotations

import asyncio
import sys
import tempfile
from collections.abc import Iterator
from contextlib import aclosing, closing
from pathlib import Path
from typing import Any, get_args

from study_note.cli.terminal import print_json, progress_bar, require_agreement
from study_note.config import settings as config
from study_note.config.places import Places
from study_note.control.switchboard import RemoteRelays
from study_note.drafting.frame import system_prompt
from study_note.evaluation import dialogues
from study_note.evaluation.dialogues import Action, Dialogue
from study_note.evaluation.score import score
from study_note.evaluation.trial import Result, Stopped, Trial, route_for, turns_of
from study_note.state.store import Store
from study_note.system import logs
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.language import printable
from study_note.text.messages import count

_BYTES_PER_TOKEN = 4  # a rough figure, for the estimate alone


def run(
    source: Path | None,
    choice: tuple[str, str, str],
    *,
    limit: int | None,
    keep: Path | None,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> int:
    """`choice` is the host, provider and model that were asked for; any may be empty."""
    logs.configure(quiet=True)
    places, out = Places(), sys.stderr if as_json else sys.stdout
    settings, host = route_for(config.load(places.config_file), *choice)
    chosen = (dialogues.load(source) if source else dialogues.built_in())[:limit]
    if keep and keep.exists() and any(keep.iterdir()):
        raise UsageError("eval.keep_not_empty", keep=keep)
    is_billed = settings.provider != "offline"
    store = Store(places, create=is_billed and not dry_run)
    with closing(store.database), tempfile.TemporaryDirectory(prefix="study-note-") as scratch:
        vault = keep.absolute() if keep else Path(scratch, "notes")
        settings = settings.model_copy(update={"notes_dir": vault})
        trial = Trial(Path(scratch), settings, host, RemoteRelays(places), store.usage)
        with closing(trial.recorder.store.database):
            route = str(trial.recorder.routes.choose(host).provider.label)
            turns = sum(len(list(turns_of(dialogue))) for dialogue in chosen)
            print(f"{count(turns, 'turn')} of {count(len(chosen), 'dialogue')}.", file=out)
            print(_cost(chosen, turns, route) if is_billed else f"0 requests: {route}.", file=out)
            _require_room(trial, turns * is_billed)
            if dry_run:
                if as_json:
                    print_json({"route": route, "turns": turns, "requests": turns * is_billed})
                return 0
            require_agreement("Go ahead?", yes=yes or not is_billed)
            results, stopped = _played(trial, chosen, turns)
    report = {"route": route, **score(results), "stopped": stopped or None}
    if as_json:
        print_json(report)
    elif results:
        print(printable("\n".join(_lines(report))))
    if stopped:
        print(f"Stopped after {count(len(results), 'turn')}. {stopped}", file=sys.stderr)
    return 1 if stopped else 0


def _cost(chosen: list[Dialogue], requests: int, route: str) -> str:
    said = sum(len((t.question + t.answer).encode()) for d in chosen for t in turns_of(d))
    # An earlier turn comes again as a section.
    tokens = (requests * len(system_prompt().encode()) + 2 * said) // _BYTES_PER_TOKEN
    return (
        f"{count(requests, 'request')} to {route}, and more if some must be repeated: roughly "
        f"{round(tokens, -2):,} tokens in, and a few hundred out for each."
    )


def _require_room(trial: Trial, requests: int) -> None:
    if requests > (room := trial.drafter.room_for_imports()):
        raise StudyNoteError("eval.no_room", room=room)


def _played(trial: Trial, chosen: list[Dialogue], turns: int) -> tuple[list[Result], str]:
    """What was paid for is reported, also if the trial is cut short."""
    results: list[Result] = []

    async def play() -> None:
        async with aclosing(trial.play(chosen)) as played:
            async for result in played:
                results.append(result)
                advance()

    try:
        with progress_bar("Evaluating", turns) as advance:
            asyncio.run(play())
    except Stopped as error:
        return results, str(error)
    except KeyboardInterrupt:
        return results, "It was interrupted."
    return results, ""


def _lines(report: dict[str, Any]) -> Iterator[str]:
    choices = report["choices"]
    by_action = ", ".join("{} {right}/{of}".format(a, **choices[a]) for a in get_args(Action))
    right = f"{_share(choices, 'right')}: {by_action}; model-labelled"
    marked = f"{_share(report['unsupported'], 'sections')} sections are marked"
    rows = {
        "Answered by": report["route"],
        "Valid replies": _share(report["replies"], "valid"),
        "Right choices": right if choices["of"] else "no turn has a label",
        "Unsupported": marked if report["requests"] else "not checked, since no model wrote",
        "Tokens": "{input_tokens:,} in, {output_tokens:,} out".format(**report),
        "Time": "{seconds:.1f} s, a median of {median_seconds:.1f} s a turn".format(**report),
    }
    yield from ("", *(f"{name:<15}{value}" for name, value in rows.items()))
    yield from [""] * bool(report["findings"])
    yield from ("{dialogue}, turn {turn}: {text}".format(**found) for found in report["findings"])


def _share(counts: dict[str, int], part: str) -> str:
    percent = f" ({counts[part] / counts['of']:.0%})" if counts["of"] else ""
    return f"{counts[part]} of {counts['of']}{percent}"
