"""One host's skills: finding them in its roots, and writing them there and nowhere else."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import yaml

from study_note.companions.copies import keep_copy
from study_note.hosts.contracts.extensions import Extensions, SkillRoot
from study_note.hosts.contracts.installer import OWN_NAME
from study_note.system import files, native
from study_note.system.edits import Edit, read
from study_note.text.errors import FORESEEN, StudyNoteError, UsageError

MAX_BYTES = 1 << 20
_FILE = "SKILL.md"
_NAME = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(?:-[a-z0-9]+)*")
_MAX_DESCRIPTION_CHARS = 1024
_FRONT_MATTER = re.compile(r"\A\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)


class Skill(NamedTuple):
    name: str
    description: str | None  # None: it has none, and a host may ignore it
    path: Path
    root: SkillRoot


def roots_of(extensions: Extensions) -> list[SkillRoot]:
    """List a host's skill roots, without a project root that is also a user root."""
    roots = extensions.skill_roots()
    lasting = {root.path for root in roots if root.kind != "project"}
    return [root for root in roots if root.kind != "project" or root.path not in lasting]


def is_writable(root: SkillRoot) -> bool:
    # On a drive that is missing, not even the topmost folder exists.
    nearest = next(filter(os.path.lexists, (root.path, *root.path.parents)), root.path)
    return root.kind != "bundled" and nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


def skills_of(extensions: Extensions) -> list[Skill]:
    patterns = [f"*/{_FILE}", *["*.md"] * extensions.has_loose_skills]
    return [
        _skill_at(path, root)
        for root in roots_of(extensions)
        for path in sorted(path for pattern in patterns for path in root.path.glob(pattern))
        if path.is_file() and path.resolve().suffix == ".md"  # a link could lead to any file
    ]


def text_of(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise StudyNoteError("skills.too_long", mib=MAX_BYTES >> 20)
    return read(path) or ""


def body_of(text: str) -> str:
    return _FRONT_MATTER.sub("", text, 1)


def plan_adding(extensions: Extensions, name: str, description: str, body: str, root: str) -> Edit:
    """Plan a new skill. `body` may be a whole skill file, whose other settings are kept."""
    if not _NAME.fullmatch(name):
        raise UsageError("skills.bad_name", name=name[:70])
    if not native.is_plain_name(name):
        raise UsageError("skills.name_of_a_device", name=name)
    _refuse_our_own(name)
    chosen = _root_named(extensions, root)
    is_taken = any(skill.name == name for skill in skills_of(extensions))
    if is_taken or os.path.lexists(chosen.path / name):
        raise UsageError("skills.exists", name=name)
    text = body if _FRONT_MATTER.match(body) else f"---\n---\n\n{body}"
    text = _with_field(text, "name", name)
    text = _with_field(text, "description", description) if description else text
    return Edit(chosen.path / name / _FILE, None, _checked(text))


def plan_changing(skill: Skill, description: str | None, body: str | None) -> Edit:
    _require_changeable(skill)
    if not skill.path.resolve().is_relative_to(skill.root.path.resolve()):
        raise UsageError("skills.is_a_link", name=skill.name, target=skill.path.resolve())
    if description is None and body is None:
        raise UsageError("manage.no_change")
    text = before = text_of(skill.path)
    if body is not None:
        head = text.removesuffix(body_of(text)) or "---\n---\n"
        text = _with_field(body if _FRONT_MATTER.match(body) else head + body, "name", skill.name)
    if description is not None:
        text = _with_field(text, "description", description)
    return Edit(skill.path, before, _checked(text))


def remove(skill: Skill, copies: Path) -> Path:
    """Remove a skill, and return the path of its backup. A link's target is left alone."""
    _require_changeable(skill)
    whole = skill.path if skill.path.parent == skill.root.path else skill.path.parent
    copy = keep_copy(whole, copies, follow_link=False)
    if whole.is_dir() and not native.is_link(whole):
        native.remove_folder(whole)
    else:
        files.remove(whole)
    return copy


def _skill_at(path: Path, root: SkillRoot) -> Skill:
    try:
        fields = _fields(text_of(path))
    except FORESEEN:
        fields = {}
    usual_name = path.stem if path.parent == root.path else path.parent.name
    return Skill(fields.get("name") or usual_name, fields.get("description"), path, root)


def _fields(text: str) -> dict[str, str]:
    """Read the name and description, each alone: hosts accept front matter that is invalid YAML."""
    front, fields = _FRONT_MATTER.match(text), {}
    for key in ("name", "description"):
        if entry := front and _entry(key, front[1]):
            try:
                value = yaml.load(entry[0], yaml.BaseLoader)[key]
            except (yaml.YAMLError, TypeError, KeyError):
                value = None
            fields[key] = (value if isinstance(value, str) else entry[0][len(key) + 1 :]).strip()
    return fields


def _entry(key: str, front_matter: str) -> re.Match[str] | None:
    return re.search(rf"^{key}:.*\n(?:(?:[ \t]*\r?\n)*[ \t]+\S.*\n)*", front_matter, re.M)


def _with_field(text: str, key: str, value: str) -> str:
    """Set one line of the front matter, and keep the others as they are."""
    front, value = _FRONT_MATTER.match(text), " ".join(value.split())
    if not front:
        raise UsageError("skills.bad_front_matter")
    if _fields(text).get(key) == value:
        return text
    is_plain = _NAME.fullmatch(value) and value[0].isalpha() and yaml.safe_load(value) == value
    line = f"{key}: {value if is_plain else json.dumps(value, ensure_ascii=False)}"
    line += "\r\n" if "\r\n" in front[0] else "\n"
    old = _entry(key, front[1])
    start, end = (front.start(1) + at for at in (old.span() if old else [len(front[1])] * 2))
    return text[:start] + line + text[end:]


def _checked(text: str) -> str:
    if not 0 < len(_fields(text).get("description", "")) <= _MAX_DESCRIPTION_CHARS:
        raise UsageError("skills.bad_description", most=_MAX_DESCRIPTION_CHARS)
    if not body_of(text).strip():
        raise UsageError("skills.no_body")
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise StudyNoteError("skills.too_long", mib=MAX_BYTES >> 20)
    return text


def _root_named(extensions: Extensions, typed: str) -> SkillRoot:
    writable = [root for root in roots_of(extensions) if is_writable(root)]
    if typed:
        wanted = Path(os.path.expanduser(typed)).resolve()
        fitting = [root for root in writable if root.path.resolve() == wanted]
    else:
        fitting = sorted(
            (r for r in writable if r.kind != "project"), key=lambda r: r.kind != "user"
        )
    if not fitting:
        raise UsageError("skills.not_a_root", roots=", ".join(str(r.path) for r in writable) or "-")
    return fitting[0]


def _require_changeable(skill: Skill) -> None:
    _refuse_our_own(skill.name)
    if not is_writable(skill.root):
        raise UsageError("skills.read_only", name=skill.name, root=skill.root.path)


def _refuse_our_own(name: str) -> None:
    if name == OWN_NAME or name.startswith(f"{OWN_NAME}-"):
        raise UsageError("manage.our_own", name=name)
