"""Recognising chores: an order, and a report that explains nothing. They cost no request.

Any sign of a lesson leaves the turn to the note model, since dropping one is the worse mistake.
"""

from __future__ import annotations

import re

from study_note.domain.values import Turn

_ASKS_FOR_WORK = r"\W*(?:(?:can|could|would|will) (?:you|u|we)\b|能不能帮|可以帮|帮我)"
_QUESTION = r"[?？吗呢]|^\W*(?:is|are|do(?:es)?|did|who|when|which|tell|describe|give|list|show)\b"
_CURIOUS = (
    r"\b(?:why|how|what'?s?|explain|teach|understand|learn|remember|note|difference|best|vs)\b"
    r"|为什么|为啥|怎么|如何|什么|解释|讲|区别|原理|记住|记下"
)
# The cause of a fault is often worth a note, so such a report may have no other prose at all.
_FAULT = (
    r"\b(?:fix|slow|faster|speed|optimi[sz]e|safe|secure|flaky|leak\w*|race|broken|bug|errors?"
    r"|fail\w*|crash\w*|hangs?|keeps|warning|not|doesn'?t|isn'?t|aren'?t|won'?t|can'?t)\b"
    r"|修|慢|优化|安全|报错|错误|失败|问题|不"
)
_ABOUT_THE_PROJECT = (
    r"\W*(?:where(?:'s| is| are| do we| did you)|which (?:files?|branch|folder|commit)|what branch"
    r"|who last|do we (?:have|use)|did (?:you|it|the \w+) (?:run|pass|push|commit|finish|deploy)"
    r"|is [\w ]{1,30} (?:running|done|finished|deployed|merged)(?: yet)?\W*$|.*\bare we on\b)"
    r"|.{0,20}(?:哪个(?:文件|分支|目录)|[咱我]们(?:的)?项目|进度|跑到哪|还[有在].{0,4}用吗)"
)
_DID = """
    added applied archived built bumped changed checked cleaned cleared closed committed converted
    copied created deleted deployed disabled done dropped enabled extracted finished fixed flipped
    formatted generated hid implemented increased installed kept killed left lowered made marked
    merged migrated moved opened picked published pulled pushed put raised ran rebased rebuilt
    reduced refactored regenerated released removed renamed reordered replaced reran reset resolved
    restarted restored reverted rewrote saved scaffolded scaled sorted split squashed started
    stashed stopped swapped switched tagged translated updated upgraded uploaded wired wrote
"""
_REPORT = (
    rf"^\W*(?:(?:all|also|just|successfully|I|I['’]ve|I have|yep|sure|ok)\W+)*(?:\w+-)?"
    rf"(?:{'|'.join(_DID.split())}|set (?:up|the|it))\b"
    r"|\b(?:is|are|it['’]s) (?:now|back|ready|done|live|clean|green|healthy|all fixed|fixed)\b"
    r"|\w now (?:[a-z]+s|use|have|show)\b|\b(?:pass(?:es|ed|ing)?|succeeded)\b\W*(?:$|\d|in )"
    r"|\bI(?:['’]ve| have| haven['’]t| didn['’]t)? (?:also )?(?:[a-z-]+ed|kept|left|put|hid)\b"
    r"|\b(?:no|nothing) (?:\w+ ){0,2}(?:chang|error)|let me know"
    r"|^[^，]{0,24}(?:已(?!知)|(?:通过|完成|成功)(?:\W|$)|[除改加建换好上]了)"
)
_EXPLAINS = (
    r"\b(?:because|since|so(?! I\b)|why|reason|caus\w+|means?|otherwise|unless|whenever|always"
    r"|never|instead|rather|unlike|whereas|avoids?|prevents?|ensures?|would|could|can(?:not|['’]t)"
    r"|must|by default|defaults to|trade-?off|gotcha|pitfall|careful|beware|tip|note that|unsafe"
    r"|silently|only (?:when|if|appl\w+|works)|(?:issue|problem) (?:is|was))\b"
    r"|因为|由于|所以|因此|原因|导致|否则|避免|防止|意味|默认|必须|而不是|一旦|可能|不会|不能|无法"
    r"|才[会能]|就会|只[会能对]|```|\$\$|\\\("
)
# In bytes.
_LONGEST_REPORT = 1500
_LONGEST_LOOKUP = 160
_LONGEST_CLAUSE = 150
_MOST_OTHER_PROSE = 50


def is_chore(turn: Turn) -> bool:
    question, answer = turn.question[:2000], turn.answer
    if turn.narration or _size(answer) > _LONGEST_REPORT or _has(_EXPLAINS, answer):
        return False
    if re.match(_ABOUT_THE_PROJECT, question, re.IGNORECASE):
        return _size(answer) <= _LONGEST_LOOKUP
    is_a_question = _has(_QUESTION, question) and not re.match(_ASKS_FOR_WORK, question, re.I)
    if is_a_question or _has(_CURIOUS, question):
        return False
    return _only_reports(answer, 0 if _has(_FAULT, question) else _MOST_OTHER_PROSE)


def _only_reports(answer: str, most_other_prose: int) -> bool:
    """Whether an answer begins with what was done, and says little else."""
    pieces = re.split(r"(?<=[.!?;])\s+|[。！；\n]", re.sub(r"`[^`]*`", "x", answer))
    sentences = [piece for piece in pieces if re.search(r"\w", piece)]
    if not any(_has(_REPORT, sentence) for sentence in sentences[:2]):
        return False
    reports = [s for s in sentences if _has(_REPORT, s) and _size(s) <= _LONGEST_CLAUSE]
    parts_of_the_work = [s for s in sentences if re.fullmatch(r"\s*(?:[-*#|]|\d+\.).{0,70}", s)]
    others = [s for s in sentences if s not in reports and s not in parts_of_the_work]
    return _size("".join(others)) <= most_other_prose


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(pattern, text, re.IGNORECASE))


def _size(text: str) -> int:
    return len(text.encode())
