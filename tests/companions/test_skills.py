"""`skills`: found in each agent's real roots, and written there and nowhere else."""

import json

import pytest

from kit.notes import lesson, write_note
from kit.systems import link, only_windows
from kit.tools import using
from kit.world import cli, files_under

HOMES = {"claude-code": ".claude", "codex": ".codex", "dsh": ".dsh"}
THEIRS = "---\n# mine\nname: old\ndescription: >\n  Two\n  lines\nmodel: x\n---\nBody\n".replace(
    "\n", "\r\n"
)


def skills(host, verb, *words, **options):
    done = cli("skills", verb, "--host", host, "--json", *words, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def skill_in(folder, text=THEIRS):
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(text.encode())
    return folder / "SKILL.md"


@pytest.mark.parametrize("host", HOMES)
def test_add_show_edit_and_remove(home, host):
    tricky = 'Use when: "quoted" # not a comment\n---\nname: other 闭包'
    path = skills(host, "add", "my-skill", "--description", tricky, "--file", "-", input="Do.")[
        "path"
    ]
    assert path == str(home / HOMES[host] / "skills/my-skill/SKILL.md")
    (listed,) = skills(host, "list")
    assert (listed["name"], listed["host"]) == ("my-skill", host)
    assert listed["description"] == " ".join(tricky.split())
    skills(host, "edit", "my-skill", "--body", "Do more.")
    assert skills(host, "show", "my-skill")["body"] == "Do more."
    (script := (home / path).with_name("script.py")).write_text("mine")
    script.chmod(0o555)  # as Git leaves some files, and Windows then refuses to delete them
    assert cli("skills", "remove", "my-skill", "--host", host, input="n\n").returncode == 1
    before = files_under((home / path).parent)
    copy = skills(host, "remove", "my-skill", "--yes")["copy"]
    assert (skills(host, "list"), files_under(home / copy)) == ([], before)
    assert not list((home / path).parents[1].iterdir())


def test_an_edit_keeps_the_rest_of_the_file(home):
    path = skill_in(home / ".codex/skills/old", "\ufeff" + THEIRS)
    skills("codex", "edit", "old", "--description", "One")
    expected = THEIRS.replace(">\r\n  Two\r\n  lines", '"One"')
    assert path.read_bytes().decode() == "\ufeff" + expected


def test_dshs_roots_come_from_its_settings(home):
    (home / ".dsh").mkdir()
    config = {"includeDefaultRoots": False, "customSkillDirs": [str(home / "mine")]}
    row = {"id": "skill-filesystem", "config": config | {"bundledSkillDir": f"{home}/bundled"}}
    (home / ".dsh/cordis.patch.yml").write_text(json.dumps([row]))
    skill_in(home / "bundled/old")
    roots = [(root["path"], root["writable"]) for root in skills("dsh", "roots")]
    assert roots == [(str(home / "mine"), True), (str(home / "bundled"), False)]
    added = skills("dsh", "add", "new", "--description", "D", "--body", "B")
    assert added["path"] == str(home / "mine/new/SKILL.md")
    assert "read-only" in cli("skills", "remove", "old", "--yes").stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["add", "../up", "--description", "D", "--body", "B"], "cannot be a skill's name"),
        (["add", "Not_Kebab", "--description", "D", "--body", "B"], "cannot be a skill's name"),
        (["add", "old", "--description", "D", "--body", "B"], "already"),
        (["add", "x", "--description", "D", "--body", "B", "--root", "elsewhere"], "--root"),
        (["add", "x", "--description", "D", "--body", "B", "--root", ".codex/skills/.."], "--root"),
        (["add", "x", "--body", "B"], "description"),
        (["add", "x", "--description", "D"], "instructions"),
        (["add", "--from-notes", "nothing"], "nothing"),
        (["show", "../../secret"], "Nothing is called"),
        pytest.param(
            ["add", "con", "--description", "D", "--body", "B"], "device", marks=only_windows
        ),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(home, run, capsys, words, said):
    root = skill_in(home / ".codex/skills/old").parent.parent
    before = files_under(root)
    assert run("skills", *words) > 0
    assert (said in capsys.readouterr().err, files_under(root)) == (True, before)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["edit", "linked", "--body", "B"], "outside its root"),
        (["show", "key"], "Nothing is called"),
    ],
)
def test_a_link_out_of_a_root_is_not_followed(home, run, capsys, words, said):
    root = skill_in(home / ".codex/skills/old").parent.parent
    link(root / "linked", skill_in(home / "repo", THEIRS.replace("old", "linked")).parent)
    (home / "id_rsa").write_text("KEY")
    (root / "key").mkdir()
    link(root / "key/SKILL.md", home / "id_rsa")
    before = files_under(root) | files_under(home / "repo")
    assert run("skills", *words) > 0
    assert said in capsys.readouterr().err
    assert files_under(root) | files_under(home / "repo") == before


def test_removing_a_linked_skill_takes_only_the_link(home):
    real = skill_in(home / "repo")
    (home / ".codex/skills").mkdir(parents=True)
    link(home / ".codex/skills/old", real.parent)
    skills("codex", "remove", "old", "--yes")
    assert (real.exists(), skills("codex", "list")) == (True, [])


def test_with_several_agents_a_change_must_name_one(home):
    for folder in HOMES.values():
        skill_in(home / folder / "skills/old")
    assert len(json.loads(cli("skills", "list", "--json").stdout)) == 3
    assert "--host: dsh, claude-code, codex" in cli("skills", "remove", "old", "--yes").stderr


def test_a_skill_from_notes_is_read_before_it_is_installed(idle, home):
    key = "sk-test-0123456789ABCDEFGHIJKLMN"
    heap = lesson("Heaps", "Long explanation.", conclusion=f"The root is smallest. {key}")
    write_note(idle.vault, "Data-Structures/a.md", heap)
    write_note(idle.vault, "diary/b.md", lesson("Private"))
    words = ["skills", "add", "--from-notes", "data-structures", "--host", "codex"]
    refused = cli(*words, input="n\n")
    assert ("The root is smallest" in refused.stdout, (home / ".codex").exists()) == (True, False)
    assert cli(*words, input="y\n").returncode == 0
    text = skills("codex", "show", "data-structures-notes")["text"]
    assert text.strip() == refused.stdout.strip()
    assert ("## Heaps" in text, "Private" in text, key in text) == (True, False, False)


def test_the_same_as_tools(home):
    async def script(call, _):
        added = await call("skill_add", host="dsh", name="a", description="D", body="B")
        await call("skill_edit", host="dsh", name="a", description="E")
        assert (await call("skill_show", host="dsh", name="a"))["description"] == "E"
        roots = (await call("skill_roots", host="dsh"))["roots"]
        assert any(added["path"].startswith(root["path"]) for root in roots)
        assert "Ask the user" in (await call("skill_remove", host="dsh", name="a"))["error"]
        await call("skill_remove", host="dsh", name="a", confirm=True)
        assert (await call("skill_list", host="dsh"))["skills"] == []

    using("manage", script)


def test_front_matter_that_only_the_host_puts_up_with(home):
    text = "---\ndescription: Use when: stuck\nargument-hint: [issue] [priority]\n---\nBody"
    path = skill_in(home / ".claude/skills/fix", text)
    assert skills("claude-code", "show", "fix")["description"] == "Use when: stuck"
    skills("claude-code", "edit", "fix", "--body", "New")
    assert path.read_text() == text.replace("---\nBody", "name: fix\n---\nNew")
