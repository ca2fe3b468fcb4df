"""Reading the whole of the notes that the walk has found, for their words or their cards."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Literal, TypeVar

from study_note.catalogue.file_rows import stored_problem
from study_note.catalogue.files import Catalogue
from study_note.catalogue.schema import lacking
from study_note.domain.values import VaultPath
from study_note.vault.disk.walk import SMALL_VAULT
from study_note.vault.errors import Damaged, VaultError
from study_note.vault.format.note import CONFLICT, conflicts_in
from study_note.vault.page import Page, read_page

T = TypeVar("T")

_BATCH = 200
_LATEST = 20


def fill(
    catalogue: Catalogue,
    flag: Literal["has_words", "has_cards"],
    derive: Callable[[Page], T],
    store: Callable[[dict[int, T]], None],
    *,
    briefly: bool = False,
    most: int = -1,
) -> bool:
    """Give each note that lacks `flag` to `derive`, and `store` the result under the file's id.

    `briefly` reads only the first notes of a large vault, and those that changed last.
    Return whether there was anything to do.
    """
    database = catalogue.database
    unfilled = f"SELECT id, path FROM {lacking(flag)}"
    if briefly:
        last_of_start = "SELECT id FROM files ORDER BY id LIMIT 1 OFFSET ?"
        start = database.value(last_of_start, SMALL_VAULT) or 1 << 62
        latest = database.value("SELECT coalesce(max(id), 0) FROM files") - _LATEST
        pending = database.rows(
            f"{unfilled} AND id < ?1 UNION {unfilled} AND id > ?2", start, latest
        )
    else:
        pending = database.rows(f"{unfilled} LIMIT ?", most)
    batches = [pending[first : first + _BATCH] for first in range(0, len(pending), _BATCH)]
    bar = catalogue.progress_bar if len(pending) > SMALL_VAULT else None
    with bar(len(pending)) if bar else nullcontext(lambda: None) as advance:
        for batch in batches:
            # Parsing is slow, so it is done before the database is locked.
            results = {}
            for file, path in batch:
                results[file] = _derived(catalogue, path, derive)
                advance()
            with database.transaction():
                store(_claimed(catalogue, flag, results))
    return bool(pending)


def _claimed(
    catalogue: Catalogue, flag: str, results: dict[int, tuple[T | None, str | None]]
) -> dict[int, T]:
    """Set the files' flag, and return the results that are still wanted.

    Another process may have done a file meanwhile, or seen it change.
    """
    mark = (
        f"UPDATE files SET {flag} = 1, problem = coalesce(?, problem) WHERE id = ? AND NOT {flag}"
    )
    return {
        file: result
        for file, (result, problem) in results.items()
        if catalogue.database.run(mark, problem, file) and result is not None
    }


def is_nearly_read(catalogue: Catalogue) -> bool:
    """Whether so few notes are unread that reading their words would take only a moment."""
    sql = f"SELECT 1 FROM {lacking('has_words')} LIMIT 1 OFFSET ?"
    return not catalogue.database.value(sql, SMALL_VAULT)


def page_at(catalogue: Catalogue, path: VaultPath) -> Page | None:
    """Read one of our notes, or a file that `include` names. Raises `VaultError` or `OSError`."""
    page = read_page(catalogue.vault, path)
    if page or not catalogue.includes(path):
        return page
    from study_note.vault.included import own_files

    return own_files.read_page(catalogue.vault, path)


def _derived(
    catalogue: Catalogue, path: VaultPath, derive: Callable[[Page], T]
) -> tuple[T | None, str | None]:
    try:
        page = page_at(catalogue, path)
    except (OSError, VaultError) as error:
        if isinstance(error, OSError):  # another program may only be holding it
            catalogue.retry_on_the_next_walk(path)
        return None, stored_problem(error)
    if not page:
        return None, None
    conflicts = conflicts_in(page.text)
    damage = conflicts and Damaged(catalogue.vault.root / path, conflicts[0].start + 1, CONFLICT)
    return derive(page), stored_problem(damage) if damage else None
