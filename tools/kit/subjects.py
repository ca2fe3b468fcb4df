"""A few lessons whose subjects overlap, as a note model would write them."""

from kit.model import create
from kit.notes import lesson

N_PLUS_ONE = {
    "title": "N+1 queries",
    "question": "Why does a loop over orders send one query for each customer?",
    "conclusion": "Each lazy relation is loaded by a query of its own.",
    "concepts": ("N+1 queries", "ORM", "lazy loading", "slow page"),
    "cards": [("What causes N+1 queries?", "Loading a lazy relation inside a loop")],
}
N_PLUS_ONE_AGAIN = {
    "title": "The N+1 query problem",
    "question": "Why does looping over orders send a query for each customer?",
    "conclusion": "A lazy relation is loaded with one query for each row.",
    "concepts": ("N+1 queries", "lazy loading", "Django"),
    "cards": [("What is the cause of N+1 queries?", "A lazy relation loaded in a loop")],
}
EAGER_LOADING = {
    "title": "Eager loading with a join",
    "question": "How does select_related fetch related rows?",
    "conclusion": "It joins their tables, so that one statement returns everything.",
    "concepts": ("eager loading", "N+1 queries", "ORM"),
    "cards": [("Which SQL does select_related add?", "A join")],
}
EIGENVALUES = {
    "title": "求矩阵的特征值",
    "question": "如何计算一个方阵的特征值？",
    "conclusion": "解特征方程，它的根就是特征值。",
    "concepts": ("特征值", "特征方程", "eigenvalue", "characteristic polynomial"),
    "cards": [("特征值是哪个方程的根？", "特征方程")],
}
SOURDOUGH = {
    "title": "Feeding a sourdough starter",
    "question": "How often does a starter need flour?",
    "conclusion": "Daily at room temperature, and weekly in the fridge.",
    "concepts": ("sourdough starter", "baking"),
    "cards": [("How often is a chilled starter fed?", "Weekly")],
}


def as_lesson(subject, **changes):
    fields = subject | changes
    return lesson(fields.pop("title"), fields.pop("text", ""), *fields.pop("cards"), **fields)


def learn(world, subject, chat=None, **changes):
    """Record one turn, in a new conversation unless one is given, and return the conversation."""
    fields = subject | changes
    fields["cards"] = [{"front": front, "back": back} for front, back in fields["cards"]]
    world.model.will(lambda message: create(message, **fields))
    chat = chat or world.recording()
    prose = (fields.get(name, "") for name in ("conclusion", "explanation", "example"))
    said = [*filter(None, prose), *(" ".join(card.values()) for card in fields["cards"])]
    chat.learn(fields["question"], "\n".join(said))
    return chat


def follow_up(world, subject, chat, **changes):
    update = {"action": "update", "section_id": chat.sections[0].id}
    return learn(world, subject, chat, **update, **changes)
