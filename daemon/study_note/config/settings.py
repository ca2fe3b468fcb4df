"""`config.toml` and `STUDY_NOTE_<KEY>`, checked so that a mistake names its file, key and fix."""

from __future__ import annotations

import difflib
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_snake
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as SourceError

from study_note.text.errors import StudyNoteError

ENV_PREFIX = "STUDY_NOTE_"
HOST_NAMES = ("dsh", "claude-code", "codex", "deeptutor")
BUILT_IN_PROVIDERS: dict[str, dict[str, Any]] = {
    "anthropic": {
        "api": "anthropic",
        "base_url": "https://api.anthropic.com",
        "api_key_env": "ANTHROPIC_API_KEY",
    },
    "openai": {
        "api": "openai",
        "base_url": "https://api.openai.com/v1",
        "api_key_env": "OPENAI_API_KEY",
    },
    "deepseek": {
        "api": "openai",
        "base_url": "https://api.deepseek.com",
        "api_key_env": "DEEPSEEK_API_KEY",
    },
    # Ollama's default context is 4k tokens, and it cuts a longer prompt without a word.
    "ollama": {"api": "openai", "base_url": "http://127.0.0.1:11434/v1", "max_input_bytes": 12000},
}


class SettingsError(StudyNoteError):
    pass


def _absolute(path: Path) -> Path:
    path = Path(os.path.expanduser(path))
    if not path.is_absolute():
        raise ValueError("write an absolute path, or one that starts with ~/")
    return path


def _http_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a URL such as http://127.0.0.1:8080/v1")
    if parts.username or parts.query:
        raise ValueError("keep credentials out of the URL; use api_key_env or api_key_file")
    return url


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("write a whole number")
    return value


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ValueError("write the name of an environment variable, not the key itself")
    return name


def _secret_pattern(pattern: str) -> str:
    try:
        matches_nothing = re.compile(pattern).fullmatch("")
    except re.error as error:
        raise ValueError(f"write a valid regular expression ({error.msg})") from None
    if matches_nothing:
        raise ValueError("write a pattern that needs at least one character")
    return pattern


AbsolutePath = Annotated[Path, AfterValidator(_absolute)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Count = Annotated[int, Field(ge=0, le=2**31), BeforeValidator(_not_boolean)]
Size = Annotated[int, Field(gt=0, le=2**31), BeforeValidator(_not_boolean)]


class Profile(BaseModel):
    """An HTTP endpoint: one `[providers.NAME]` table."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    api: Literal["openai", "anthropic"] = Field(
        description="The wire protocol: `openai` or `anthropic`."
    )
    base_url: Annotated[str, AfterValidator(_http_url)] = Field(description="The endpoint.")
    api_key_env: Annotated[str, AfterValidator(_variable_name)] | None = Field(
        None, description="The environment variable that holds the key."
    )
    api_key_file: AbsolutePath | None = Field(
        None, description="A file that holds the key. With neither, no key is sent."
    )
    max_input_bytes: Size | None = Field(None, description="A limit for this endpoint alone.")

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if self.api_key_env and self.api_key_file:
            raise ValueError("set api_key_env or api_key_file, not both")
        return self


class Choice(BaseModel):
    """Who writes the notes."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    provider: Name | None = Field(
        None,
        description="`offline`, `host`, or a provider's name. Unset: the answer's own route.",
    )
    model: Name | None = Field(
        None, description="The model. Set both or neither; `offline` needs none."
    )

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if self.model and not self.provider:
            raise ValueError("model is set without provider; set both or neither")
        if self.provider and not self.model and self.provider != "offline":
            raise ValueError("provider is set without model; set both or neither")
        return self


class HostSettings(Choice):
    """One `[hosts.NAME]` table."""

    home: AbsolutePath | None = Field(
        None, description="The host's own folder, if its usual variable does not name it."
    )
    program: AbsolutePath | None = Field(
        None, description="The `claude` or `codex` program, if it is not on the daemon's PATH."
    )


class Settings(BaseSettings, Choice):
    model_config = SettingsConfigDict(env_prefix=ENV_PREFIX, extra="forbid", frozen=True)

    notes_dir: AbsolutePath = Field(Path("~/study-notes"), description="The vault.")
    debounce_ms: Count = Field(1500, description="Quiet time after a finished turn.")
    timeout_ms: Size = Field(60000, description="Deadline for one request and its audit file.")
    max_input_bytes: Size = Field(98304, description="The whole framed request, in UTF-8.")
    max_output_bytes: Size = Field(65536, description="All streamed content, reasoning included.")
    max_output_tokens: Size = Field(4000, description="The reply's token limit.")
    recent_sections: Count = Field(6, description="The most sections sent in full as context.")
    max_message_chars: Size = Field(
        12000, description="Per question, answer or section; a cut is marked."
    )
    daily_request_limit: Count = Field(
        300, description="Attempts per local day; further turns wait. 0 means no limit."
    )
    audit_retention_days: Count = Field(0, description="0 keeps audit files for good.")
    language: Literal["auto", "en", "zh"] = Field(
        "auto",
        description="For headings and replies: `en`, `zh`, or `auto` to follow the conversation.",
    )
    secret_patterns: tuple[Annotated[str, AfterValidator(_secret_pattern)], ...] = Field(
        (), description="Regular expressions for more secrets to mask."
    )
    new_cards_per_day: Count = Field(20, description="How many unseen cards a day's review takes.")
    notifications: bool = Field(
        True, description="One desktop notification when turns are stuck for ten minutes."
    )
    providers: dict[str, Profile] = Field(
        {}, description="Endpoints, by name.", validate_default=True
    )
    hosts: dict[str, HostSettings] = Field({}, description="Settings for one host.")

    @field_validator("providers", mode="before")
    @classmethod
    def _over_built_ins(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            return tables
        if reserved := tables.keys() & {"offline", "host"}:
            raise ValueError(f"the name {min(reserved)} is reserved; choose another")
        merged = BUILT_IN_PROVIDERS | tables
        for name, defaults in BUILT_IN_PROVIDERS.items():
            if isinstance(own := tables.get(name), dict):
                no_variable = {"api_key_env": None} if "api_key_file" in own else {}
                merged[name] = defaults | no_variable | own
        return merged

    @field_validator("hosts")
    @classmethod
    def _known_hosts(cls, tables: dict[str, HostSettings]) -> dict[str, HostSettings]:
        if unknown := tables.keys() - set(HOST_NAMES):
            raise ValueError(f"no host is called {min(unknown)}; {_hint(min(unknown), HOST_NAMES)}")
        return tables

    @model_validator(mode="after")
    def _no_misspelt_provider(self) -> Self:
        # Any other name may be one of dsh's own provider ids, which we cannot list.
        known = [*self.providers, "offline", "host"]
        if self.provider and self.provider not in known:
            for near in difflib.get_close_matches(self.provider.lower(), known, 1, 0.8):
                raise ValueError(
                    f"provider {self.provider} is unknown; did you mean {near}? "
                    "(If it is one of dsh's own, set it under [hosts.dsh].)"
                )
        return self

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @property
    def homes(self) -> dict[str, Path | None]:
        return {name: host.home for name, host in self.hosts.items()}

    def choice_for(self, host: str) -> Choice:
        own = self.hosts.get(host)
        return own if own and own.provider else self


def load(file: Path) -> Settings:
    """Read the settings; the file need not exist."""
    table = _read_table(file)
    try:
        return Settings(**table)
    except ValidationError as error:
        raise SettingsError("\n".join(_describe(file, e) for e in error.errors())) from None
    except SourceError as error:
        raise SettingsError(
            "settings.bad_variable", env_prefix=ENV_PREFIX, error=error, file=file
        ) from None


def _read_table(file: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise SettingsError("file.not_utf8", file=file) from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError("settings.bad_toml", file=file, error=error) from None
    table: dict[str, Any] = {}
    for spelling, value in written.items():
        key = to_snake(spelling)  # the plugin wrote notesDir
        if key not in Settings.model_fields:
            hint = _hint(key, Settings.model_fields)
            raise SettingsError("settings.unknown_key", file=file, spelling=spelling, hint=hint)
        if key in table:
            raise SettingsError("settings.set_twice", file=file, key=key, spelling=spelling)
        table[key] = value
    return table


def _describe(file: Path, error: ErrorDetails) -> str:
    """Word one validation error. The value is left out, since it may be a pasted key."""
    path = [str(part) for part in error["loc"]]
    blamed = path[:1] or ["provider", "model"]
    variables = [ENV_PREFIX + key.upper() for key in blamed]
    source = " and ".join(name for name in variables if name in os.environ) or str(file)
    if error["type"] == "extra_forbidden":
        keys = (Profile if path[0] == "providers" else HostSettings).model_fields
        fix = f"unknown key; {_hint(path[-1], keys)}"
        if path[-1] in Settings.model_fields:
            fix = "unknown key in this table; move it above the file's first [table]."
    elif error["type"] == "missing":
        fix = "missing; add this key."
    else:
        fix = error["msg"].removeprefix("Value error, ")
    return ": ".join(filter(None, [source, ".".join(path), fix]))


def _hint(word: str, choices: Iterable[str]) -> str:
    names = list(choices)
    near = difflib.get_close_matches(word, names, 1)
    return f"did you mean {near[0]}?" if near else f"remove it, or use one of {', '.join(names)}."
