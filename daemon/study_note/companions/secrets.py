"""Hiding the secrets in how a server is started, and putting them back into an edit of it."""

from __future__ import annotations

import re
from collections.abc import Mapping

from study_note.drafting.redaction import MASK, Redactor
from study_note.hosts.contracts.extensions import Launch
from study_note.text.errors import UsageError

# Arguments are searched as one text, since a flag and its value are two of them.
_APART = "\0"
_SECRET_WORDS = r"key|token|secret|pass|pw|auth|credential|cookie|bearer|jwt|dsn|(?<![a-z])pat\b"
_SECRET_NAME = rf"[\w.-]{{0,60}}(?:{_SECRET_WORDS})[\w.-]{{0,60}}"
_VALUE = r"""(?P<secret>\\?"[^"\0]+"|'[^'\0]+'|[^\0\s]+)"""
_ASSIGNED = r"""(?:\\?["'] *)?(?:=|: *+(?!//|\d+/))"""
_RANDOM = r"(?-i:(?=[\w+/-]*[A-Z])(?=[\w+/-]*[a-z])(?=[\w+/-]*\d))"
_SECRETS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # An argument of its own, after a flag.
        rf"(?<![^\0])--?(?:{_SECRET_NAME}|[kp])[=\0](?!--)(?P<secret>[^\0]+)",
        r"(?<![^\0])(?:-H|--headers?)[=\0][\w-]+[:=\0] *(?P<secret>[^\0]+)",
        r"(?<![^\0])(?:-e|--env)[=\0]\w+=(?P<secret>[^\0]+)",
        r"(?<![^\0\s])(?:-u|--user)[=\0 ][^\0\s:]+:(?P<secret>[^\0\s]+)",
        r"(?<![^\0\s])(?-i:-p)(?P<secret>[^\0\s]{4,})",
        # In a URL, or the address of a database.
        r"://[^\0\s/:@]*:(?!\d+/)(?P<secret>[^\0\s]+)@",
        r"://(?P<secret>[^\0\s/:]+)@",
        r"(?<![^\0\s=])\w[\w.-]*[:/](?!/)(?P<secret>[^\0\s@]+)@(?!v?\d+(?![\d.]*:)|latest|sha256)",
        r"[?&#][\w.%-]+=(?P<secret>[^\0\s&#]+)",
        # Inside a line for a shell, a connection string, or JSON.
        r"""(?:Authorization:|(?:-H|--header) +["'][\w-]+:) *(?P<secret>[^\0"']+)""",
        rf"(?<![^\0\s])--{_SECRET_NAME} +{_VALUE}",
        rf"\s(?:-e|--env) +\w+={_VALUE}",
        r"""\b(?:Bearer|Basic) +(?P<secret>[^\0\s"']+)""",
        rf"(?<=;) ?{_SECRET_NAME}=(?P<secret>[^\0;]+)",
        rf"(?<![\w.?&#/-]){_SECRET_NAME}{_ASSIGNED}(?!\[REDACTED){_VALUE}",
        # Anything else that looks random: some services put the key in the path.
        r"(?<![\w+-])(?=(?:[a-z_+-]*\d){3})(?P<secret>[\w+-]{20,}=*)",
        rf"(?<![^\0\s=]){_RANDOM}(?P<secret>\w[\w+/-]{{29,}}=*)(?![^\0\s])",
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
    """Replace each mask in `new` with its secret from `old`. Raises `UsageError` if ambiguous.

    A mask is matched by the word before it, such as its flag, and by its whole argument.
    """
    if MASK not in new or new == old:
        return new
    shown = _hide(old)
    found = re.fullmatch("(.*?)".join(map(re.escape, shown.split(MASK))), old, re.DOTALL)
    known = list(zip(_places(shown), found.groups() if found else (), strict=False))
    places, (text, *after_masks) = _places(new), new.split(MASK)
    for index, (place, piece) in enumerate(zip(places, after_masks, strict=True)):
        same = [secret for where, secret in known if where == place]
        alike = {secret for where, secret in known if where[0] == place[0]}
        if len(same) == places.count(place):
            text += same[places[:index].count(place)] + piece
        elif len(alike) == 1:
            text += alike.pop() + piece
        else:
            raise UsageError("servers.unknown_secret", mask=MASK)
    return text


def _places(text: str) -> list[tuple[str, str]]:
    """For each mask, give the word before it, and the argument that it is in."""
    places = []
    for mask in re.finditer(re.escape(MASK), text):
        before, after = text[: mask.start()], text[mask.start() :]
        argument = before.rpartition(_APART)[2] + after.partition(_APART)[0]
        places.append(("".join(re.findall(r"\w+", before)[-1:]), argument))
    return places


def _values(new: Mapping[str, str], old: Mapping[str, str]) -> dict[str, str]:
    if any(MASK in value and (value != MASK or name not in old) for name, value in new.items()):
        raise UsageError("servers.unknown_secret", mask=MASK)
    return {name: old[name] if value == MASK else value for name, value in new.items()}
