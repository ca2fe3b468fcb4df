"""Notes made without a daemon, for tests and the benchmark."""

from datetime import date

from study_note.domain.values import Card, Conversation, Decision, Draft, Turn, WayBack
from study_note.vault.format import bookkeeping, compose
from study_note.vault.format.note import parse


def lesson(title, text="", *cards, **fields):
    sides = tuple(Card(*card) for card in cards)
    usual = {"question": f"{title}?", "conclusion": "It is so.", "summary": f"About {title}"}
    return Decision("create", title=title, explanation=text, cards=sides, **usual | fields)


def note_text(session, *decisions, title=""):
    conversation = Conversation("dsh", session)
    title, way_back = title or decisions[0].title, WayBack("DeepSeek Harness")
    note = compose.new_note(title, "en", date(2026, 1, 1), conversation, way_back)
    blocks = []
    for number, decision in enumerate(decisions, 1):  # each alone, or 500 would take a while
        turn = Turn(f"{session} {number}", "a", "q", "a", 1.78e9 + number, number=number)
        alone = parse(compose.apply(note, turn, Draft(decision, "en")).text, session)
        blocks.append(bookkeeping.standalone(alone, alone.sections[0]))
    if not decisions:
        return note.text
    whole = parse(compose.append(note, "\n\n".join(blocks)), session)
    return bookkeeping.with_meta(whole, {"summary": alone.meta["summary"]})


def write_note(vault, path, *decisions, title=""):
    (vault / path).parent.mkdir(parents=True, exist_ok=True)
    (vault / path).write_text(note_text(path, *decisions, title=title), newline="\n")
    return vault / path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


HOSTILE = (
    "<script>window.ran = 1</script> <img src=https://e.example/x onerror='window.ran = 1'>\n\n"
    "![x](https://e.example/y) [x](javascript:window.ran=1) </script><!--\n\n"
    r"$\text{<img src=https://e.example/z>} "
    r"\href{javascript:x}{y} \style{background:url(//e.example)}{a}$"
)
