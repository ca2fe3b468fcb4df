"""`config.toml` and `STUDY_NOTE_<KEY>`, checked so that a mistake names its file, key and fix."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Collection, Iterable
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

from study_note.system.files import read_text, require_target
from study_note.text.errors import StudyNoteError
from study_note.text.messages import Message

ENV_PREFIX = "STUDY_NOTE_"
_USUAL_WEB_PORT = 8470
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


_ESCAPED_BY_MISTAKE = "[\b\t\n\f\r]"  # TOML reads "D:\notes" as D, a line end and "otes"


class _Invalid(StudyNoteError, ValueError):
    """An invalid setting. It is a `ValueError` because pydantic collects only those."""


def _absolute(path: Path) -> Path:
    if re.search(_ESCAPED_BY_MISTAKE, str(path)):
        raise _Invalid("settings.backslash")
    path = Path(os.path.expanduser(path))
    if not path.is_absolute():
        raise _Invalid("settings.absolute_path")
    return path


def _http_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise _Invalid("settings.url")
    if parts.username or parts.query:
        raise _Invalid("settings.credentials_in_url")
    return url


def _https_origin(url: str) -> str:
    """Spell an address as a browser does in `Origin`."""
    parts = urlsplit(url.strip())
    has_more = parts.username or parts.path.strip("/") or parts.query or parts.fragment
    if parts.scheme != "https" or not parts.hostname or parts.port == 0 or has_more:
        raise _Invalid("settings.web_url")
    return f"https://{parts.netloc.lower().removesuffix(':443').encode('idna').decode()}"


def _on_this_computer(url: str) -> str:
    parts = urlsplit(_http_url(url))
    is_loopback = re.fullmatch(r"localhost|::1|127(\.\d{1,3}){3}", parts.hostname or "")
    if parts.scheme != "http" or not is_loopback:
        raise _Invalid("settings.anki_url")
    return url


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise _Invalid("settings.whole_number")
    return value


def _variable_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise _Invalid("settings.variable_name")
    return name


def _secret_pattern(pattern: str) -> str:
    try:
        matches_nothing = re.compile(pattern).fullmatch("")
    except re.error as error:
        raise _Invalid("settings.bad_pattern", reason=error.msg) from None
    if matches_nothing:
        raise _Invalid("settings.empty_pattern")
    return pattern


def _inside_the_vault(pattern: str) -> str:
    if re.search(_ESCAPED_BY_MISTAKE, pattern):
        raise _Invalid("settings.backslash")
    pattern = pattern.replace("\\", "/")
    if re.match("[/~]|[A-Za-z]:/", pattern) or ".." in pattern.split("/"):
        raise _Invalid("settings.include_outside")
    return pattern


def _model_name_or_folder(name: str) -> str:
    if name.startswith("~") or os.path.isabs(name):
        return os.path.expanduser(name)
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise _Invalid("settings.model_name")
    return name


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
            raise _Invalid("settings.two_keys")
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
            raise _Invalid("settings.model_alone")
        if self.provider and not self.model and self.provider != "offline":
            raise _Invalid("settings.provider_alone")
        return self


class HostSettings(Choice):
    """One `[hosts.NAME]` table."""

    home: AbsolutePath | None = Field(
        None, description="The host's own folder, if its usual variable does not name it."
    )
    program: AbsolutePath | None = Field(
        None, description="The host's program, if it is not on the daemon's PATH."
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
    max_message_chars: Size | None = Field(
        None,
        description="Per question, answer or section; a cut is marked. Unset, a turn goes whole as "
        "far as `max_input_bytes` allows.",
    )
    additions: bool = Field(
        True,
        description="Let the note model correct the answer and add a missing reason, marked as its "
        "own. False keeps a note to what the answer said, for a weak model.",
    )
    create_topics: bool = Field(
        True, description="Let the note model name a new topic when none of the folders fits."
    )
    include: tuple[Annotated[Name, AfterValidator(_inside_the_vault)], ...] = Field(
        (),
        description="Glob patterns, relative to the vault, for your own Markdown. It is searched "
        "and reviewed, and never written.",
    )
    embedding_model: Annotated[Name, AfterValidator(_model_name_or_folder)] | None = Field(
        None,
        description="A local model for search and links: `OWNER/NAME` on Hugging Face, or a "
        "folder. It needs `study-note[meaning]` and `fetch-model`.",
    )
    daily_request_limit: Count = Field(
        300, description="Attempts per local day; further turns wait. 0 means no limit."
    )
    audit_retention_days: Count | None = Field(
        None,
        description="How long audit files stay; 0 keeps them for good. Unset: 30 days, and those "
        "from before they expired by default stay.",
    )
    language: Literal["auto", "en", "zh"] = Field(
        "auto",
        description="`en` or `zh`. `auto` follows the conversation, and in a terminal the locale.",
    )
    secret_patterns: tuple[Annotated[str, AfterValidator(_secret_pattern)], ...] = Field(
        (), description="Regular expressions for more secrets to mask."
    )
    new_cards_per_day: Count = Field(20, description="How many unseen cards a day's review takes.")
    desired_retention: float = Field(
        0.9,
        ge=0.7,
        le=0.99,
        description="How likely you should be to recall a card when it comes due. Higher means "
        "more reviews. It applies from each card's next review.",
    )
    anki_url: Annotated[str, AfterValidator(_on_this_computer)] | None = Field(
        None,
        description="AnkiConnect's address on this computer, usually `http://127.0.0.1:8765`. "
        "With it, the daemon syncs with Anki whenever that is open.",
    )
    anki_key_file: AbsolutePath | None = Field(
        None, description="A file that holds AnkiConnect's `apiKey`, if you gave it one."
    )
    notifications: bool = Field(
        True,
        description="One desktop notification when turns are stuck for ten minutes, or a card was "
        "edited both here and in Anki.",
    )
    web_url: Annotated[str, AfterValidator(_https_origin)] | None = Field(
        None, description="The HTTPS address of your proxy, through which a paired phone comes in."
    )
    web_port: Annotated[Size, Field(le=65535)] | None = Field(
        None, description=f"The loopback port behind that proxy. Unset: {_USUAL_WEB_PORT}."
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
            raise _Invalid("settings.reserved_name", name=min(reserved))
        merged = BUILT_IN_PROVIDERS | tables
        for name, defaults in BUILT_IN_PROVIDERS.items():
            if isinstance(own := tables.get(name), dict):
                no_variable = {"api_key_env": None} if "api_key_file" in own else {}
                merged[name] = defaults | no_variable | own
        return merged

    @model_validator(mode="after")
    def _no_misspelt_provider(self) -> Self:
        # Any other name may be one of a host's own provider ids, which we cannot list.
        known = [*self.providers, "offline", "host"]
        if self.provider and self.provider not in known:
            import difflib

            for near in difflib.get_close_matches(self.provider.lower(), known, 1, 0.8):
                raise _Invalid("settings.misspelt_provider", provider=self.provider, near=near)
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

    @property
    def proxied_port(self) -> int:
        return self.web_port or _USUAL_WEB_PORT

    def choice_for(self, host: str) -> Choice:
        own = self.hosts.get(host)
        return own if own and own.provider else self


def load(file: Path, host_names: Collection[str]) -> Settings:
    """Read the settings. The file need not exist."""
    try:
        settings = Settings(**_read_table(file))
    except ValidationError as error:
        first, *others = (_describe(file, mistake) for mistake in error.errors())
        raise SettingsError(
            sum((Message("new_line", text=other) for other in others), first)
        ) from None
    except SourceError as error:
        raise SettingsError(
            "settings.bad_variable", env_prefix=ENV_PREFIX, error=error, file=file
        ) from None
    if unknown := sorted(settings.hosts.keys() - set(host_names)):
        hint = _hint(unknown[0], host_names)
        raise SettingsError("settings.unknown_host", file=file, name=unknown[0], hint=hint)
    return settings


_BACKSLASH = Message("settings.backslash")
_EXPECTED = {
    "int": Message("settings.needs_whole_number"),
    "float": Message("settings.needs_number"),
    "bool": Message("settings.needs_true_or_false"),
    "string": Message("settings.needs_text"),
}


def _read_table(file: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(read_text(file))
    except FileNotFoundError:
        require_target(file)
        return {}
    except UnicodeDecodeError:
        raise SettingsError("file.not_utf8", file=file) from None
    except tomllib.TOMLDecodeError as error:
        problem = Message("settings.bad_toml", file=file, error=error)
        is_in_an_escape = re.search(r"(?i)hex value|unescaped '.' in|escaped character", str(error))
        raise SettingsError(problem + _BACKSLASH if is_in_an_escape else problem) from None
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


def _describe(file: Path, mistake: ErrorDetails) -> Message:
    """Describe an invalid setting and its fix. The value is omitted, since it may be a key."""
    path = [str(part) for part in mistake["loc"]]
    variables = [ENV_PREFIX + key.upper() for key in path[:1] or ["provider", "model"]]
    source = ", ".join(name for name in variables if name in os.environ) or str(file)
    place = f"{source}: {'.'.join(path)}" if path else source
    return Message("settings.invalid", place=place, fix=_fix(mistake, path))


def _fix(mistake: ErrorDetails, path: list[str]) -> Message:
    if isinstance(ours := mistake.get("ctx", {}).get("error"), _Invalid):
        return ours.message
    if mistake["type"] == "missing":
        return Message("settings.missing_key")
    if expected := _EXPECTED.get(mistake["type"].removesuffix("_parsing").removesuffix("_type")):
        return expected
    if mistake["type"] != "extra_forbidden":
        return Message("settings.wrong_value", reason=mistake["msg"].removeprefix("Value error, "))
    if path[-1] in Settings.model_fields:
        return Message("settings.key_in_wrong_table")
    keys = (Profile if path[0] == "providers" else HostSettings).model_fields
    return Message("settings.unknown_key_in_table", hint=_hint(path[-1], keys))


def _hint(word: str, choices: Iterable[str]) -> Message:
    import difflib

    names = list(choices)
    begun = [name for name in names if word and name.startswith(word)]
    if near := begun or difflib.get_close_matches(word, names, 1):
        return Message("settings.did_you_mean", name=near[0])
    return Message("settings.use_one_of", names=", ".join(names))
