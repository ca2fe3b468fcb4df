"""Standing rules: recording every conversation that begins in a folder."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import NamedTuple

from study_note.app.recording import switch
from study_note.config.places import Places
from study_note.hosts.contracts.source import LiveSource
from study_note.recorder.consent.opt_in import SwitchRequest
from study_note.recorder.recorder import Recorder
from study_note.state.consent import Consent
from study_note.state.rules import Rule
from study_note.system import native
from study_note.system.files import is_within
from study_note.system.threads import in_thread
from study_note.text.errors import StudyNoteError, UsageError
from study_note.vault.disk import topics

__all__ = ["Rule"]


class EndedRules(NamedTuple):
    rules: list[Rule]
    conversations: int
    remaining: list[Rule]  # other rules that reach the same folder


def add_rule(
    recorder: Recorder,
    folder: str,
    confirm: Callable[[str], None],
    *,
    topic: str = "",
    host: str = "",
) -> Rule:
    """Make a rule. If it takes in the home folder or a drive, `confirm` may raise to stop it."""
    folder = _resolved(folder)
    if not os.path.isdir(folder):
        raise UsageError("always.no_such_folder", folder=folder)
    if host and type(recorder.hosts.live(host)).beginning is LiveSource.beginning:
        raise UsageError("always.host_has_no_folders", host=host)
    if topic.strip():
        topic = topics.from_typed(topic, topics.existing(recorder.library.vault.root))
    if is_within(_resolved("~"), folder) or os.path.dirname(folder) == folder:
        confirm(folder)
    return recorder.standing.add_rule(folder, host, topic.strip())


def rules(places: Places) -> list[Rule]:
    return Consent(places.consent).rules.all()


def end_rules(places: Places, folder: str, *, host: str = "") -> EndedRules:
    """End the rules of just this folder. It needs no daemon, settings or database."""
    consent, folder = Consent(places.consent), _resolved(folder)
    own = [rule for rule in consent.rules.all() if rule.is_for(folder) and host in ("", rule.host)]
    if not own and (over := consent.rules.over(folder, host)):
        raise UsageError("always.other_rule", folder=folder, other=over[0].folder)
    return _end(consent, own, folder, host)


async def add_rule_from_inside(
    recorder: Recorder, request: SwitchRequest, topic: str
) -> tuple[Rule, switch.SwitchedOn]:
    """Make a rule for a conversation's folder, and record that conversation from now."""
    await switch.admitted(recorder, request)
    await in_thread(recorder.opt_in.checked_log, request)
    folder = await in_thread(folder_of, recorder, request)
    rule = await in_thread(add_rule, recorder, folder, _cannot_ask, topic=topic)
    return rule, await switch.switch_on(recorder, request, topic or rule.topic, rule.key)


def end_rules_from_inside(recorder: Recorder, request: SwitchRequest) -> EndedRules:
    """End the nearest rule that reaches the conversation's folder."""
    consent, folder = recorder.store.consent, folder_of(recorder, request)
    host = request.conversation.host
    rules = consent.rules.over(folder, host)
    if (own := consent.rule_behind(consent.get(request.conversation))) and not own.reaches(folder):
        rules = [own]  # its folder has become a link
    return _end(consent, [rule for rule in rules if rule.folder == rules[0].folder], folder, host)


def _end(consent: Consent, rules: list[Rule], folder: str, host: str) -> EndedRules:
    if not rules:
        raise StudyNoteError("always.no_rule", folder=folder)
    stopped = sum(len(consent.end(rule)) for rule in rules)
    return EndedRules(rules, stopped, consent.rules.over(folder, host))


def folder_of(recorder: Recorder, request: SwitchRequest) -> str:
    """Return the folder where a conversation began, or else the one that the request names."""
    log = recorder.reader.locate(request.conversation, request.log)
    beginning = log and recorder.hosts.live(request.conversation.host).beginning(log)
    folder = (beginning and beginning.folder) or request.folder
    if not os.path.isabs(folder):
        raise UsageError("always.folder_unknown")
    return folder


def take_up(recorder: Recorder, request: SwitchRequest, *, starts: bool = False) -> Rule | None:
    """Switch a conversation on if a rule covers it. Return the rule that records it, if any."""
    conversation, consent = request.conversation, recorder.store.consent
    if not consent.rules.all():
        return None
    log = recorder.reader.locate(conversation, request.log)
    recorder.standing.consider_named(request, log, starts=starts)
    return consent.rule_behind(consent.get(conversation))


def greet(recorder: Recorder, request: SwitchRequest, *, only_once: bool) -> Rule | None:
    """Return the rule that a starting conversation should be told of."""
    states, rule = recorder.store.conversations, take_up(recorder, request, starts=True)
    if not rule or (only_once and states[request.conversation].greeted):
        return None
    states.update(request.conversation, greeted=True)
    return rule


def _cannot_ask(folder: str) -> None:
    raise StudyNoteError("always.everywhere_from_inside", folder=folder)


def _resolved(folder: str) -> str:
    if not folder.strip():  # an unset shell variable must not mean the current folder
        raise UsageError("option.empty", option="DIR")
    return native.real_path(os.path.expanduser(folder))
