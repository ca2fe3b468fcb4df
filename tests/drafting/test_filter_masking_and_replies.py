"""The routine filter, redaction, and reading a model's reply."""

import json

import pytest

from study_note.domain.provider import InvalidReply
from study_note.domain.values import Turn
from study_note.drafting.decision import parse
from study_note.drafting.redaction import MASK, Redactor
from study_note.drafting.routine import is_routine

VALID = {"action": "create", "title": "T", "question": "Q", "conclusion": "C"}
BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"


def read(reply, source=""):
    text = reply if isinstance(reply, str) else json.dumps(VALID | reply)
    return parse(text, section_ids=["s1"], may_skip=True, source=source, redact=Redactor())


@pytest.mark.parametrize(
    "question",
    [
        *("Thanks.", "ok.", "thank you", "OKAY", "got it", "ok, thanks!", "continue", "done yet?"),
        *(
            "懂了",
            "好的，谢谢！",
            "继续执行",
            "下载完成了吗？",
            "现在进度",
            "进度如何",
            "收到",
            "👍",
        ),
    ],
)
def test_routine_phrases(question):
    assert is_routine(Turn("1", "1", question, "Fine.", 0), follows_recorded_turn=True)


@pytest.mark.parametrize(
    "question",
    ["ok, why?", "What does continue do?", "谢谢，那闭包呢", "?", "&&", "okta", "行列式"],
)
def test_real_questions(question):
    assert not is_routine(Turn("1", "1", question, "Fine.", 0), follows_recorded_turn=True)


@pytest.mark.parametrize("around", ["Use {} here.", "密钥{}无效", '"{}"'])
@pytest.mark.parametrize(
    "secret",
    [
        *(prefix + BODY for prefix in ("sk-", "sk-ant-api03-", "ghp_", "hf_", "AIza", "xoxb-")),
        "sk-sp-" + BODY[:9] + "." + BODY,
        "AKIA" + "IOSFODNN7EXAMPL0",
        "0123456789abcdef" * 2 + "." + BODY[:16],
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_keys_are_masked_whole(secret, around):
    assert Redactor()(around.format(secret)) == around.format(MASK)


@pytest.mark.parametrize(
    "line",
    [
        "postgres://me:{}@db.example/x",
        "export DB_PASSWORD={}",
        'password = "{}"',
        '{{"api_key": "{}"}}',
        "我的密码是{}，对吗",
        "Authorization: Bearer {}",
    ],
)
def test_passwords_are_masked(line):
    secret = "hunter2-Tr0ub4dor"
    assert Redactor()(line.format(secret)) == line.format(MASK)


@pytest.mark.parametrize(
    "code",
    [
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "123e4567-e89b-12d3-a456-426614174000",
        "token = lexer.next_token()",
        'api_key = os.environ["API_KEY"]',
        "password = input()",
        "def login(password: str, token: Token) -> None:",
        "max_tokens=4000",
        "export TOKEN=$GITHUB_TOKEN",
        "task-scheduling-with-priority-queues",
        "https://example.com:8080/a@b",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert Redactor()(code) == code


@pytest.mark.parametrize(
    "wrapping", ["```json\n{}\n```", "Here you go: {} Enjoy {{it}}!", "<think>{{</think>{}"]
)
def test_wrapped_json_is_accepted(wrapping):
    assert read(wrapping.format(json.dumps(VALID))).title == "T"


def test_null_is_empty_and_a_sixth_card_is_dropped():
    cards = [{"front": "F", "back": "B"}] * 6
    decision = read({"example": None, "open_questions": None, "corrects": None, "cards": cards})
    assert (decision.example, decision.open_questions, len(decision.cards)) == ("", (), 5)


@pytest.mark.parametrize(
    "latex",
    [
        r"\frac{\beta}{\theta}",
        r"\alpha \rho \times \nabla",
        r"$a \neq b \to \nu$",
        r"\underline{x}",
    ],
)
def test_latex_with_single_backslashes_is_restored(latex):
    reply = json.dumps(VALID | {"example": "HERE"}).replace("HERE", latex)
    assert read(reply).example == latex


def test_real_tabs_and_line_breaks_stay():
    code = "```go\nif x {\n\top()\n}\ne := 1\nu := 2\n```"
    assert read({"example": code}).example == code


@pytest.mark.parametrize(
    "flaw",
    [
        {"title": " "},
        {"conclusion": None},
        {"action": "delete"},
        {"action": "update", "section_id": "other"},
        {"cards": "many"},
        '{"action":"create","title":"cut off',
    ],
)
def test_an_invalid_decision_is_refused(flaw):
    with pytest.raises(InvalidReply):
        read(flaw)
