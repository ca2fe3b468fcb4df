"""`study-note fetch-model`."""

from __future__ import annotations

from study_note.app.library import embedding_model
from study_note.app.resources import load_settings, open_catalogue
from study_note.catalogue.search.embeddings import Meanings
from study_note.cli.output import say
from study_note.cli.terminal import progress_bar
from study_note.config.places import Places
from study_note.text.messages import Message


def fetch_model() -> None:
    places = Places()
    settings = load_settings(places)
    if name := embedding_model.model_to_fetch(places, settings):
        say(Message("meaning.fetching", name=name, folder=places.model(name)))
        embedding_model.fetch(places, name)
    with open_catalogue(places, settings) as catalogue:
        catalogue.catch_up()
        meanings = Meanings(catalogue)
        if unread := meanings.count_unread():
            with progress_bar(Message("meaning.reading"), unread) as advance:
                meanings.read(advance=advance)
    say(Message("meaning.ready"))
