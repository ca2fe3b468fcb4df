"""Small changes of meaning in a decision. Sites are found without the product's own patterns."""

import re
from dataclasses import replace

FIELDS = ("conclusion", "explanation", "example", "understanding")
_CODE = re.compile(r"(?s)```[^\n]*\n(.*?)```|`([^`\n]+)`")
_QUOTED = re.compile(r'"([^"\n]+)"|“([^”\n]+)”')
_REMARK = re.compile(r"(?s)<(added|doubt)>.*?</\1>")  # it does not claim to be the answer's
_LIST_NUMBER = re.compile(r"(?m)^[ *]*\d+[.)、]\s")
_SIGNS = {"+": "-", "-": "+", "*": "/", "×": "÷", "/": "*", "<": ">", ">": "<", "^": "*"}


def planted(decision, chance, most=3):
    """Yield `(kind, changed decision, the change)`: up to `most` of each kind, one to a copy."""
    sites = {}
    for field in FIELDS:
        for kind, *site in _sites(_blank(_REMARK, getattr(decision, field)), chance):
            sites.setdefault(kind, []).append((field, *site))
    for kind, found in sites.items():
        for field, start, end, new in chance.sample(found, min(most, len(found))):
            text = getattr(decision, field)
            change = f"{text[max(start - 30, 0) : end]}→{new}{text[end : end + 20]}"
            yield kind, replace(decision, **{field: text[:start] + new + text[end:]}), change


def _sites(text, chance):
    for block in _CODE.finditer(text):
        code = _blank(r"(#|//).*", block[block.lastindex])
        for token in re.finditer(r"[A-Za-z_]\w*|\d+|[-+*/<>]", code):
            start = block.start(block.lastindex) + token.start()
            yield "code", start, start + len(token[0]), _other(token[0], chance)
    prose = _blank(_LIST_NUMBER, _blank(_CODE, text))
    for sign in re.finditer(
        r"(?:\d|\b[a-zA-Z]\b|[)}]) ?([-+*×/<>^]) ?(?=\d|\b[a-z]\b|[({\\])", prose
    ):
        yield "formula", *sign.span(1), _SIGNS[sign[1]]
    for number in re.finditer(r"\d+", prose):
        yield "number", *number.span(), _other(number[0], chance)
    for quoted in _QUOTED.finditer(prose):
        words = list(re.finditer(r"[A-Za-z']+|[一-鿿]{2}", quoted[0]))
        for word in words if len(words) >= 3 else ():
            new = "rarely" if word[0].isascii() else "未必"
            yield "quotation", quoted.start() + word.start(), quoted.start() + word.end(), new


def _other(token, chance):
    if token.isdigit():
        position = chance.randrange(len(token))
        digit = chance.choice([d for d in "123456789" if d != token[position]])
        return token[:position] + digit + token[position + 1 :]
    return _SIGNS.get(token) or (token[:-1] if len(token) > 3 else token + "s")


def _blank(pattern, text):
    return re.sub(pattern, lambda match: " " * len(match[0]), text)
