"""Syncing with Anki: at the person's command, or unattended for the daemon."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from study_note.config import language
from study_note.config.places import Places
from study_note.export.anki_sync import steps
from study_note.export.anki_sync.connect import USUAL_URL, AnkiConnect, NotOpen
from study_note.export.anki_sync.links import Links
from study_note.export.anki_sync.report import Choice, Conflict, Report, Side
from study_note.study.deck import Deck
from study_note.system import locks, native
from study_note.system.files import make_private_folder, read_text
from study_note.text.errors import StudyNoteError, UsageError, explain
from study_note.text.messages import Message

__all__ = ["Conflict", "Report"]

_WAIT_SECONDS = 120
_SENT = ("cards", "edits", "moves", "reviews", "suspensions")
_RECEIVED = ("edits", "reviews", "suspensions")


class _Busy(StudyNoteError):
    """Another sync is running."""


def sync(deck: Deck, places: Places, *, keep: Side | None = None, card: str = "") -> Report:
    """Sync with the profile that is open. `keep` settles the conflicts, or that of one `card`."""
    if card and not keep:
        raise UsageError("anki.card_needs_keep")
    if card and not deck.cards.with_id(card):
        raise UsageError("card.unknown", card=card)
    with _connected(deck, places, _WAIT_SECONDS) as (anki, links, profile):
        links.use_profile(profile)
        report = steps.sync(anki, deck, links, Choice(keep, card) if keep else None)
        deck.ledger.set_export_notices(_conflict_notices(report))
    return report


def sync_unattended(deck: Deck, places: Places) -> bool:
    """Sync, and leave what the person should know for `status`. False: Anki was not ready.

    A profile other than the one that was synced last is left alone, since it may be someone else's.
    """
    said = deck.ledger.export_notices()
    lasting = [notice for notice in said if notice.code == "anki.deleted"]
    conflicts = [notice for notice in said if notice.code == "anki.conflicts"]
    try:
        with _connected(deck, places, 0) as (anki, links, profile):
            if links.profile not in (None, profile):
                raise StudyNoteError("anki.other_profile", open=profile, usual=links.profile)
            links.use_profile(profile)
            report = steps.sync(anki, deck, links, None)
    except (NotOpen, _Busy):
        return False
    except Exception as error:
        failure = Message("anki.unattended_failed") + explain(error)
        deck.ledger.set_export_notices([*conflicts, *lasting, failure])
        raise
    deleted = [remark for remark in report.remarks if remark.code == "anki.deleted"]
    now_conflicting = _conflict_notices(report)
    deck.ledger.set_export_notices([*now_conflicting, *(deleted or lasting)])
    if now_conflicting and now_conflicting != conflicts and deck.settings.notifications:
        native.notify_desktop("study-note", now_conflicting[0].words(language.chosen()))
    return True


def summary(report: Report) -> list[Message]:
    if not (report.sent.total() or report.received.total()):
        return [] if report.conflicts else [Message("anki.in_step")]
    sent, received = _counts(report)
    lines = [Message("anki.sent", **sent)] * bool(report.sent.total())
    return lines + [Message("anki.received", **received)] * bool(report.received.total())


def as_json(report: Report) -> dict[str, object]:
    def described(conflict: Conflict) -> dict[str, object]:
        card, (front, back) = conflict.card, conflict.in_anki
        return {
            "card": card.id,
            "path": card.path,
            "reason": conflict.reason.code.removeprefix("anki.conflict_"),
            "notes": {"front": card.card.front, "back": card.card.back},
            "anki": {"front": front, "back": back},
        }

    sent, received = _counts(report)
    conflicts, settled = (list(map(described, each)) for each in (report.conflicts, report.settled))
    return {
        "ok": True,
        "sent": sent,
        "received": received,
        "conflicts": conflicts,
        "settled": settled,
    }


def _counts(report: Report) -> tuple[dict[str, int], dict[str, int]]:
    return {k: report.sent[k] for k in _SENT}, {k: report.received[k] for k in _RECEIVED}


def _conflict_notices(report: Report) -> list[Message]:
    return [Message("anki.conflicts", cards=len(report.conflicts))] if report.conflicts else []


@contextmanager
def _connected(deck: Deck, places: Places, wait: float) -> Iterator[tuple[AnkiConnect, Links, str]]:
    """Yield Anki, the links and the open profile's name, while no other sync runs here."""
    key_file = deck.settings.anki_key_file
    key = read_text(key_file, errors="replace").strip() if key_file else None
    anki = AnkiConnect(deck.settings.anki_url or USUAL_URL, key, places.anki_package)
    make_private_folder(places.state)
    try:
        with locks.holding(places.anki_lock, wait):
            anki.call("findNotes", query="nid:0")  # fails unless a collection is open
            deck.ledger.catch_up()  # the sync that held the lock may have changed both
            deck.catalogue.refresh()
            yield anki, Links(deck.ledger), str(anki.call("getActiveProfile"))
    except locks.Locked:
        raise _Busy("anki.busy") from None
