"""Chats that were saved as Markdown or text."""

import json
import os
from datetime import date

import pytest

import study_note
from kit.saved_chats import saved_chat
from kit.world import cli, logs_in
from study_note import read_turns
from study_note.text.errors import StudyNoteError

CODE = "```python\nYou:\n**You**\n#### You:\nS:\n```"
TURNS = [
    (
        "What is a monad?",
        f"A way to chain steps.\n\n### Example\n\n{CODE}\n\nInput:\nx\n\nOutput:\ny",
    ),
    ("And a functor?", "Something that can be mapped over."),
]
ALONE = [
    *(("#### You:", "#### ChatGPT:"), ("##### You said:", "###### ChatGPT said:"), ("S:", "C:")),
    *(("**You**", "**ChatGPT**"), ("## Prompt:", "## Response:"), ("您说：", "ChatGPT 说：")),
    *(("_**User**_", "_**Agent (model x, mode Agent)**_"), ("## USER 🧑‍💻", "## MODEL ✨")),
    *(("## 👤 User", "## 🤖 Claude"), ("[user]", "[assistant]"), ("Mia:", "Tutor:")),
    *(("**用户：**", "**DeepSeek：**"), ("## User", "## Assistant (Build · a-model · 6.2s)")),
    *(("You", "ChatGPT"), ("=== Human ===", "=== Assistant ==="), ("Q:", "Gemini:")),
]


def said_in(path):
    return [(turn["question"], turn["answer"]) for turn in read_turns(str(path))]


def read(home, text):
    (path := home / "chat.md").write_text(text)
    return said_in(path)


@pytest.mark.parametrize("labels", ALONE, ids=" ".join)
def test_the_speakers_are_found_and_a_label_in_code_is_no_turn(home, labels):
    path = saved_chat(home / "chat.md", *TURNS, title="Monads", labels=labels)
    assert said_in(path) == TURNS
    usual = saved_chat(home / "usual.txt", TURNS[0])
    assert logs_in(path)[0].conversation == logs_in(usual)[0].conversation


@pytest.mark.parametrize(
    "labels",
    [
        ("User: ", "Assistant: "),
        ("**Me:** ", "**GPT-4o:** "),
        ("mia: ", "GitHub Copilot: "),
        ("我：", "豆包："),
    ],
)
def test_a_label_may_begin_its_messages_line(home, labels):
    assert read(home, "".join(f"{labels[0]}{q}\n\n{labels[1]}{a}\n\n" for q, a in TURNS)) == TURNS


@pytest.mark.parametrize("encoded", [lambda t: t.replace("\n", "\r\n"), lambda t: "\ufeff" + t])
def test_a_file_saved_on_windows_reads_the_same(home, encoded):
    path = saved_chat(home / "chat.md", *TURNS)
    path.write_bytes(encoded(path.read_text()).encode())
    assert said_in(path) == TURNS


@pytest.mark.parametrize(
    ("saved", "answer"),
    [
        ("ChatGPT\n\nMemory updated\n\nSo.\n\n2/2\n\n4o mini", "So."),
        ("Thought for 9m 51s\n\nSo.\n\n---\nPowered by [An Exporter](https://e.example)", "So."),
        ("3/14/2026, 9:05:00 AM\n\nSo.\n\nChatGPT can make mistakes. Check important info.", "So."),
        ("Run:\n\npython\n\nCopy code\n\n`f(1)`\n\nSo.", "Run:\n\n`f(1)`\n\nSo."),
        ("Run:\n\nbash\nCopy\nEdit\nls -l", "Run:\n\nls -l"),
        (
            "So.\n\nSource: Conversation with Copilot, 6/1/2024\n(1) A page. https://e.example",
            "So.",
        ),
        (
            "_Thinking:_\n\nHm.\n\n**Tool: ls**\n\n**Input:**\n```json\n{}\n```\n\n"
            "**Output:**\n```\na\n```\n\n---\n\n#### ChatGPT:\nSo.",
            "So.",
        ),
        ("<details><summary>Thought Process</summary>\nHm.\n</details>\n\nSo.", "So."),
        *((text, text) for text in ("The chance is:\n\n1/3", "3.5", "Then\n\nCopy\n\nit.")),
        ("```\nCopy code\n```",) * 2,
    ],
)
def test_the_pages_leftovers_go_and_what_only_looks_like_them_stays(home, saved, answer):
    assert said_in(saved_chat(home / "chat.md", ("Why?", saved))) == [("Why?", answer)]


def test_a_fence_that_was_left_open_hides_no_turn(home):
    turns = [("Why?\n```\nf(", "So:\n```python\nf()\n```"), ("How?\n```", "Thus.")]
    assert said_in(saved_chat(home / "chat.md", *turns)) == turns


def test_a_selection_may_begin_after_the_first_label(home):
    text = "What is a monad?\nChatGPT said:\nA way to chain.\n"
    assert read(home, text) == [("What is a monad?", "A way to chain.")]
    assert len(read(home, f"{text}You said:\nWhy?\nChatGPT said:\nSo.")) == 2


def test_an_exporters_header_is_no_speaker_and_dates_the_chat(idle):
    header = "# Monads\n\n**User:** Anonymous  \n**Created:** 3/14/2026 9:05:00  \n\n"
    path = saved_chat(idle.home / "chat.md", TURNS[1], labels=("## Prompt:", "## Response:"))
    path.write_text(header + path.read_text())
    (listed,) = json.loads(cli("import", path, "--list", "--json").stdout)
    assert (listed["title"], listed["turns"], listed["started_at"][:10]) == (
        "Monads",
        1,
        "2026-03-14",
    )


@pytest.mark.parametrize("title", ["a.", "Q3", "Hint", "Question: what is a monad?", "问题"])
def test_a_title_that_reads_like_a_cards_label_is_a_title(home, title):
    assert said_in(saved_chat(home / "chat.md", *TURNS, title=title)) == TURNS


def test_a_terminals_export_is_read_without_its_tools(home):
    text = (
        " ▐▛███▜▌   An agent v2\n\n❯ /usage\n  ⎿  Dismissed\n\n❯ Why is it   \n  slow?\n\n"
        "  Thought for 4s (ctrl+o to expand)\n\n● Bash(ls)\n  ⎿  a.py\n\n"
        "● It reads each row.\n\n  Use a join.\n\n✻ Worked for 3s\n"
    )
    assert read(home, text) == [("Why is it\nslow?", "It reads each row.\n\nUse a join.")]


@pytest.mark.parametrize(
    "text",
    [
        "Q: One?\nA: 1\n\nQ: Two?\nA: 2\n",
        "Question:\nOne?\n\nAnswer:\n1\n\nQuestion:\nTwo?\n\nAnswer:\n2\n",
        "问：一？\n答：1\n\n问：二？\n答：2\n",
        "1. One?\nA: x\nB: y\nC: z\nAnswer: A\n\n2. Two?\nA: x\nB: y\nC: z\nAnswer: B\n",
        "Q: What is a prompt like?\nA: So:\n\nUser: Hi\nAssistant: Hello\n\nQ: Two?\nA: 2\n",
        "1. What is a prompt like?\nAnswer: So:\n\nUser: Hi\nAssistant: Hello\n\n"
        "2. Two?\nAnswer: 2\n",
        "# Set\n\n## One?\nTopic: a\nAnswer: 1\n\n## Two?\nTopic: b\nAnswer: 2\n",
        "# Q1: Who speaks first?\n\nUser: Hi\nAssistant: Hello\n\nAnswer: The user\n\n"
        "# Q2: Two?\n\nAnswer: 2\n",
    ],
)
def test_a_question_file_is_never_taken_for_a_chat(idle, text):
    (path := idle.home / "set.md").write_text(text)
    (report,) = json.loads(cli("import", path, "--json").stdout)
    assert (report["questions"], idle.model.everything) == (2, [])


@pytest.mark.parametrize(
    "text",
    [
        "Mia: One?\nLeo: 1\nMia: Two?\nLeo: 2\n",
        "Q: One?\nA: Certainly! It is 1.\n\nQ: Two?\nA: Sure, it is 2.\n",
        "Question:\nOne?\nResponse:\n1\nQuestion:\nTwo?\nResponse:\n2\n",
    ],
)
def test_a_file_that_could_be_either_says_so(idle, text):
    (path := idle.home / "set.md").write_text(text)
    done = cli("import", path, "--yes")
    assert (done.returncode, "a saved chat or a question file" in done.stderr) == (1, True)
    assert (idle.notes, idle.model.everything) == ([], [])


@pytest.mark.parametrize(
    "text",
    ["Input:\na\nOutput:\nb\nInput:\nc\nOutput:\nd\n", "> A quote\n\n● A bullet\n", "Just words."],
)
def test_an_ordinary_document_is_no_chat(home, text):
    with pytest.raises(StudyNoteError, match="no two speakers"):
        read(home, text)


def test_a_folder_imports_like_an_export_and_a_longer_copy_adds_only_its_new_turns(idle):
    folder = idle.home / "chats"
    first = saved_chat(folder / "a.md", TURNS[0], title="My monads")
    os.utime(first, (1.7e9, 1.7e9))
    saved_chat(folder / "week 2/b.txt", ("What is a monad?", "Another answer, in another chat."))
    (folder / "README.md").write_text("# My chats\n")
    picked = cli("import", folder, input="all\ny\n")
    assert (picked.returncode, "take turns: README.md" in picked.stdout) == (0, True)
    assert idle.notes[0].name.startswith(f"{date.fromtimestamp(1.7e9)}-My-monads-")

    saved_chat(folder / "0 longer.md", *TURNS, ("What is a lens?", "A pair."), labels=ALONE[3])
    assert cli("import", folder, "--yes").returncode == 0
    assert idle.model.questions[2:] == ["And a functor?", "What is a lens?"]
    assert len(idle.notes) == 2
    assert "(imported)" in cli("import", folder, input="q\n").stderr


def test_a_chat_in_a_legacy_code_page_is_named_with_that_cause(idle):
    (folder := idle.home / "chats").mkdir()
    (folder / "old.txt").write_text("用户：\n什么是闭包？\nAI：\n一个函数。\n", "gbk")
    alone = cli("import", folder, "--yes")
    assert (alone.returncode, "old.txt is not UTF-8" in alone.stderr) == (1, True)
    saved_chat(folder / "a.md", TURNS[0])
    among = cli("import", folder, "--yes")
    assert (among.returncode, "old.txt is not UTF-8" in among.stdout) == (0, True)


def test_an_agents_own_markdown_is_not_imported_with_its_logs(idle):
    idle.conversation().turn("What is TCP?")
    for folder in (".dsh/plans", "copy/.claude/plans", ".gemini"):
        saved_chat(idle.home / folder / "example.md", ("PRIVATE?", "So."))
    for path in (".dsh", ".dsh/plans", "."):
        cli("import", idle.home / path, "--yes")
    assert idle.model.questions == ["What is TCP?"]


def test_the_five_shapes_of_the_samples(samples):
    expected = json.loads((samples / "transcripts/expected.json").read_text())["turns"]
    read = [said_in(path) for path in (samples / "transcripts").glob("*.md")]
    assert read == [[(turn["question"], turn["answer"]) for turn in expected]] * 5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "answer", ["**Assistant:**\xa0闭包。", "\x1b[32m**Assistant:** 闭包。\x1b[0m"]
)
def test_a_hard_space_or_a_colour_at_a_label_loses_no_turn(home, answer, encoding):
    text = f"**User:** What?\n\n{answer}\n\n**User:** Why?\n\n**Assistant:** Because.\n"
    (home / "chat.md").write_text(text, encoding)
    turns = study_note.read_turns(home / "chat.md")
    assert [turn["answer"] for turn in turns] == ["闭包。", "Because."]
