"""The figures of a trial."""

from __future__ import annotations

from statistics import median
from typing import Any, get_args

from study_note.evaluation.dialogues import Action
from study_note.evaluation.trial import Result
from study_note.text.messages import Message


def score(results: list[Result], language: str) -> dict[str, Any]:
    """Compute a trial's figures.

    A failed turn counts as a wrong choice. An `offline` reply counts, though it had no request.
    """
    decided = [(r, r.draft.decision) for r in results if r.draft]
    written = [(r, decision) for r, decision in decided if decision.action != "skip"]
    labelled = [r for r in results if r.label]

    def right_among(some: list[Result]) -> dict[str, int]:
        return {"right": sum(r.is_right for r in some), "of": len(some)}

    return {
        "turns": len(results),
        "requests": sum(r.requests for r in results),
        "failed_turns": len(results) - len(decided),
        "replies": {
            "valid": len(decided),
            "of": sum(max(r.requests, bool(r.draft)) for r in results),
        },
        "choices": {
            **right_among(labelled),
            **{a: right_among([r for r in labelled if r.label == a]) for a in get_args(Action)},
            "labels": "model-labelled",
        },
        "unsupported": {
            "sections": sum(bool(d.unsupported) for _, d in written),
            "of": len(written),
        },
        "input_tokens": sum(r.usage.input_tokens for r in results),
        "output_tokens": sum(r.usage.output_tokens for r in results),
        "seconds": round(sum(r.seconds for r in results), 2),
        "median_seconds": round(median([r.seconds for r in results] or [0]), 2),
        "findings": [
            {"dialogue": r.dialogue, "turn": r.number, "text": text.words(language)}
            for r in results
            for text in _findings(r)
        ],
    }


def _findings(result: Result) -> list[Message]:
    if not result.draft:
        return [Message("eval.turn_failed", problem=result.problem or "")]
    decision, found = result.draft.decision, []
    if result.label and decision.action != result.label:
        found.append(Message("eval.wrong_action", action=decision.action, label=result.label))
    elif result.label and not result.is_right:
        found.append(Message("eval.other_section"))
    if decision.unsupported:
        found.append(Message("eval.unsupported", claims=" · ".join(decision.unsupported)))
    return found
