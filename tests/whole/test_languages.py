"""Every message exists in English and Chinese, and every front speaks both."""

import json
import re

import pytest
from typer.main import get_command

import study_note
import translations
from kit.notes import lesson, write_note
from kit.world import cli
from study_note.cli.commands import application
from study_note.cli.help import texts_of
from study_note.text.language import HAN


def test_no_message_is_missing_unused_or_short_of_a_parameter():
    assert list(translations.faults()) == []


def test_the_compiled_catalogues_are_fresh():
    for language, catalogue in translations.catalogues().items():
        compiled = (translations.FOLDER / f"{language}.mo").read_bytes()
        assert compiled == translations.compiled(catalogue), "run: python tools/translations.py"


def test_every_help_text_is_translated():
    translated = {e.id for e in translations.catalogues()["zh"] if e.context and e.string}
    assert {text for *_, text in texts_of(get_command(application()))} == translated


def english_in(text):
    """Find a run of English words. Commands, paths and settings stay as they are typed."""
    return re.search(r"(?<![\w/.-])[A-Za-z]+(?: [a-z]+){3}\b", text)


@pytest.mark.parametrize(
    "typed",
    [
        "status",
        "reindex",
        "on --session nobody",
        "list",
        "search 没有",
        "search 闭包 --topic 没有",
        "open 没有",
        "review",
        "gaps",
        "export html site",
        "turns absent",
        "import .dsh --offline --yes",
        "import questions.md",
        "forget --session {} --note --yes",
        "setup --yes",
        "uninstall --yes",
        "doctor",
        "service status",
        "eval --provider offline --limit 1",
    ],
)
def test_the_terminal_follows_the_setting(idle, typed):
    idle.configure(language="zh")
    write_note(idle.vault, "a/a.md", lesson("闭包", "它记住作用域。", ("闭包记住什么？", "作用域")))
    (idle.home / "questions.md").write_text("问：闭包是什么？\n答：函数\n")
    chat = idle.conversation()
    chat.turn("什么是闭包？", "闭包是记住了外层作用域的函数。")
    result = cli(*typed.format(chat.name).split(), input="\n1\nq\n")
    said = "\n".join(x for x in (result.stdout + result.stderr).split("\n") if x[:5] != "    +")
    assert re.search(f"[{HAN}]", said)
    assert not english_in(said)


def test_help_follows_the_locale():
    assert "复习到期的卡片" in cli("--help", LANG="zh_CN.UTF-8").stdout
    assert "仅限该主题" in cli("search", "--help", LANG="zh_CN.UTF-8").stdout


def test_a_failure_has_the_same_code_in_both_languages(world):
    replies = [
        json.loads(cli("on", "--session", "nobody", "--json", LANG=locale).stdout)
        for locale in ("C.UTF-8", "zh_CN.UTF-8")
    ]
    assert [reply["code"] for reply in replies] == ["conversation.no_match"] * 2
    assert replies[0]["text"] != replies[1]["text"]
    assert json.loads(cli("undo", "--json").stdout)["code"] == "conversation.not_named"
    with pytest.raises(study_note.StudyNoteError) as raised:
        study_note.call("on", session="nobody")
    assert raised.value.code == "conversation.no_match"


def test_help_leads_with_a_few_commands_and_shows_no_python_type():
    def shown(*words):
        return cli(*words, "--help").stdout

    first_group = re.split("[╰└]", shown().split("Start here")[1])[0]
    assert re.findall(r"│ (\w+)  ", first_group) == ["demo", "setup", "web", "search", "doctor"]
    for name in get_command(application()).commands:
        assert not re.search(r"<(?:bool|str|int|list|Path)", shown(name)), name
