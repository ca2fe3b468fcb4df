"""Keeps a model's or a person's text as text, changing as little of it as possible.

Code is never touched. Outside code nothing may become HTML, load an image, enter the note's
outline, or stay open past its own end.
"""

from __future__ import annotations

import re

from study_note.text.portable import respelt, with_dollars
from study_note.text.prose import in_prose
from study_note.vault.format.markdown import code_span, fence, parser, walk

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ufdd0\ufdd1]")
_HAZARD = re.compile(
    r"<(?=[!?]|/[A-Za-z]|[A-Za-z][A-Za-z0-9-]*(?:[\s/>]|$)|(?i:javascript|vbscript|data):)"
    r"|(?<=!)\[|(?<=\])\((?=\s*<?(?i:javascript|vbscript|data):)"
    r"|^<(?=<{6} )|^>(?=>{6} )",  # the edges of a merge conflict
    re.M,
)
_ESCAPED = {"<": "&lt;", ">": "&gt;", "[": "\\[", "(": "\\("}
_PROBE = re.compile("\ufdd0(\\d+)\ufdd1")  # non-characters, which `_CONTROL` keeps out of the text
_CODE = ("fence", "code_block", "code_inline")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*+\)|\[\[([^\[\]]*)\]\]")
_ADDRESS = re.compile(
    r"<?(?<![A-Za-z0-9.+-])((?:[A-Za-z][A-Za-z0-9.+-]*+://|www\.|mailto:)[!#-;=?-~]*[\w/]"
    r"|[A-Za-z0-9._+-]++@[A-Za-z0-9-]++\.[\w.-]*\w)>?"
)


def block(text: str) -> str:
    """Make Markdown of any length safe to put in a note."""
    text = _CONTROL.sub("", re.sub("\r\n?", "\n", text)).rstrip()
    text = re.sub(r"\A(?:[ \t]*\n)+", "", text)
    text = _escape_comment_signs(respelt(text))
    text = _escape(_close_formula(_close_blocks(_demote_headings(text))))
    return text if is_inert(text) else fence(text, "text")


def line(text: str) -> str:
    """Make text safe to put on one line of a note, as in a title."""
    text = _CONTROL.sub("", " ".join(text.split()))
    prefixed = f": {text}"  # so that it is not read as a block
    text = _escape(_escape_comment_signs(with_dollars(prefixed)))[2:]
    if is_inert(f": {text}"):
        return text
    return re.sub(r"([\\`\[])", r"\\\1", text).replace("<", "&lt;")


def unlinked(text: str) -> str:
    """Leave a line's words, but nothing that can be clicked."""
    text = in_prose(text, lambda prose: _LINK.sub(lambda link: link[1] or link[2] or "", prose))
    text = in_prose(text, lambda prose: _ADDRESS.sub(lambda found: code_span(found[1]), prose))
    return in_prose(text, lambda prose: re.sub(r"\](?=[(\[])", r"] ", prose), keep_formulas=True)


def restored(text: str) -> str:
    """Undo our escapes, for wherever a note's text is shown as it is, or searched."""
    if "&lt;" not in text and "\\" not in text:
        return text
    plain = {"&lt;": "<", "\\%\\%": "%%", "!\\[": "!["}
    escapes = re.compile("|".join(map(re.escape, plain)))
    return in_prose(text, lambda prose: escapes.sub(lambda m: plain[m[0]], prose))


def labelled(label: str, text: str) -> str:
    text = block(text)
    opening = parser(math=True).parse(text)[:1]
    runs_on = opening and opening[0].type == "paragraph_open" and opening[0].map == [0, 1]
    if not runs_on:
        return f"{label}\n\n{text}"
    return label + ("" if label.endswith("：") else " ") + text


def item(text: str) -> str:
    return "- " + re.sub(r"\n(?=.)", "\n  ", text)


def quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def is_inert(text: str) -> bool:
    """Whether a renderer would find no HTML and no image in the text."""
    if "<" not in text and "![" not in text:
        return True
    return not any(t.type.startswith(("html", "image")) for t in walk(parser().parse(text)))


def _escape_comment_signs(text: str) -> str:
    """Escape `%%`, since Obsidian hides what follows that."""
    if "%%" not in text:
        return text
    return in_prose(text, lambda prose: re.sub(r"(?<!\\)%%", r"\\%\\%", prose), keep_formulas=True)


def _demote_headings(text: str) -> str:
    lines = text.split("\n")
    tokens = parser(html=False, math=True).parse(text)
    for index, token in reversed(list(enumerate(tokens))):
        if token.type != "heading_open" or not token.map or token.tag > "h3":
            continue
        first, last = token.map
        if token.markup.startswith("#"):
            lines[first] = lines[first].replace(token.markup, "####", 1)
        elif token.level == 0:
            lines[first:last] = ["#### " + tokens[index + 1].content.replace("\n", " ")]
        else:
            lines[last - 1] = lines[last - 1].replace(token.markup, "\\" + token.markup, 1)
    return "\n".join(lines)


def _close_blocks(text: str) -> str:
    tokens = parser(html=False).parse(text + "\n\nend")
    if tokens[-1].type == "fence":
        text += "\n" + tokens[-1].markup
    # An indented start would join a list that comes just before it in the note.
    if tokens[0].type == "code_block" and tokens[0].map:
        rest = text.split("\n")[tokens[0].map[1] :]
        return "\n".join([fence(tokens[0].content.rstrip("\n")), *rest])
    return text if tokens[0].type == "fence" else text.lstrip()


def _close_formula(text: str) -> str:
    """Escape an unmatched `$$`, which would turn the rest of the note into a formula."""
    if "$$" not in text:
        return text
    prose = [t for t in parser(html=False).parse(text) if t.type == "inline" and t.map]
    if sum(child.content.count("$$") for t in prose for child in t.children or ()) % 2 == 0:
        return text
    lines = text.split("\n")
    for number in reversed([n for t in prose for n in range(*t.map or (0, 0))]):
        if "$$" in lines[number]:
            lines[number] = re.sub(r"^(\s*)\$\$(?!.*\$\$)", r"\1\\$\\$", lines[number])
            break
    return "\n".join(lines)


def _escape(text: str) -> str:
    # Tokens carry no columns, so insert a numbered probe at each hazard, and parse the text to see
    # which probes end up in code or a formula.
    probed = _HAZARD.sub(lambda match: f"\ufdd0{match.start()}\ufdd1{match[0]}", text)
    if probed == text:
        return text
    in_code = _probes(probed, _CODE, math=False)
    in_formula = _probes(probed, ("math",), math=True)
    escaped = {run.end() for run in re.finditer(r"\\+", text) if len(run[0]) % 2}

    def neutral(match: re.Match[str]) -> str:
        at, hazard = match.start(), match[0]
        if at in in_code:
            return hazard
        if at in in_formula:  # LaTeX ignores a space, and would show an escape
            closer = ">" if hazard == "<" else "]("
            spaced = "< " if hazard == "<" else " " + hazard
            end = text.find("\n\n", at)
            return spaced if text.find(closer, at, len(text) if end < 0 else end) >= 0 else hazard
        return hazard if at in escaped else _ESCAPED[hazard]

    return _HAZARD.sub(neutral, text)


def _probes(probed: str, kinds: tuple[str, ...], *, math: bool) -> set[int]:
    tokens = walk(parser(html=False, math=math).parse(probed))
    return {int(n) for t in tokens if t.type.startswith(kinds) for n in _PROBE.findall(t.content)}
