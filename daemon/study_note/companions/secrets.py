"""Hiding the secrets in how a server is started, and putting them back into an edit of it."""

from __future__ import annotations

import re
from collections.abc import Mapping

from study_note.drafting.redaction import MASK, Redactor
from study_note.hosts.extras import Launch
from study_note.text.errors import UsageError

# Arguments are searched as one text, since a flag and its value are two of them.
_APART = "\0"
_SECRET_NAME = (
    r"[\w.-]*(?:key|token|secret|pass|pwd|auth|credential|cookie|bearer|dsn|(?<![a-z])pat\b)[\w.-]*"
)
_VALUE = r"""(?P<secret>"[^"\0]+"|'[^'\0]+'|[^\0\s]+)"""
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:^|\0)--?(?:{_SECRET_NAME}|[kp])[=\0](?!--)(?P<secret>[^\0]+)",
        r"(?:^|\0)(?:-H|--headers?)[=\0][\w-]+[:=\0] *(?P<secret>[^\0]+)",
        r"(?:^|\0)(?:-e|--env)[=\0]\w+=(?P<secret>[^\0]+)",
        r"://(?:[^\0\s/:@]*:)?(?P<secret>[^\0\s/]+)@",
        r"[?&#][\w.%-]+=(?P<secret>[^\0\s&#]+)",
        rf"\s--{_SECRET_NAME} +{_VALUE}",
        r"\b(?:Bearer|Basic) +(?P<secret>[^\0\s\"']+)",
        rf"""(?<![\w.?&#/-]){_SECRET_NAME}["']?(?:=|: ?(?!//|\d+/|\[))(?!\[REDACTED){_VALUE}""",
        # Anything else that looks random: some services put the key in the path.
        r"(?<![\w+-])(?=[a-z_+-]*\d[a-z_+-]*\d[a-z_+-]*\d)(?P<secret>[\w+-]{20,}=*)",
    )
]


def hidden(launch: Launch) -> Launch:
    command, *arguments = _hide(_APART.join([launch.command, *launch.args])).split(_APART)
    variables, headers = dict.fromkeys(launch.env, MASK), dict.fromkeys(launch.headers, MASK)
    return Launch(command, arguments, variables, _hide(launch.url), headers)


def restored(new: Launch, old: Launch) -> Launch:
    """Replace each mask that came back in an edit with the secret that it stood for."""
    before, after = (_APART.join([each.command, *each.args]) for each in (old, new))
    command, *arguments = _restore(after, before).split(_APART)
    variables, headers = _values(new.env, old.env), _values(new.headers, old.headers)
    return Launch(command, arguments, variables, _restore(new.url, old.url), headers)


def _hide(text: str) -> str:
    for pattern in _SECRETS:
        text = pattern.sub(_masked, text)
    return _APART.join(map(Redactor(), text.split(_APART)))


def _masked(found: re.Match[str]) -> str:
    text, (start, end) = found.string, found.span("secret")
    return text[found.start() : start] + MASK + text[end : found.end()]


def _restore(new: str, old: str) -> str:
    """A secret is known by the word before it, such as its flag."""
    if MASK not in new or new == old:
        return new
    pieces = _hide(old).split(MASK)
    found = re.fullmatch("(.*?)".join(map(re.escape, pieces)), old, re.DOTALL)
    known = list(zip(map(_last_word, pieces), found.groups() if found else (), strict=False))
    *before_masks, rest = new.split(MASK)
    text = ""
    for piece in before_masks:
        pair = next((pair for pair in known if pair[0] == _last_word(piece)), None)
        if not pair:
            raise UsageError("servers.unknown_secret", mask=MASK)
        known.remove(pair)
        text += piece + pair[1]
    return text + rest


def _last_word(text: str) -> str:
    return "".join(re.findall(r"\w+", text)[-1:])


def _values(new: Mapping[str, str], old: Mapping[str, str]) -> dict[str, str]:
    if any(MASK in value and (value != MASK or name not in old) for name, value in new.items()):
        raise UsageError("servers.unknown_secret", mask=MASK)
    return {name: old[name] if value == MASK else value for name, value in new.items()}
