"""Every kind of content, in a real browser."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from conftest import HOSTS_ARE_REQUIRED
from kit.gallery import write_gallery
from kit.model import create, update
from kit.notes import edit, lesson, write_note
from kit.web import Web
from kit.world import cli

PHONE = {"width": 390, "height": 800}


@pytest.fixture
def gallery(idle):
    write_gallery(idle)


def height(locator):
    return locator.first.bounding_box()["height"]


@pytest.mark.parametrize("is_exported", [False, True])
def test_formulas_tables_and_diagrams_fit_a_phone(idle, gallery, page, web, is_exported):
    page.set_viewport_size(PHONE)
    if is_exported:
        cli("export", "html", "one.html", "--note", "maths/formulas.md")
    page.goto(
        (idle.home / "one.html").as_uri()
        if is_exported
        else f"{web.url}/note?path=maths/formulas.md"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert height(page.locator("th")) < 45  # no word is chopped
    assert page.locator("td").count() == 4
    assert page.eval_on_selector(".diagram img", "img => img.naturalWidth") > 0
    assert "gradient" in page.eval_on_selector(
        "menclose", "e => getComputedStyle(e).backgroundImage"
    )
    assert not [error for error in page.errors if "Content Security Policy" in error]


def test_a_bracket_stretches(gallery, page, web):
    if not any(Path("/usr/share/fonts").rglob("*[Mm]ath*")) and not HOSTS_ARE_REQUIRED:
        pytest.skip("needs a font for formulas")
    page.goto(f"{web.url}/note?path=maths/formulas.md")
    assert height(page.locator("mo", has_text="{")) > 0.8 * height(page.locator("mo + mtable"))


def test_obsidians_syntax(gallery, page, web):
    page.goto(f"{web.url}/note?path=own/2026-01-05.md")
    text = page.inner_text("article")
    assert page.locator("mark").all_inner_texts() == ["marked well"]
    assert "A private thought" not in page.content() and "^first" not in text
    assert 'df[["a"]]' in text and "\nA second line" in text
    assert page.eval_on_selector_all("[type=checkbox]", "all => all.map(e => e.checked)") == [
        True,
        False,
    ]
    assert ("Hidden until" in text, "Shown at once" in text) == (False, True)
    assert ("Embedded, by" in text, "No." in text) == (True, False)
    page.click("text=Folded")
    expect(page.get_by_text("Hidden until")).to_be_visible()
    page.click(".footnote-ref a")
    expect(page.locator(":target")).to_contain_text("The footnote.")


@pytest.mark.parametrize(
    ("link", "leads_to"),
    [("formulas › Formulas", "Let"), ("2026-01-05 › Later", "Later"), ("the start", "second line")],
)
def test_a_wikilink_leads_to_its_place(gallery, page, web, link, leads_to):
    page.goto(f"{web.url}/note?path=own/2026-01-05.md")
    page.get_by_role("link", name=link).click()
    expect(page.locator(":target")).to_contain_text(leads_to)


def test_a_wikilink_opens_a_pdf_and_gives_a_backlink(gallery):
    with Web("--no-open") as web, web.client() as client:
        pdf = client.get("/follow", params={"origin": "own/x.md", "wikilink": "paper.pdf#page=2"})
        assert (pdf.headers["content-type"], pdf.url.fragment) == ("application/pdf", "page=2")
        assert "own%2F2026-01-05.md" in client.get("/note?path=maths/formulas.md").text
        by_alias = client.get("/note?path=own/2026-01-05.md").text.partition("Linked from")[2]
        assert "own%2Fother.md" in by_alias


def test_the_site_follows_wikilinks_and_holds_no_comment(idle, page):
    note = write_note(idle.vault, "a/a.md", lesson("First", "See [[b#Second]] and [[gone]]."))
    edit(note, "[[gone]].", "[[gone]]. %%Private%%")
    write_note(idle.vault, "a/b.md", lesson("Second", "There."))
    cli("export", "html", "site")
    assert not [p for p in (idle.home / "site").rglob("*.html") if "Private" in p.read_text()]
    page.goto((idle.home / "site/index.html").as_uri())
    page.locator(".tile").first.click()
    assert page.locator(".lesson a[href]").count() == 1
    page.click(".lesson a[href]")
    expect(page.locator(":target")).to_have_text("Second")


def test_a_tags_page_goes_on_and_notes_come_newest_first(idle, page, web):
    idle.configure(include=["own/**"])
    (idle.vault / "own").mkdir(parents=True)
    for number in range(35):
        text = f"---\ndate: {1990 + number}-01-01\n---\n# Year {1990 + number}\n\nA #topic."
        (idle.vault / f"own/{99 - number}.md").write_text(text)
    page.goto(f"{web.url}/notes")
    assert page.locator(".tile b").first.inner_text() == "65"  # the latest date, and the first name
    page.goto(f"{web.url}/notes?tag=topic")
    seen = page.locator(".tile b").all_inner_texts()
    page.click("text=Older")
    expect(page.locator(".tile")).to_have_count(5)
    assert len({*seen, *page.locator(".tile b").all_inner_texts()}) == 35


def test_the_comparison_keeps_code_and_has_none_of_the_persons_words(world, page, web):
    code = "```python\n# squares\nx = y**2\n```"
    chat = world.recording()
    chat.learn("How do I square?")
    world.model.will(lambda message: update(message, example=code))
    chat.learn("Show me?", code)
    edit(chat.path, "```python", "My own remark.\n\n```python")
    page.goto(f"{web.url}/note?path={chat.path.relative_to(world.vault)}")
    changes = page.text_content(".changes")
    assert "# squares" in changes and "y**2" in changes and "My own" not in changes


def test_opening_the_fold_tints_what_the_note_model_added(world, page, web):
    explanation = "Said. <added>Ours, with $x^2$ and **`f()`.**</added> Said too."
    world.model.will(lambda message: create(message, explanation=explanation))
    chat = world.recording()
    chat.learn("Why is that?")
    page.goto(f"{web.url}/note?path={chat.path.relative_to(world.vault)}")
    added = page.locator(".added")
    assert "".join(added.all_text_contents()) == "Ours, with x2 and f()."
    expect(added.first).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    page.click("text=Where this came from")
    expect(added.first).not_to_have_css("background-color", "rgba(0, 0, 0, 0)")
