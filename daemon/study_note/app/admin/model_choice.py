"""Choosing the provider that writes the notes: trying it, and saving it in the settings."""

from __future__ import annotations

import asyncio
import os
from typing import NamedTuple

import tomlkit
from pydantic import ValidationError

from study_note.app.resources import load_settings, open_library
from study_note.config.places import Places
from study_note.config.settings import BUILT_IN_PROVIDERS, Profile, Settings
from study_note.domain.provider import Declined, ProviderError
from study_note.domain.values import Conversation
from study_note.hosts import NO_PROGRAM
from study_note.models.prompt import Prompt, Purpose
from study_note.models.routes import Routes
from study_note.models.service import Models
from study_note.service.relays import RemoteRelays
from study_note.system import edits
from study_note.system.files import write_atomically
from study_note.text.errors import StudyNoteError, UsageError
from study_note.text.messages import Message

OTHER = "other"  # any endpoint that speaks OpenAI's protocol
_KEY_VARIABLE = "TYPED_KEY"
_MOST_TRIES = 5  # an endpoint may decline our optional parameters one by one
_GREETING = Prompt(
    system='Reply with this JSON object and nothing else: {"ready": true}',
    message={"test": "This only tests the connection."},
    schema={
        "type": "object",
        "properties": {"ready": {"type": "boolean"}},
        "required": ["ready"],
        "additionalProperties": False,
    },
    read=str,
)


class ModelChoice(NamedTuple):
    provider: str
    model: str
    address: str = ""  # of `OTHER`
    key: str = ""  # with none, the provider keeps the one that it has


class Chosen(NamedTuple):
    """What the settings say now. The key itself is never read back."""

    providers: list[str]
    provider: str
    model: str
    address: str
    has_a_key_file: bool


def chosen(places: Places) -> Chosen:
    settings = load_settings(places)
    profile, other = settings.providers.get(settings.provider or ""), settings.providers.get(OTHER)
    return Chosen(
        providers=list(dict.fromkeys([*settings.providers, OTHER])),
        provider=settings.provider if settings.provider and profile else "",
        model=settings.model if settings.model and profile else "",
        address=other.base_url if other else "",
        has_a_key_file=bool(profile and profile.api_key_file),
    )


def try_and_save(places: Places, choice: ModelChoice) -> Message:
    """Send one short request with none of the person's text, and save the choice if it works."""
    settings = load_settings(places)
    profile = _profile_for(choice, settings)
    providers = settings.providers | {choice.provider: profile}
    changes = {
        "provider": choice.provider,
        "model": choice.model,
        "providers": providers,
        "hosts": {},
    }
    try:
        label = asyncio.run(_greet(places, settings.model_copy(update=changes), choice.key))
    except ProviderError as error:
        if error.message.code == "key.missing":
            raise UsageError("model.needs_key") from None
        # The remedy that follows would speak of the settings file, and not of this form.
        cause = Message(error.message.code, **error.message.parameters)
        raise StudyNoteError(cause + Message("model.not_saved")) from None
    _save(places, choice, profile)
    return Message("model.saved", route=label)


def _profile_for(choice: ModelChoice, settings: Settings) -> Profile:
    profile = settings.providers.get(choice.provider)
    if not choice.model or not (profile or choice.provider == OTHER):
        raise UsageError("model.needs_names")
    if not profile or (choice.provider == OTHER and choice.address != profile.base_url):
        try:  # a key that was saved for one address never goes to another
            profile = Profile(api="openai", base_url=choice.address)
        except ValidationError:
            raise UsageError("model.needs_address") from None
    typed_key = {"api_key_env": _KEY_VARIABLE, "api_key_file": None}
    return profile.model_copy(update=typed_key) if choice.key else profile


async def _greet(places: Places, settings: Settings, key: str) -> Message:
    purpose = Purpose(conversation=Conversation(NO_PROGRAM, "model-test"), item="test")
    routes = Routes(settings, RemoteRelays(places), {**os.environ, _KEY_VARIABLE: key})
    with open_library(places, settings) as library:
        models = Models(settings, routes, library.vault, library.store.usage, library.clock)
        for tries_left in reversed(range(_MOST_TRIES)):
            try:
                await models.ask(_GREETING, purpose, permit=lambda: None)
                break
            except Declined:
                if not tries_left:
                    raise
    return routes.label_for(NO_PROGRAM)


def _save(places: Places, choice: ModelChoice, profile: Profile) -> None:
    """Change only these keys of the settings file, so that its comments and order stay."""
    file = places.config_file.resolve()
    document = tomlkit.parse((edits.read(file) or "").removeprefix("\ufeff"))
    document["provider"], document["model"] = choice.provider, choice.model
    if choice.key or choice.provider == OTHER:
        tables = document.setdefault("providers", tomlkit.table(is_super_table=True))
        table = tables.setdefault(choice.provider, tomlkit.table())
        if choice.provider not in BUILT_IN_PROVIDERS:
            table.update(api=profile.api, base_url=profile.base_url)
        if choice.key or not (profile.api_key_env or profile.api_key_file):
            table.pop("api_key_env", None)
            table.pop("api_key_file", None)
        if choice.key:
            write_atomically(key_file := places.key_file(choice.provider), choice.key.encode())
            table["api_key_file"] = str(key_file)
    write_atomically(file, tomlkit.dumps(document).encode())
