"""Reading the exports of web chats."""

import io
import json
import re
import shutil
import tracemalloc
import zipfile

import pytest

from kit import exports
from kit.exports import DOWNLOADS, chatgpt, zipped
from kit.world import cli
from study_note import StudyNoteError, read_turns
from study_note.app.imports.import_offers import filter_of, list_importable
from study_note.hosts import every_host
from study_note.hosts.reading import export_files
from study_note.hosts.registry import Hosts

TURNS = [("什么是 $a_1 * b_2$？", "它是 $a_1 * b_2 < c$ 🙂"), ("And then?", "Nothing more.")]
SAMPLES = ["chatgpt-2024", "chatgpt-2026", "claude", "deepseek-2025", "deepseek-2026", "gemini"]


@pytest.fixture(params=DOWNLOADS.values(), ids=DOWNLOADS)
def files(request):
    return request.param(TURNS)


def said_in(path):
    return [(turn["question"], turn["answer"]) for turn in read_turns(str(path))]


def failure(path):
    with pytest.raises(StudyNoteError) as raised:
        said_in(path)
    return raised.value.code


def saved(home, *items):
    (path := home / "conversations.json").write_text(json.dumps(items))
    return path


def test_every_export_is_in_this_suite():
    assert {host.name for host in every_host(offering="export")} == {
        *(n.split()[0] for n in DOWNLOADS),
        "transcript",
    }


def test_the_zip_its_folder_and_its_file_give_the_branch_last_seen(home, files):
    account = {"user.json": [chatgpt("account", [("UNSEEN?", "UNSEEN")])]}
    download = zipped(home / "any name", files | account | {"photo.png": b"\x89PNG"})
    shutil.unpack_archive(download, home / "unpacked", "zip")
    single = shutil.copy(home / "unpacked" / next(iter(files)), home / "renamed")
    assert said_in(download) == said_in(home / "unpacked") == said_in(single) == TURNS


def test_a_file_saved_again_or_zipped_again_reads_the_same(home, files):
    ((name, content),) = files.items()
    text = json.dumps(content, indent=2, ensure_ascii=False, sort_keys=True).replace("\n", "\r\n")
    folder, _, last = f"My export/{name}".rpartition("/")
    again = {f"{folder}/{last}": text.encode("utf-8-sig"), f"__MACOSX/{folder}/._{last}": b"\0\xff"}
    assert said_in(zipped(home / "again.zip", again)) == TURNS
    assert said_in(zipped(home / "wide.zip", {name: text.encode("utf-16")})) == TURNS


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(samples, name):
    folder = samples / "chat-exports" / name
    expected = json.loads((folder / "expected.json").read_text())
    wanted = [(t["question"], t["answer"]) for c in expected["conversations"] for t in c["turns"]]

    def collapsed(turns):
        return [[" ".join(text.split()) for text in turn] for turn in turns]

    assert collapsed(said_in(folder / expected["log"])) == collapsed(wanted)
    offers = list_importable([folder / expected["log"]], filter_of()).offers
    titles = {c["id"]: c["title"] or "" for c in expected["conversations"]}
    assert {offer.conversation.id: offer.title for offer in offers} == titles


def test_marks_go_and_what_they_hold_stays(home):
    formula = json.dumps({"math_block_widget_always_prefetch_v2": {"content": "\\frac12"}})
    answer = (
        '\ue200entity\ue202["people","Bayes"]\ue201 \ue203said\ue204\ue200cite\ue202turn0\ue201'
        f"【7†source】 \ue200genui\ue202{formula}\ue201\n:::writing{{id=1}}\nAn essay.\n:::"
    )
    path = saved(home, chatgpt("marks", [("Who?", answer)]))
    assert said_in(path) == [("Who?", "Bayes said $$\\frac12$$\nAn essay.")]
    cited = exports.older_deepseek("cited", [("How?", "So[citation:1]: `a[citation:2]`")])
    assert said_in(saved(home, cited)) == [("How?", "So: `a[citation:2]`")]


def test_a_links_words_stay(home):
    link = "\ue200url\ue202{}\ue202{}\ue201".format
    answer = f"See {link('PEP 8', 'https://a.test/8')}, {link('this', 'turn0')}."
    path = saved(home, chatgpt("links", [("Where?", answer)]))
    assert said_in(path) == [("Where?", "See [PEP 8](https://a.test/8), this.")]


REPORT = {"report_message": {"content": {"parts": ["# Report\ue200cite\ue202turn1\ue201"]}}}
REPLAYED = {"parts": [f"The latest state of the widget is: {json.dumps(REPORT)}"]}


@pytest.mark.parametrize(
    ("sdk", "is_replayed"),
    [
        ({"widget_state": json.dumps(REPORT)}, False),
        ({"widget_state": REPORT}, True),
        ({"tool_response_metadata": {"venus_widget_state": REPORT}}, False),
        ({"tool_response_metadata": {"venus_widget_state": {"status": "waiting"}}}, True),
    ],
)
def test_a_research_report_answers_the_question_that_began_it(home, sdk, is_replayed):
    chat = chatgpt("deep", [("Research it", ""), ("Thanks", "Welcome.")])
    messages = (node["message"] for node in chat["mapping"].values() if node["message"])
    first, second = (message for message in messages if message["author"]["role"] == "tool")
    first["metadata"] = {"chatgpt_sdk": sdk}
    second["content"] |= REPLAYED if is_replayed else {}
    assert said_in(saved(home, chat)) == [("Research it", "# Report"), ("Thanks", "Welcome.")]


def test_a_prompt_with_no_typed_word_keeps_its_answer(home):
    assert said_in(saved(home, chatgpt("image", [("", "A cat.")]))) == [("[attachment]", "A cat.")]
    chat = exports.claude_ai("paste", [("", "One."), ("", "Two.")])
    pasted, attached = (each for each in chat["chat_messages"] if each["sender"] == "human")
    pasted["attachments"] = [{"file_name": "", "extracted_content": "Exercise 1"}]
    attached["attachments"] = [{"file_name": "a.pdf", "extracted_content": "UNSEEN"}]
    assert said_in(saved(home, chat)) == [("Exercise 1", "One."), ("[attachment: a.pdf]", "Two.")]
    chat = exports.deepseek("file", [("", "Three.")])
    chat["messages"][0]["fragments"] = [{"type": "FILE", "files": [{"file_name": "b.png"}]}]
    assert said_in(saved(home, chat)) == [("[attachment: b.png]", "Three.")]


def test_an_answer_with_no_question_is_counted(home):
    chat = exports.claude_ai("greeting", TURNS)
    del chat["chat_messages"][0]
    assert "1 finished answer gave no turn" in cli("turns", saved(home, chat)).stderr


def packed(files):
    return zipped(io.BytesIO(), files).getvalue()


def test_a_zip_inside_the_zip_is_read(home, files):
    inner = {"Activity/Conversations_1-0001.zip": packed(files), "Activity/Files.zip": b"UNSEEN"}
    assert said_in(zipped(home / "portal.zip", inner)) == TURNS
    assert said_in(zipped(home / "again.zip", {"export.zip": packed(inner)})) == TURNS


def test_an_attached_zip_is_not_read_and_a_damaged_part_is_named(home, files):
    attachment = packed({"conversations.json": [chatgpt("other", [("UNSEEN?", "UNSEEN")])]})
    beside = next(iter(files)).rpartition("/")[0] + "/upload.zip"
    assert said_in(zipped(home / "a.zip", files | {beside: attachment})) == TURNS
    parts = {"conversations-0.zip": b"PK\3\4 cut", "conversations-1.zip": packed(files)}
    offers, problems, *_ = list_importable([zipped(home / "b.zip", parts)], filter_of())
    assert offers
    assert ["conversations-0.zip" in str(problem) for problem in problems] == [True]


def test_gemini_prompts_are_grouped_by_their_link_and_keep_their_former_names(home):
    quoting = [("Is https://gemini.google.com/app/aa mine?", "No.")]
    entries = [*exports.gemini(TURNS, chat="aa"), *exports.gemini(quoting, exports.MARCH + 0.5)]
    (path := home / "MyActivity.json").write_text(
        json.dumps(sorted(entries, key=lambda entry: entry["time"], reverse=True))
    )
    found = {
        log.conversation.id: [(turn.id, turn.former_conversation) for turn in reading.poll()]
        for log, reading in Hosts().files.read_file(path)
    }
    first, alone, second = (exports.iso(exports.MARCH + later) for later in (0, 0.5, 1))
    assert found == {"aa": [(first, first), (second, second)], alone: [(alone, "")]}


def test_bad_conversations_are_named_and_the_others_read(home):
    circle, timeless = chatgpt("Circle", TURNS), chatgpt("Timeless", TURNS, at=1e30)
    circle["mapping"]["root"]["parent"] = circle["current_node"]
    half = chatgpt("half", [("Half \ud83d?", "An emoji \udc00.")])
    path = saved(home, {"title": "No mapping"}, None, circle, timeless, half)
    done = cli("turns", path, "--json")
    assert [turn["question"] for turn in json.loads(done.stdout)] == ["Half \ufffd?"]
    named = re.findall(r"#\d(?:, [\w ]+)?", done.stderr)
    assert named == ["#1, No mapping", "#2", "#3, Circle", "#4, Timeless"]


def test_a_file_that_is_cut_off_gives_what_it_has_and_says_so(home):
    path = saved(home, chatgpt("whole", TURNS), chatgpt("cut", TURNS))
    path.write_text(path.read_text()[:-50])
    offers, problems, *_ = list_importable([path], filter_of())
    assert ([o.title for o in offers], [p.code for p in problems]) == (["whole"], ["chats.damaged"])
    download = exports.two_years(home)
    download.write_bytes(download.read_bytes()[:-50])
    assert failure(download) == "chats.damaged"


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("index.json", {"data_files": [{"export_url": "https://x.invalid"}]}, "claude_ai.index"),
        ("a.zip", {"Takeout/Gemini/gems.html": b"<p>"}, "gemini.takeout"),
        ("a.zip", {"Takeout/My Activity/Gemini Apps/MyActivity.html": b"<p>"}, "gemini.takeout"),
        ("other.json", [{"id": 1, "chat": {"history": {}}}], "log.not_a_log"),
        ("a.zip", {"conversations.json": []}, "log.not_a_log"),
    ],
)
def test_the_wrong_download_is_a_failure_that_says_what_to_fetch(idle, name, content, code):
    (idle.home / "downloads").mkdir()
    path = idle.home / "downloads" / name
    zipped(path, content) if name.endswith(".zip") else path.write_text(json.dumps(content))
    assert failure(path) == code
    for named in (path, path.parent):
        assert cli("import", named, "--offline", "--yes").returncode == 1
    assert cli("import", path, "--list").returncode == 1


def test_a_part_that_cannot_be_read_at_all_is_named_in_a_folder_too(home):
    saved(home, chatgpt("whole", TURNS))
    (home / "conversations-001.json").write_text('[{"mapping":')
    (home / "MyActivity.json").write_bytes(b"[\xb1" + json.dumps(exports.gemini(TURNS)).encode())
    offers, problems, *_ = list_importable([home], filter_of())
    assert (len(offers), [each.code for each in problems]) == (
        1,
        ["file.not_utf8", "chats.damaged"],
    )


def test_a_folder_with_no_export_is_not_blamed_on_the_disk(idle):
    (idle.home / "empty").mkdir()
    assert failure(idle.home / "empty") == "log.is_folder"
    assert "No conversation log" in cli("import", "empty").stderr


def test_input_past_a_limit_is_refused(home, monkeypatch):
    with zipfile.ZipFile(home / "large.zip", "w") as archive:
        archive.writestr("conversations.json", "[]")
        archive.filelist[0].file_size = export_files.MAX_UNPACKED_BYTES + 1
    assert failure(home / "large.zip") == "chats.too_large"
    monkeypatch.setattr(export_files, "MAX_CONVERSATION_CHARACTERS", 1 << 20)
    endless = saved(home, chatgpt("long", [("Why?", "so " * 2_000_000)]))
    assert failure(endless) == "chats.long_conversation"


def test_listing_keeps_no_conversations_text(home):
    path = saved(home, *(chatgpt(f"c{n}", [("Why?", "so " * 30_000)]) for n in range(600)))
    tracemalloc.start()
    offers = list_importable([path], filter_of()).offers
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(offers), peak < path.stat().st_size / 3) == (600, True)
