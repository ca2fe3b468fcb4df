"""The HTML comments that mark our parts of a file. Only this module knows their spelling."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

FORMAT = 2  # the plugin wrote format 1
PREFIX = "dsh-study-note:"
PLUGIN_HOST = "dsh"  # format 1 names no host, since it had only this one
INDEX_START = f"<!-- {PREFIX}index:start -->"
INDEX_END = f"<!-- {PREFIX}index:end -->"

# Any line that looks like a marker, or like the edge of a merge conflict. The marker of a card or
# a link may begin a line too, once a formatter has wrapped it or its link has been deleted.
LINE = re.compile(
    rf"^\ufeff?(?: {{0,3}}(?P<marker><!--[ \t]*{PREFIX}(?!card:|link:)[^\n]*)"
    r"|(?:<{7}|>{7}) [^\n]*)",
    re.M,
)
DOCUMENT = re.compile(rf"<!--\s*{PREFIX}document\s*(?P<meta>\{{.*\}})\s*-->")
SECTION = re.compile(
    rf"<!--\s*{PREFIX}section:(?P<id>[0-9a-f]{{16}}):(?P<edge>start|end)\s*(?P<meta>\{{.*\}})?\s*-->"
)
INDEX = re.compile(rf"<!--\s*{PREFIX}index:(?P<edge>start|end)\s*-->")
CARD = re.compile(rf"(?<![ \t])[ \t]*+<!-- {PREFIX}card:(?P<id>[0-9a-f]{{12}}) -->")
LINK = re.compile(rf"<!-- {PREFIX}link:(?P<id>[0-9a-f]{{16}}) -->")
CHANGE = re.compile(rf"<!-- {PREFIX}change (?P<meta>\{{.*\}}) -->\r?\n")


def document(meta: Mapping[str, object]) -> str:
    return f"<!-- {PREFIX}document {_encode(meta)} -->"


def section_start(section_id: str, meta: Mapping[str, object]) -> str:
    return f"<!-- {PREFIX}section:{section_id}:start {_encode(meta)} -->"


def section_end(section_id: str) -> str:
    return f"<!-- {PREFIX}section:{section_id}:end -->"


def card(card_id: str) -> str:
    return f"<!-- {PREFIX}card:{card_id} -->"


def link(section_id: str) -> str:
    return f"<!-- {PREFIX}link:{section_id} -->"


def change(meta: Mapping[str, object]) -> str:
    return f"<!-- {PREFIX}change {_encode(meta)} -->\n"


def _encode(meta: Mapping[str, object]) -> str:
    """Write JSON that cannot end the comment that holds it."""
    text = json.dumps(meta, ensure_ascii=False, separators=(",", ":"))
    return re.sub("[<>\u2028\u2029]|(?<=-)-", lambda m: f"\\u{ord(m[0]):04x}", text)
