"""Small exports of the four web chats. What nobody saw last, such as reasoning, says UNSEEN."""

import json
import zipfile
from datetime import UTC, datetime
from html import escape

MARCH = datetime(2026, 3, 4, 12, tzinfo=UTC).timestamp()


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat().replace("+00:00", "Z")


def chatgpt(name, turns, at=MARCH):
    nodes, last = {"root": {"id": "root", "parent": None, "message": None}}, "root"

    def add(role, content, parent):
        key = f"{name}-{len(nodes)}"
        message = {"id": key, "author": {"role": role}, "content": content, "metadata": {}}
        nodes[key] = {"id": key, "parent": parent, "message": message | {"create_time": at}}
        return key

    def text(words):
        return {"content_type": "text", "parts": [words]}

    for question, answer in turns:
        asked = add("user", text(question), last)
        thought = add("assistant", {"content_type": "thoughts", "thoughts": ["UNSEEN"]}, asked)
        last = add("assistant", text(answer), add("tool", text("UNSEEN"), thought))
        add("assistant", text("UNSEEN"), asked)
    return {"id": name, "title": name, "create_time": at, "current_node": last, "mapping": nodes}


def claude_ai(name, turns, at=MARCH):
    messages, last = [], "00000000-0000-4000-8000-000000000000"

    def add(sender, words, parent):
        blocks = [{"type": "thinking", "thinking": "UNSEEN"}, {"type": "text", "text": words}]
        message = {"uuid": f"{name}-{len(messages)}", "sender": sender, "text": "UNSEEN"}
        message |= {"created_at": iso(at + len(messages)), "parent_message_uuid": parent}
        messages.append(message | {"content": blocks})
        return message["uuid"]

    for question, answer in turns:
        asked = add("human", question, last)
        add("assistant", "UNSEEN", asked)
        last = add("assistant", answer, asked)
    return {"uuid": name, "name": name, "created_at": iso(at), "chat_messages": messages}


def deepseek(name, turns, at=MARCH):
    messages, last = [], None

    def add(role, parent, **fragments):
        message = {"id": len(messages) + 1, "parent_id": parent, "role": role}
        pieces = [{"type": kind, "content": words} for kind, words in fragments.items()]
        messages.append(message | {"inserted_at": iso(at), "fragments": pieces})
        return len(messages)

    for question, answer in turns:
        asked = add("USER", last, REQUEST=question)
        add("ASSISTANT", asked, RESPONSE="UNSEEN")
        last = add("ASSISTANT", asked, THINK="UNSEEN", RESPONSE=answer)
    session = {"id": name, "title": name, "inserted_at": iso(at), "current_message_id": last}
    return session | {"messages": messages}


def older_deepseek(name, turns, at=MARCH):
    nodes = {"root": {"id": "root", "parent": None, "message": None}}
    for message in deepseek(name, turns, at)["messages"]:
        said = {key: message[key] for key in ("inserted_at", "fragments")}
        nodes[str(message["id"])] = {"parent": str(message["parent_id"] or "root"), "message": said}
    return {"id": name, "title": name, "inserted_at": iso(at), "mapping": nodes}


def gemini(turns, at=MARCH, chat=None):
    activity = {"header": "Gemini Apps", "products": ["Gemini Apps"]}
    activity |= {"details": [{"url": f"https://gemini.google.com/app/{chat}"}]} if chat else {}
    entries = [activity | {"title": "Selected UNSEEN draft", "time": iso(at - 1)}]
    for number, (question, answer) in enumerate(turns):
        said = {"title": f"Prompted {question}", "time": iso(at + number)}
        entries.append(activity | said | {"safeHtmlItem": [{"html": f"<p>{escape(answer)}</p>"}]})
    return entries[::-1]


# The files of each vendor's download, for one conversation called "first".
DOWNLOADS = {
    "chatgpt": lambda turns: {"conversations-000.json": [chatgpt("first", turns)]},
    "claude-ai": lambda turns: {"conversations.json": [claude_ai("first", turns)]},
    "deepseek": lambda turns: {"chat_sessions/first.json": deepseek("first", turns)},
    "deepseek older": lambda turns: {"conversations.json": [older_deepseek("first", turns)]},
    "gemini": lambda turns: {"Takeout/My Activity/Gemini Apps/MyActivity.json": gemini(turns)},
}


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path


def two_years(folder):
    """Two lessons, and something private between them."""
    chats = [
        chatgpt("Closures", [("What is a closure?", "A closure keeps its scope alive.")]),
        chatgpt("Health", [("Is my PRIVATE rash bad?", "See a doctor.")], MARCH - 100 * 86400),
        chatgpt("Monoids", [("What is a monoid?", "A monoid is a set.")], MARCH - 400 * 86400),
    ]
    return zipped(folder / "export.zip", {"conversations.json": chats})
