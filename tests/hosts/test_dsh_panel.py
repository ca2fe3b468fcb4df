"""The panel, the cards and the settings section, in the real dsh and Chromium.

With SCREENSHOTS naming a folder, pictures of each go there.
"""

import json
import os
import re
import urllib.error
import urllib.request

import pytest
from playwright.sync_api import expect

from kit.model import Call
from kit.notes import HOSTILE, lesson, write_note
from kit.programs import add_a_skill_to_each_root
from kit.systems import only_posix
from kit.world import PATIENCE, PROGRAM, cli, until
from study_note.hosts.reading.jsonl import leading_records

pytestmark = only_posix  # there is no Chromium under Wine
SCREENSHOTS = os.environ.get("SCREENSHOTS")
expect.set_options(timeout=PATIENCE * 1000)


def picture(page, name):
    if SCREENSHOTS:
        page.screenshot(path=f"{SCREENSHOTS}/{name}.png", animations="disabled")


def click(within, name, role="button"):
    within.get_by_role(role, name=name, exact=True).first.click()


def visit(page, dsh, past_the_notice="Continue"):
    # With only loopback, the browser would call itself offline.
    page.add_init_script("Object.defineProperty(navigator, 'onLine', { get: () => true })")
    page.set_viewport_size({"width": 1200, "height": 860})
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(dsh.url)
    click(page, past_the_notice)


def open_conversation(page):
    page.get_by_role("treeitem").first.click()
    page.get_by_role("treeitem").nth(1).click()


def open_settings(page):
    click(page, "Account menu")
    page.get_by_role("menuitem", name="Settings").click()
    click(page, "Study notes")
    return page.locator(".sn-settings")


def test_the_header_and_the_panel(idle, start_dsh, page):
    write_note(idle.vault, "sky/a.md", lesson("Sky", "", ("Why is the sky blue?", "Rayleigh.")))
    answer = "A heap keeps its smallest element at the root, so a pop costs $O(\\log n)$."
    idle.model.answers = {"What is a heap?": answer, "What is HTML?": f"Markup.\n\n{HOSTILE}"}
    idle.spawn()
    dsh = start_dsh()
    dsh.ask(session := dsh.create(), "Hello?")
    visit(page, dsh)
    open_conversation(page)
    header, panel = page.locator(".sn-header"), page.locator(".sn-panel")
    expect(header).to_have_text("Notes: off1 due")
    header.click()
    click(panel, "Record this conversation", "switch")
    expect(header).to_contain_text("recording")

    dsh.ask(session, "What is HTML?")
    expect(panel).to_contain_text("<script>window.ran")
    dsh.ask(session, "What is a heap?")
    expect(panel.locator("details[open] math")).to_be_visible()
    assert (page.evaluate("window.ran"), panel.locator("img, script").count()) == (None, 0)
    expect(panel).not_to_contain_text("Rayleigh")
    click(panel, "Show the answer")
    expect(panel).to_contain_text("Rayleigh.")
    picture(page, "panel")
    click(panel, "Wrong")
    expect(panel.locator("li .sn-wrong")).to_have_text("wrong")
    assert len(idle.send("gaps")["data"]["gaps"]) == 1

    ink = panel.evaluate("panel => getComputedStyle(panel).color")
    page.emulate_media(color_scheme="dark")
    expect(panel).not_to_have_css("color", ink)
    picture(page, "panel-dark")

    idle.stop()
    expect(panel).to_contain_text("daemon is not running")
    picture(page, "panel-down")
    click(panel, "Switch this conversation off")
    until(lambda: not list(idle.places.consent.glob("*.on")))
    page.keyboard.press("Escape")
    expect(panel).to_have_count(0)
    kinds = {record["type"] for record in leading_records(dsh.log(session), limit=1 << 30)}
    assert ([kind for kind in kinds if kind.startswith("command/")], len(idle.model.requests)) == (
        [],
        2,
    )


def test_the_route_is_only_for_dshs_own_browser_and_only_for_the_panels_actions(idle, start_dsh):
    idle.spawn()
    dsh = start_dsh()

    def post(opener, **fields):
        url, headers = (
            f"http://127.0.0.1:{dsh.port}/api/study-note",
            {"content-type": "application/json"},
        )
        with opener.open(
            urllib.request.Request(url, json.dumps(fields).encode(), headers)
        ) as reply:
            return json.load(reply)

    assert post(dsh.browser, action="status")["data"]["running"]
    assert post(dsh.browser, action="always", command="always")["ok"] is False
    assert post(dsh.browser, action="manage", tool="__init__")["code"] == "socket.bad_fields"
    with pytest.raises(urllib.error.HTTPError) as refusal:
        post(urllib.request.build_opener(), action="status")
    refusal.value.close()
    assert refusal.value.code in (401, 403)


def test_the_tutors_calls_are_cards_that_do_not_show_the_key(idle, start_dsh, page):
    write_note(idle.vault, "sky/a.md", lesson("Sky", "", ("Why is the sky blue?", "Rayleigh.")))
    idle.spawn()
    (card,) = idle.send("due")["data"]["cards"]
    attempt = {"question_id": card["id"], "words": "The sea is reflected.", "verdict": "wrong"}
    calls = {"next_question": {}, "record_attempt": attempt, "list_gaps": {}, "sum_up": {}}
    played = [Call(f"mcp__study-note__{tool}", given) for tool, given in calls.items()]
    idle.model.answers = {"Quiz me": [*played, "That is all."]}
    dsh = start_dsh()
    idle.model.answers["What is a heap?"] = "A heap keeps its smallest element at the root."
    dsh.note(session := dsh.create(), "on")
    dsh.ask(session, "What is a heap?")
    dsh.ask(session, "Quiz me")
    visit(page, dsh)
    open_conversation(page)
    expect(page.get_by_text("That is all.")).to_be_visible()
    cards = page.locator(".sn-cards [data-tutor]")
    expect(cards).to_have_count(4)
    expect(cards.nth(0)).to_contain_text("Why is the sky blue?")
    expect(cards.nth(1).locator(".sn-wrong")).to_have_text("Wrong")
    expect(cards.nth(2).locator(".sn-wrong")).to_have_text("wrong")
    expect(page.locator("body")).not_to_contain_text("Rayleigh")
    picture(page, "cards")
    expect(page.locator("[data-tutor]")).to_have_count(8)  # in dsh's fold, in place of its own view
    page.locator(".sn-header").click()
    sections = page.locator(".sn-panel details:not(.callout) > summary")
    expect(sections).to_have_text(["What is a heap"])  # and no quiz
    picture(page, "cards-and-panel")


def test_the_settings_section_and_its_forms(idle, start_dsh, page):
    idle.spawn()
    visit(page, start_dsh())
    section, patch = open_settings(page), idle.home / ".dsh/cordis.patch.yml"
    before = patch.read_bytes()

    def fill(fields):
        for label, text in fields.items():
            section.get_by_label(re.compile(f"^{label}")).fill(text)

    expect(section).to_contain_text("Daemon: running")
    click(section, "Add")
    fill({"Name": "Bad Name", "Description": "For proofs.", "Instructions": "State the claim."})
    click(section, "Save")
    expect(section.get_by_role("alert")).to_contain_text("cannot be a skill's name")
    fill({"Name": "proofs"})
    click(section, "Save")
    expect(section.locator(".sn-items")).to_contain_text("For proofs.")
    assert (idle.home / ".dsh/skills/proofs/SKILL.md").exists()
    picture(page, "skills")

    click(section, "MCP servers", "tab")
    click(section, "Add")
    words = "\n".join([*PROGRAM[1:], "mcp"])
    fill({"Name": "mine", "Command": PROGRAM[0], "Arguments": words, "Variables": "KEY=s3cret"})
    click(section, "Save")
    click(section, "Edit")
    expect(section.get_by_label("Variables")).to_have_value("KEY=[REDACTED]")
    fill({"Variables": "KEY=[REDACTED]\nMODE=a"})
    picture(page, "server-form")
    click(section, "Save")
    click(section, "Check that they start")
    mine = section.get_by_role("listitem").filter(has_text=re.compile("^mine"))
    expect(mine).to_contain_text("Tools: 17")
    assert ("s3cret" in patch.read_text(), "MODE" in patch.read_text()) == (True, True)
    assert "s3cret" not in page.content()
    picture(page, "servers")
    page.on("dialog", lambda question: question.accept())
    click(mine, "Remove")
    expect(mine).to_have_count(0)
    assert patch.read_bytes() == before


def test_it_speaks_dshs_language(idle, start_dsh, page):
    page.add_init_script("Object.defineProperty(navigator, 'languages', { get: () => ['zh-CN'] })")
    idle.spawn()
    dsh = start_dsh()
    dsh.ask(dsh.create(), "你好？")
    visit(page, dsh, "继续")
    open_conversation(page)
    page.locator(".sn-header").click()
    expect(page.locator(".sn-panel")).to_contain_text("记录本对话")
    picture(page, "panel-zh")


def test_dsh_sees_what_was_added_and_reconnects_and_has_the_commands(idle, start_dsh, monkeypatch):
    (project := idle.home / "project").mkdir()
    monkeypatch.chdir(project)
    names, starts = add_a_skill_to_each_root("dsh"), idle.home / "starts"
    counted = ["sh", "-c", f'echo >> {starts}; exec "$@"', "sh", *PROGRAM, "mcp", "--tools=manage"]
    assert cli("servers", "add", "mine", "--host", "dsh", "--", *counted).returncode == 0
    dsh = start_dsh()
    dsh.ask(session := dsh.create(), "Hello?")
    offered = json.dumps([seen.body for seen in idle.model.everything])
    assert [name for name in [*names, "mcp__mine__skill_list"] if name not in offered] == []

    started = starts.read_text()
    assert cli("servers", "reload", "mine", "--host", "dsh").returncode == 0
    until(lambda: starts.read_text() != started)
    assert names[0] in dsh.command(session, "/skills")["text"]
    assert (
        dsh.command(session, "/mcp add web --url 'http://127.0.0.1:1/?key=s3cret'")["kind"]
        == "success"
    )
    assert "key=[REDACTED]" in dsh.command(session, "/mcp")["text"]
    assert "--yes" in dsh.command(session, "/mcp remove web")["text"]
    dsh.note(session, "status")  # which has dsh write its log
    assert "s3cret" not in str(list(leading_records(dsh.log(session), limit=1 << 30)))


def test_another_plugins_command_keeps_its_name(idle, start_dsh):
    (plugin := idle.home / "other.mjs").write_text(
        "export const inject = ['commands']\n"
        "export const apply = (ctx) => void ctx.commands.register({ name: 'mcp', description: 'x',"
        " handler: () => ({ kind: 'success', text: 'theirs' }) })"
    )
    with (idle.home / ".dsh/cordis.patch.yml").open("a") as patch:
        patch.write(f"- insert: [{{id: other, name: {plugin}}}]\n")
    dsh = start_dsh()
    session = dsh.create()
    assert "study-note-quiz" in dsh.command(session, "/skills")["text"]
    assert dsh.command(session, "/mcp")["text"] == "theirs"


def test_dsh_finds_a_skill_in_a_root_from_its_settings(idle, start_dsh):
    config = {"customSkillDirs": [f"{idle.home}/custom"]}
    with (idle.home / ".dsh/cordis.patch.yml").open("a") as patch:
        patch.write(
            f"- {json.dumps({'id': 'skill-filesystem', 'disabled': False, 'config': config})}\n"
        )
    names, dsh = add_a_skill_to_each_root("dsh"), start_dsh()
    dsh.ask(dsh.create(), "Hello?")
    offered = json.dumps([seen.body for seen in idle.model.everything])
    assert (len(list(idle.home.glob("custom/*"))), [n for n in names if n not in offered]) == (
        1,
        [],
    )


def test_a_rule_covers_a_new_conversation_and_the_panel_says_so(idle, start_dsh, page):
    idle.spawn()
    assert cli("always", "on", "--yes").returncode == 0
    dsh = start_dsh()
    dsh.ask(dsh.create(), "What is a heap?")
    until(lambda: idle.notes)
    visit(page, dsh)
    open_conversation(page)
    page.locator(".sn-header").click()
    expect(page.locator(".sn-panel")).to_contain_text("By your rule for")
