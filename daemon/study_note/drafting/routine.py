"""Recognising acknowledgements and progress questions, which are not worth a request."""

from __future__ import annotations

import re

from study_note.domain.values import Turn

_CONTINUE = r"continue|go on|go ahead|keep going|carry on|继续(?:执行|讲解?|说)?|接着(?:讲|说)"
_ACKNOWLEDGE = (
    r"ok(?:ay)?|k|thanks?(?: you)?(?: (?:a lot|so much|very much))?|many thanks|thx|ty|cheers"
    r"|got it|i see|understood|(?:that )?makes sense|sounds good|all right|alright"
    r"|great|cool|nice|perfect|good|awesome|lgtm"
    r"|好的?|好吧|行|嗯+|哦+|(?:非常)?(?:谢谢|多谢|感谢)[你您]?|收到|(?:我)?(?:明白|了解)了?"
    r"|(?:我)?(?:懂|知道)了|辛苦了|太好了|不错"
)
_PROGRESS = (
    r"(?:is it |are you |are we )?(?:done|finished)(?: yet)?|any (?:progress|updates?)|status"
    r"|progress|how(?:'s| is) it going|what(?:'s| is) the (?:status|progress)"
    r"|(?:下载|安装|运行|做|跑)?(?:好|完|完成)了[吗没]|(?:现在)?进度(?:如何|怎么样了?|呢)?"
)
_PHRASE = re.compile(f"(?P<more>{_CONTINUE})|{_ACKNOWLEDGE}|{_PROGRESS}|please|请|吧|啦|啊")
_LONG_ANSWER_BYTES = 300


def is_routine(turn: Turn, *, follows_recorded_turn: bool) -> bool:
    if len(turn.question) > 60:
        return False
    words = " ".join(re.sub(r"[^\w']+", " ", turn.question.lower().replace("’", "'")).split())
    phrases = _phrases(words)
    if phrases is None:
        return False
    if not phrases:  # "👍" is an acknowledgement, but "?" or "&&" asks something
        return not re.search(r"[!-~？]", turn.question)
    asks_for_more = any(phrase["more"] for phrase in phrases)
    taught_more = len((turn.narration + turn.answer).encode()) >= _LONG_ANSWER_BYTES
    return not (asks_for_more and follows_recorded_turn and taught_more)


def _phrases(words: str) -> list[re.Match[str]] | None:
    """Split the words into routine phrases, longest first; None if anything else is there."""
    found = []
    while words:
        matches = (_PHRASE.fullmatch(words, 0, end) for end in range(len(words), 0, -1))
        phrase = next(filter(None, matches), None)
        if not phrase or re.fullmatch("[a-z]{2}", words[phrase.end() - 1 : phrase.end() + 1]):
            return None
        found.append(phrase)
        words = words[phrase.end() :].lstrip()
    return found
