"""Who gets into the web app, and what a request can and cannot do."""

import json
import os
import re
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from kit.notes import edit, lesson, write_note
from kit.systems import IS_WINDOWS, IS_WINE, only_posix
from kit.web import Web
from kit.world import cli, files_under, until

CARDS = [("What does TCP guarantee?", "Order"), ("Which port has DNS?", "53")]


@pytest.fixture
def note(idle):
    return write_note(idle.vault, "net/a.md", lesson("TCP", "Secretly here.", *CARDS))


@pytest.fixture
def web(note):
    with Web("--no-open") as web:
        yield web


@pytest.fixture
def client(web):
    with web.client() as client:
        yield client


def fields(response):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text))


def ratings():
    cli("export", "json", "all.json")
    with open("all.json") as file:
        return [review["rating"] for review in json.load(file)["reviews"]]


def test_the_link_admits_one_browser_once(web):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=\S{40,}", web.link)
    for address in (web.origin, f"{web.url}/app.css", f"{web.url}/?token=é", f"{web.url}/?token="):
        assert httpx2.get(address).status_code == 403
    with web.client() as client:
        assert client.get("/").status_code == 200
    refused = httpx2.get(web.link)
    assert (refused.status_code, "set-cookie" in refused.headers) == (403, False)
    assert "study-note web" in refused.text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_site_or_host_gets_nothing_even_with_the_cookie(client, headers):
    form = fields(client.get("/review")) | {"action": "3"}
    assert client.get("/note?path=net/a.md", headers=headers).status_code == 403
    assert client.post("/review", data=form, headers=headers).status_code == 403
    assert ratings() == []


def test_a_post_needs_an_origin_and_a_get_changes_nothing(idle, client):
    form = fields(client.get("/review")) | {"action": "drop"}
    before = files_under(idle.vault)
    client.get("/review", params=form)
    assert client.get("/undo").status_code == client.get("/resume").status_code == 405
    del client.headers["Origin"]
    assert client.post("/review", data=form).status_code == 403
    assert files_under(idle.vault) == before
    assert (
        "default-src 'none'; script-src 'self'"
        in client.get("/").headers["content-security-policy"]
    )


def test_only_notes_and_images_of_the_vault_are_served(idle, note, client):
    for name in ("diary.md", "net/seen.png", ".obsidian/hidden.png", "../outside.png", "../out.md"):
        (idle.vault / name).parent.mkdir(exist_ok=True)
        (idle.vault / name).write_text(note.read_text() if "out" in name else "Secretly")
    if not IS_WINE:
        (idle.vault / "link.png").symlink_to(idle.home / "outside.png")
    assert client.get("/attachment?name=seen.png").text == "Secretly"
    names = ["diary.md", "../out.md", str(idle.home / "out.md"), "net/../../out.md", "a\0.png"]
    names += ["../outside.png", str(idle.home / "outside.png"), "link.png", ".obsidian/hidden.png"]
    names += ["..\\outside.png", "net\\..\\..\\outside.png", "net\\..\\.obsidian\\hidden.png"]
    names += [
        "net/.. /.. /outside.png",
        f"{idle.home.drive}outside.png",
        "diary.md:a.png",
        "CON.png",
    ]
    names += [
        "diary.md::$DATA",
        f"\\\\?\\{idle.home}\\outside.png",
        "..\\out.md",
    ]
    if IS_WINDOWS:
        import win32api

        short = os.path.basename(win32api.GetShortPathName(str(idle.vault / ".obsidian")))
        names.append(f"{short}/hidden.png")
    for name in names:
        for path in ("/note", "/attachment", "/edit", "/follow"):
            response = client.get(path, params=dict.fromkeys(("path", "name", "link"), name))
            assert (response.status_code in (400, 404), "Secretly" in response.text) == (
                True,
                False,
            )
    assert client.get("/attachment?origin=../x.md&name=outside.png").status_code == 404


def test_a_double_click_or_a_second_tab_counts_once(client):
    first_tab, second_tab = (fields(client.get("/review")) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: client.post("/review", data=first_tab | {"action": "1"}), range(4)))
    assert "Which port" in client.post("/review", data=second_tab | {"action": "4"}).text
    assert ratings() == [1]


def test_a_rating_survives_a_killed_server(web, client):
    client.post("/review", data=fields(client.get("/review")) | {"action": "4"})
    web.process.kill()
    assert ratings() == [4]


def test_a_save_never_overwrites_a_change_made_meanwhile(note, client):
    address = re.search(r'href="(edit[^"]*section=\w+)"', client.get("/note?path=net/a.md").text)[1]
    form = fields(client.get(address.replace("&amp;", "&")))
    edit(note, "Secretly here.", "Changed in Obsidian.")
    before = note.read_bytes()
    refused = client.post("/edit", data=form | {"text": "My careful words"})
    assert (refused.status_code, note.read_bytes()) == (409, before)
    assert "My careful words" in refused.text and "Changed in Obsidian." in refused.text
    damaging = fields(refused) | {"text": "<<<<<<< HEAD"}
    assert "would damage" in client.post("/edit", data=damaging).text
    edit(note, "\n# TCP", "\n# TCP\n\nElsewhere in the note.")
    edit(note, "\n", "\r\n")
    client.post("/edit", data=fields(refused) | {"text": "## TCP\r\n\r\nMy careful words"})
    assert b"Elsewhere" in note.read_bytes()
    assert b"-->\r\n\r\n## TCP\r\n\r\nMy careful words\r\n\r\n<!--" in note.read_bytes()


def test_it_follows_the_settings_and_names_a_missing_vault(idle, client):
    assert "2 cards to review" in client.get("/").text
    assert "2 张卡片" in client.get("/", headers={"Accept-Language": "de, zh-CN;q=0.8"}).text
    idle.configure(language="zh", new_cards_per_day=1)
    assert "1 张卡片" in client.get("/", headers={"Accept-Language": "en"}).text
    idle.vault.rename(idle.home / "away")
    assert "study-notes" in client.get("/").text
    assert (client.get("/").status_code, idle.vault.exists()) == (400, False)
    (idle.home / "away").rename(idle.vault)
    assert client.get("/").status_code == 200


@only_posix
def test_it_opens_the_browser_and_names_a_port_that_is_taken(idle):
    (browser := idle.home / "browser").write_text(f'#!/bin/sh\necho "$1" > {idle.home}/opened\n')
    browser.chmod(0o755)
    with Web(BROWSER=str(browser)) as web:
        opened = idle.home / "opened"
        assert until(lambda: opened.exists() and opened.read_text()).strip() == web.link
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("web", "--port", taken.getsockname()[1]).stderr


def test_clients_that_reset_their_connections_leave_the_port_open(web, client):
    at_once = struct.pack("HH" if IS_WINDOWS else "ii", 1, 0)
    for _ in range(100):
        with socket.create_connection(("127.0.0.1", int(web.origin.rpartition(":")[2]))) as each:
            each.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
    assert httpx2.get(web.origin, timeout=60).status_code == 403


def test_a_file_from_before_1970_is_found_reviewed_and_shown(idle, note):
    (idle.vault / "history").mkdir()
    text = "---\ndate: 1949-10-01\ntags: [founding]\n---\n# Founding\n\n- Q: When?\n  - A: 1949\n"
    (idle.vault / "history/a.md").write_text(text)
    idle.configure(include=["history/**"])
    assert "Founding" in cli("search", "Founding", "--since", "1900-01-01").stdout
    assert cli("digest").returncode == 0
    with Web("--no-open") as web, web.client() as client:
        pages = ("/", "/notes", "/note?path=history/a.md", "/review", "/progress", "/concepts")
        assert [client.get(page).status_code for page in pages] == [200] * len(pages)
