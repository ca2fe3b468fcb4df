"""Finding what a text states that can be compared letter by letter: code, formulas, and so on."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from study_note.drafting.notation import NUMBER
from study_note.text.language import HAN

Kind = Literal["line", "code", "formula", "quotation", "number", "sign"]

FENCED = re.compile(
    r"^[ \t>]*(?:[-*+] |\d+\. )?(?P<fence>`{3,}+|~{3,}+)(?P<language>[^`\n]*)\n"
    r"(?P<code>.*?)(?:^[ \t>]*(?P=fence)|\Z)",
    re.M | re.S,
)
COMMENT = re.compile(
    r"(?:^|\s)(?:#|//|--)\s.*|(?<=\S)\s+(?:#|//)[A-Za-z]{2,}(?: .*|$)|^\s*\.\.\.\s*$"
)
ENUMERATOR = re.compile(
    r"^[ \t>*#]*(?:\d{1,2}(?:[.)]\s|、)|(?:Step|步骤) ?\d+)"
    rf"|(?<![^\s:：;；。，])[(（]\d[)）](?= ?(?:[A-Za-z]{{2}}|[{HAN}]))",
    re.M,
)
_NOT_CODE = {"text", "txt", "plain", "plaintext", "math", "latex"}
_SURROUNDING_CHARS = 60

_PRICE = rf"\$[\d,.]+(?: [a-z]{{2,}}|[{HAN}，。；])"
_SIGN = r"[<>!]=|[-+*/^=<>×÷·−≤≥≈≠]"
_SYMBOL = r"(?:log )?[0-9A-Za-zα-ω²³₀-₉_]|\.(?=\d)|,(?=\d{3}\b)|\(-?"
_OPERAND = rf"[(|√]*+[-−]?(?:{_SYMBOL})++[)|%²³!]*+"
_PLAIN_FORMULA = rf"{_OPERAND}(?:(?! [-−]\S) ?(?:{_SIGN}) ?{_OPERAND})+|[OΘΩ]\([^()\n]+\)"
# The first kind that fits takes the text, so the numbers in a formula are not reported again.
_INLINE = re.compile(
    "|".join(
        [
            r"(?<!`)(?P<ticks>`++)(?P<code>[^`\n][^\n]*?)(?P=ticks)",
            r"\$\$(?P<formula_1>[^$]+)\$\$",
            rf"(?<![\\\d])(?!{_PRICE})\$(?P<formula_2>[^\s$][^$\n]*)(?<!\s)\$(?!\d)",
            r"\\\[(?P<formula_3>[\s\S]{1,2000}?)\\\]|\\\((?P<formula_4>.{1,500}?)\\\)",
            r'(?<![\w"])"(?P<quotation_1>[^"\n]+)"|[“「](?P<quotation_2>[^“”「」\n]+)[”」]',
            r"(?P<formula_5>\([-−]?\d+(?:, ?[-−]?\d+)+\))",  # a point
            rf"(?<![A-Za-z0-9_])(?P<plain>{_PLAIN_FORMULA})",
            rf"(?P<number>(?:(?<![^\s(=:：])[-−])?(?:{NUMBER.pattern}))",
        ]
    )
)
_NUMBER_OR_SIGN = re.compile(
    rf"{NUMBER.pattern}|(?P<sign>(?<![A-Za-z]{{2}})[-+/<>](?![A-Za-z]{{3}})|[*×÷])"
)
_CALCULATES = re.compile(r"[+*^=<>×÷≤≥≈≠]|^[OΘΩ]\(")
_WORD = re.compile(r"(?<![A-Za-z])(?!log\b|sqrt\b)[A-Za-z][a-z]{2,}(?![A-Za-z(])")


class Claim(NamedTuple):
    """A checkable piece of text. A number or sign also keeps the text around it in its line."""

    kind: Kind
    text: str
    before: str = ""
    after: str = ""

    @property
    def phrase(self) -> str:
        """The claim with enough of its surroundings to be found in the note."""
        before = re.search(rf"(?:[{HAN}]{{1,4}} ?|(?:[^\s{HAN}]+ ?){{0,2}})$", self.before[-20:])
        after = re.match(rf"(?: ?[{HAN}]{{1,2}}| ?[^\s{HAN}]+)?", self.after)
        assert before and after
        return f"{before[0]}{self.text}{after[0]}".strip(" *,.;，。；")


def claims_in(markdown: str) -> Iterator[Claim]:
    position = 0
    for block in FENCED.finditer(markdown):
        yield from _in_prose(markdown[position : block.start()])
        position = block.end()
        is_code = block["language"].strip() not in _NOT_CODE
        yield from (_in_code if is_code else _in_prose)(block["code"])
    yield from _in_prose(markdown[position:])


def _in_code(text: str) -> Iterator[Claim]:
    for line in text.split("\n"):
        if code := COMMENT.sub("", line).strip():
            yield Claim("line", code)
        for comment in COMMENT.findall(line):
            yield from (Claim("number", n) for n in NUMBER.findall(ENUMERATOR.sub(" ", comment)))


def _in_prose(text: str) -> Iterator[Claim]:
    for match in _INLINE.finditer(ENUMERATOR.sub(" ", text)):
        group = "code" if match["ticks"] else str(match.lastgroup)
        found = match[group].strip()
        match group.partition("_")[0]:
            case "code":
                yield Claim("code", found)
            case "formula":
                yield Claim("formula", found)
            case "plain" if _CALCULATES.search(found) and not _WORD.search(found):
                yield Claim("formula", found)
            case "quotation" if _is_more_than_a_term(found):
                yield Claim("quotation", found)
            case "number" if re.search(r"(?<![A-Za-z])[a-z]$", match.string[: match.start()][-2:]):
                pass  # an index, as in a1 or x2, is part of a name
            case "number":
                yield _in_its_line("number", match)
            case _:
                for part in _NUMBER_OR_SIGN.finditer(match.string, *match.span()):
                    yield _in_its_line("sign" if part["sign"] else "number", part)


def _in_its_line(kind: Kind, match: re.Match[str]) -> Claim:
    text, (start, end) = match.string, match.span()
    before = text[max(start - _SURROUNDING_CHARS, 0) : start].rpartition("\n")[2]
    return Claim(kind, match[0], before, text[end : end + _SURROUNDING_CHARS].partition("\n")[0])


def _is_more_than_a_term(quoted: str) -> bool:
    """Whether quoted text is a quotation. One or two words in quotes are only a term."""
    return len(re.findall(rf"[^\W{HAN}]+", quoted)) + len(re.findall(f"[{HAN}]", quoted)) / 2 >= 3
