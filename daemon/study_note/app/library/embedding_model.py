"""Fetching the embedding model. No other command downloads anything."""

from __future__ import annotations

import os

from study_note.catalogue.files import Catalogue
from study_note.catalogue.search.embeddings import Embeddings
from study_note.catalogue.search.encoder import TOKENIZER, WEIGHTS, NoModel
from study_note.config.places import Places
from study_note.config.settings import Settings
from study_note.domain.values import ProgressBar
from study_note.system.files import make_private_folder
from study_note.text.errors import StudyNoteError, UsageError


def model_to_fetch(places: Places, settings: Settings) -> str:
    """Return the embedding model's name on Hugging Face, or "" if it needs no download."""
    if not (name := settings.embedding_model):
        raise UsageError("meaning.not_set", file=places.config_file)
    folder = places.model(name)
    is_here = (folder / TOKENIZER).is_file() and any((folder / each).is_file() for each in WEIGHTS)
    return "" if is_here or os.path.isabs(name) else name


def fetch(places: Places, name: str) -> None:
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise NoModel("meaning.not_installed") from None
    make_private_folder(folder := places.model(name))

    def has_fetched(file: str) -> bool:
        try:
            return bool(hf_hub_download(name, file, local_dir=folder, token=False))
        except errors.RemoteEntryNotFoundError:
            return False
        except Exception as error:  # the hub's client raises its transport's errors too
            reason = str(error).strip().partition("\n")[0][:200]
            raise StudyNoteError("meaning.fetch_failed", name=name, reason=reason) from None

    if not (has_fetched(TOKENIZER) and any(map(has_fetched, WEIGHTS))):
        raise StudyNoteError("meaning.no_onnx", name=name)


def read_notes(catalogue: Catalogue, progress: ProgressBar) -> None:
    """Compute the embeddings of the sections that have none yet."""
    catalogue.catch_up()
    meanings = Embeddings(catalogue)
    if unread := meanings.count_unread():
        with progress(unread) as advance:
            meanings.read(advance=advance)
