"""`study-note fetch-model`."""

from __future__ import annotations

from functools import partial

from study_note.app.library import embedding_model
from study_note.app.resources import load_settings, open_catalogue
from study_note.cli.output import say
from study_note.cli.prompts import progress_bar
from study_note.config.places import Places
from study_note.text.messages import Message


def command() -> None:
    """Download the `embedding_model` from Hugging Face, and have it read the notes."""
    places = Places()
    settings = load_settings(places)
    if name := embedding_model.model_to_fetch(places, settings):
        say(Message("meaning.fetching", name=name, folder=places.model(name)))
        embedding_model.fetch(places, name)
    with open_catalogue(places, settings) as catalogue:
        embedding_model.read_notes(catalogue, partial(progress_bar, Message("meaning.reading")))
    say(Message("meaning.ready"))
