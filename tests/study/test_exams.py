"""An exam: its file, what covers its outline, and the plan until its day."""

import json
from datetime import timedelta

import pytest

from bench.exams import compared
from kit.course import write_course
from kit.notes import edit, lesson, write_note
from kit.world import cli
from study_note.app.resources import open_deck
from study_note.app.review import card_actions, exams
from study_note.app.review.session import ReviewSession
from study_note.study.days import day_of
from study_note.study.deck import Subset

DAY = 86400
OUTLINE = "Bootstrapping\nConfidence intervals and ANOVA\nReading week\nSampling bias\n"


def shown(name="Midterm"):
    return json.loads(cli("exam", "show", name, "--json").stdout)


def add(*options, name="Midterm", days=12, outline=""):
    options += ("--outline", "-") if outline else ()
    return cli("exam", "add", name, "--date", f"{days}d", *options, input=outline)


def write_cards(vault, topic, number):
    cards = [(f"What is {topic} {n} times {n + 7}?", str(n * (n + 7))) for n in range(number)]
    write_note(vault, f"{topic}/a.md", lesson(topic, "", *cards))


def study(world, exam="", grade=card_actions.RIGHT):
    """Do a day's cards, and return their ids."""
    with open_deck(world.places, world.clock) as deck:
        session, asked = ReviewSession(deck, "", exam=exam, via="test"), set()
        while turn := session.current():
            asked.add(turn.card.id)
            session.rate(grade, "")
        return asked


def readiness(world, name="Midterm"):
    with open_deck(world.places, world.clock) as deck:
        return exams.readiness(deck, name)


def test_each_item_has_its_sections_or_a_question_for_the_chat(idle):
    write_course(idle.vault)
    added = add("--topic", "stats", outline=OUTLINE)
    assert "Reading week" in added.stdout and "an exam on Sampling bias" in added.stdout
    exam = shown("midterm")
    items = [(item["title"], item["sections"], item["cards"]) for item in exam["items"]]
    assert items == [
        ("Bootstrapping", 3, 3),
        ("Confidence intervals and ANOVA", 1, 1),
        ("Sampling bias", 0, 0),
    ]
    assert "ANOVA." in exam["items"][1]["question"]
    assert (exam["days_left"], exam["unseen"], exam["recall"]) == (12, 4, 0)
    assert (exam["without_notes"], exam["recall_with_plan"] > 0.9) == (1 / 3, True)
    assert (len(exam["plan"]), exam["plan"][0]["new"]) == (12, 4)
    assert idle.model.everything == []


@pytest.mark.parametrize(
    ("item", "title", "concept", "is_covered"),
    [
        ("Binary search", "Balancing a binary search tree", "binary search tree", False),
        ("Multiple linear regression", "Fitting a line", "simple linear regression", False),
        ("One- and two-tailed tests", "Choosing a side", "one-tailed test", True),
        ("Power", "Power laws", "power law", False),
        ("Analysis of variance", "The variance", "variance", False),
        ("Trees", "Pruning", "decision tree", False),
        ("Transport layer: UDP", "Layers", "transport layer", False),
        ("方差分析", "方差的计算", "方差", False),
        ("Linear regression II", "Fitting a line", "simple linear regression", True),
        ("Introduction to the CLT", "Why means are normal", "central limit theorem = CLT", True),
        ("假设检验简介", "Testing a claim", "hypothesis test = 假设检验", True),
        ("Hash collisions", "Hash collisions in a dict", "", True),
    ],
)
def test_sharing_a_word_is_not_enough(idle, item, title, concept, is_covered):
    write_note(idle.vault, "a/a.md", lesson(title, item, concepts=tuple(filter(None, [concept]))))
    add(outline=item)
    assert shown()["items"][0]["sections"] == is_covered


def test_with_no_topic_named_the_course_that_the_outline_is_about_is_taken_whole(idle):
    write_course(idle.vault)
    write_cards(idle.vault, "chemistry", 5)
    add(outline="Bootstrapping")
    assert (shown()["items"][0]["cards"], shown()["cards"]) == (3, 4)


def test_the_file_is_the_persons_to_edit_and_a_match_can_be_corrected(idle):
    write_course(idle.vault)
    add(outline=OUTLINE)
    (file,) = idle.vault.glob("_study/exams/*.md")
    assert cli("exam", "match", "Midterm", "sampling bias", "SEM").returncode == 0
    cli("exam", "match", "Midterm", "Bootstrapping")
    assert [item["sections"] for item in shown()["items"]] == [0, 1, 2]
    today = day_of(idle.clock.now())
    edit(file, str(today + timedelta(12)), f"{today + timedelta(5):%Y/%m/%d}")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n") + b"Week 9: Sample mean\r\n")
    assert (shown()["days_left"], shown()["items"][-1]["sections"]) == (5, 1)
    assert cli("exam", "remove", "Midterm").returncode == 1
    edit(file, "date:", "day:")
    assert file.name in cli("exam", "list").stderr and cli("status").returncode == 0


def test_bad_input_is_refused_and_nothing_is_written(idle):
    write_course(idle.vault)
    for refused, cause in (
        (cli("exam", "add", "A", "--date", "01/02/2099"), "year first"),
        (cli("exam", "add", "A", "--date", "2020-01-01"), "not today"),
        (add("--topic", "history"), "stats"),
        (add(outline="Holiday\n"), "No subject"),
        (add(name="../"), "a name"),
        (cli("exam", "show", "Final"), "No exam"),
    ):
        assert (refused.returncode > 0, cause in refused.stderr) == (True, True)
    assert not (idle.vault / "_study/exams").exists()
    assert (add().returncode, add(name="midterm").returncode) == (0, 1)
    assert cli("exam", "remove", "Midterm").returncode == 0
    assert json.loads(cli("exam", "list", "--json").stdout) == []


def test_every_card_is_seen_in_time_despite_a_missed_day_and_no_pile_follows(idle):
    write_cards(idle.vault, "maths", 120)
    add("--topic", "maths", days=6)
    first, seen = readiness(idle), set()
    assert (first.headline.new, sum(day.new for day in first.plan)) == (30, 120)
    for day in range(6):
        if day != 1:
            expected = readiness(idle).headline
            seen |= (today := study(idle, "Midterm"))
            assert (len(today), readiness(idle).headline.cards) == (expected.cards, 0)
        idle.clock.advance(DAY)
    on_the_day = readiness(idle)
    assert (len(seen), on_the_day.unseen, on_the_day.headline.days_left) == (120, 0, 0)
    assert on_the_day.if_stopping == pytest.approx(first.if_following, abs=0.04)
    idle.clock.advance(DAY)
    with open_deck(idle.places, idle.clock) as deck:
        assert (exams.coming(deck), len(deck.due()) < 60) == ([], True)


def test_a_card_that_was_easy_comes_back_before_the_day_and_its_button_says_so(idle):
    write_cards(idle.vault, "maths", 1)
    add(days=5)
    with open_deck(idle.places, idle.clock) as deck:
        (session := ReviewSession(deck, "", via="test")).current()
        days = session.next_times()[4].parameters["days"]
        assert session.rate(card_actions.EASY, "").parameters["days"] == days < 5
    idle.clock.advance((days - 1) * DAY)
    assert study(idle) == set()
    idle.clock.advance(DAY)
    assert len(study(idle)) == 1


def test_two_exams_share_the_days_and_other_topics_keep_their_limit(idle):
    for topic, number in (("maths", 90), ("physics", 90), ("poetry", 30)):
        write_cards(idle.vault, topic, number)
    add("--topic", "maths", days=4)
    add("--topic", "physics", name="Final", days=7)
    plans = [[day.new for day in readiness(idle, name).plan] for name in ("Midterm", "Final")]
    assert (sum(plans[0]), sum(plans[1]), plans[1][0]) == (90, 90, 0)
    assert max(map(sum, zip([*plans[0], 0, 0, 0], plans[1], strict=True))) <= 36
    with open_deck(idle.places, idle.clock) as deck:
        assert {card.topic for card in deck.due()} == {"maths"}
        assert deck.due(Subset(exam="Final")) == []


def test_status_and_the_digest_lead_with_it_but_a_conversation_is_not_told(world):
    write_cards(world.vault, "maths", 30)
    add(days=2)
    for command in ("status", "digest"):
        assert cli(command).stdout.startswith("Midterm is in 2 days. Today takes 20 cards")
    assert "Midterm" not in json.dumps(world.conversation().say("status"))
    assert "20 to go" in cli("review", "--exam", "midterm", input="q\n").stdout


def test_todays_part_as_json_is_what_a_review_then_asks(idle):
    write_cards(idle.vault, "maths", 30)
    write_cards(idle.vault, "physics", 5)
    add("--topic", "maths", days=2)
    listed = json.loads(cli("review", "--exam", "midterm", "--json").stdout)
    assert len(listed) == 20
    assert {card["id"] for card in listed} == study(idle, "Midterm")
    assert json.loads(cli("review", "--exam", "midterm", "--json").stdout) == []


def test_minutes_follow_this_persons_pace(idle):
    write_cards(idle.vault, "maths", 40)
    add(days=1)
    assert readiness(idle).headline.minutes == 19
    with open_deck(idle.places, idle.clock) as deck:
        for card in deck.due()[:20]:
            deck.rate(card, 4, via="test", gap=None)
            idle.clock.advance(3)
    assert readiness(idle).headline.minutes == 3


def test_the_plan_beats_the_best_ordinary_schedule_for_the_same_work():
    (recall, _, unseen), (ordinary, _) = compared(3, [0])
    assert (recall > ordinary, unseen) == (True, 0)
