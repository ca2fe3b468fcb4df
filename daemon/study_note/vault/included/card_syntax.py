"""How cards are written in this vault: the settings of Obsidian's Spaced Repetition plugin."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from study_note.system.files import read_text
from study_note.vault.disk.folder import Vault
from study_note.vault.errors import VaultError
from study_note.vault.format import tags

SETTINGS_FILE = ".obsidian/plugins/obsidian-spaced-repetition/data.json"
_DECK_TAG = "flashcards"
_OPTIONAL_PART = re.compile(r"(?<!\\)\[((?:\\+.|[^\\\[\]])*)\]")


class CardSyntax(BaseModel):
    """The plugin's settings under our names. What the file lacks has the plugin's default."""

    model_config = ConfigDict(frozen=True)

    deck_tags: tuple[str, ...] = Field((), alias="flashcardTags")
    ignored_tags: tuple[str, ...] = Field((), alias="flashcardTagsToIgnore")
    ignored_paths: tuple[str, ...] = Field((), alias="noteFoldersToIgnore")
    folders_are_decks: bool = Field(False, alias="convertFoldersToDecks")
    inline: str = Field("::", alias="singleLineCardSeparator")
    inline_both_ways: str = Field(":::", alias="singleLineReversedCardSeparator")
    multiline: str = Field("?", alias="multilineCardSeparator")
    multiline_both_ways: str = Field("??", alias="multilineReversedCardSeparator")
    end_marker: str = Field("", alias="multilineCardEndMarker")
    cloze_patterns: tuple[str, ...] | None = Field(None, alias="clozePatterns")
    # Older versions have these three in place of patterns.
    highlights: bool = Field(True, alias="convertHighlightsToClozes")
    bold: bool = Field(False, alias="convertBoldTextToClozes")
    braces: bool = Field(False, alias="convertCurlyBracketsToClozes")

    def is_a_deck(self, path: str, file_tags: tuple[str, ...]) -> bool:
        """Whether the plugin's kinds of card are read in a file. `#flashcards` always says so."""
        if _has_any(file_tags, self.ignored_tags) or self._ignores(path):
            return False
        is_in_a_deck = self.folders_are_decks and "/" in path
        return is_in_a_deck or _has_any(file_tags, (_DECK_TAG, *self.deck_tags))

    @property
    def clozes(self) -> list[re.Pattern[str]]:
        """The patterns of a cloze. Each has the group `answer`, and may have `hint`."""
        chosen = (("==", "==", self.highlights), ("**", "**", self.bold), ("{{", "}}", self.braces))
        older = (f"{start}[123;;]answer[;;hint]{end}" for start, end, is_on in chosen if is_on)
        patterns = older if self.cloze_patterns is None else self.cloze_patterns
        return list(filter(None, map(_cloze_pattern, patterns)))

    def _ignores(self, path: str) -> bool:
        return any(
            path.startswith(ignored)
            or fnmatchcase(f"/{path}", ignored)
            or fnmatchcase(path, ignored)
            for ignored in filter(None, self.ignored_paths)
        )


class _PluginData(BaseModel):
    settings: CardSyntax = CardSyntax.model_validate({})


def of(vault: Vault) -> tuple[CardSyntax, VaultError | None]:
    """Return the vault's syntax. If its settings cannot be read, return the defaults and why."""
    file = vault.root / SETTINGS_FILE
    try:
        stat = file.stat()
        return _read(vault.path(SETTINGS_FILE), stat.st_mtime_ns, stat.st_size), None
    except (FileNotFoundError, NotADirectoryError):
        return _PluginData().settings, None
    except (OSError, VaultError) as error:
        cause = str(error)
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"]])
    return _PluginData().settings, VaultError("cards.bad_settings", path=file, cause=cause)


@lru_cache(maxsize=1)
def _read(file: Path, *_version: int) -> CardSyntax:
    text = read_text(file, errors="replace")
    return _PluginData.model_validate_json(text).settings


def _has_any(file_tags: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
    """Whether a file has one of the wanted tags, or a tag nested under one."""
    parents = tuple(f"{name}/" for name in map(tags.as_typed, wanted) if name)
    return any(f"{tag}/".startswith(parents) for tag in file_tags)


@lru_cache(maxsize=32)
def _cloze_pattern(written: str) -> re.Pattern[str] | None:
    """Translate a pattern such as `==[123;;]answer[;;hint]==`, whose brackets are optional."""
    pieces = [
        re.sub(r"\\+(?=[\[\]])", "", piece) for piece in _OPTIONAL_PART.split(written.strip())
    ]
    start, _, end = "".join(pieces[::2]).partition("answer")
    if not (start and end) or "answer" in end:
        return None
    # No delimiter may stand inside, which also keeps a search linear.
    inside = f"(?:(?!{re.escape(start)}|{re.escape(end)}).)"
    answer = rf"(?![\s{re.escape(start[-1])}])(?P<answer>{inside}+?)(?<=\S)"
    parts = []
    for number, piece in enumerate(map(re.escape, pieces)):
        if number % 2 == 0:
            parts.append(piece.replace("answer", answer))
        elif "hint" in piece and not any("(?P<hint>" in part for part in parts):
            parts.append(f"(?:{piece.replace('hint', f'(?P<hint>{inside}*?)', 1)})?")
        else:  # a cloze's number, or its letters for ask, show and hide
            parts.append(f"(?:{re.sub('[0-9]+', '(?:[0-9]+|[ash]+)', piece)})?")
    return re.compile("".join(parts))
