"""Keeping the catalogue true to the vault, and the index true to the catalogue."""

from __future__ import annotations

import posixpath
import threading
from functools import partial

from study_note.state.catalogue import Entry
from study_note.state.store import Store
from study_note.system.logs import log_failure
from study_note.text.errors import explain
from study_note.text.messages import Message
from study_note.vault import copies, index, topics
from study_note.vault.errors import Changed, VaultError
from study_note.vault.folder import Vault
from study_note.vault.head import read_head
from study_note.vault.walk import SMALL_VAULT, walk


class Indexer:
    def __init__(self, vault: Vault, store: Store) -> None:
        self._vault, self._store = vault, store
        self._one_at_a_time = threading.Lock()

    def refresh(self, *, thorough: bool = False) -> None:
        """Notice new, moved and removed files; if `thorough`, also those edited in place."""
        catalogue, choose = self._store.catalogue, partial(copies.live_one, self._vault.root)
        self._vault.require()
        with self._one_at_a_time:
            known = catalogue.folders()
            thorough = thorough or not catalogue.holds_more_than(SMALL_VAULT)
            for folder, stamp, files in walk(
                str(self._vault.root), None if thorough else {**known}
            ):
                old_stamp = known.pop(folder, None)
                if files is None:
                    continue
                old = catalogue.stamps(folder)
                changed = []
                for name, file_stamp in files.items() - old.items():
                    try:
                        changed.append(self._entry(folder, name, file_stamp))
                    except (OSError, VaultError):  # what is known of the file stays
                        changed += [] if name in old else [Entry(name, "unreadable")]
                if changed or len(files) != len(old) or stamp != old_stamp:
                    catalogue.update(folder, stamp, changed, old.keys() - files.keys(), choose)
            for folder in known:
                catalogue.update(folder, None, [], catalogue.stamps(folder), choose)

    def write_index(self, *, thorough: bool = False) -> int:
        """Return how many notes it lists. A failure is remembered, for `status` and a retry."""
        try:
            try:
                listed = self._write_index(thorough)
            except Changed:
                listed = self._write_index(thorough=False)
        except Exception as error:
            problem = explain(error)
            self._store.set_fact("index_behind", problem.to_json())
            raise
        return listed

    def try_to_write_index(self) -> None:
        """For a caller whose own work is done, and stays done even if the index is in the way."""
        try:
            self.write_index()
        except Exception as error:  # it is remembered, and retried by itself
            log_failure("index_not_written", error)

    @property
    def index_problem(self) -> Message | None:
        return self._store.message("index_behind")

    def mark_index_behind(self) -> None:
        self._store.set_fact("index_behind", self._store.fact("index_behind") or True)

    @property
    def index_is_behind(self) -> bool:
        return bool(self._store.fact("index_behind"))

    def _write_index(self, thorough: bool) -> int:
        if thorough:
            self.refresh(thorough=True)  # the slow part, outside the lock
        with self._vault.writing() as writer:
            self.refresh()
            listing = self._store.catalogue.listing()
            index.write(writer, ((topic, rows) for topic, _, rows in listing))
            self._store.set_fact("index_behind", None)
        return sum(notes for _, notes, _ in listing)

    def _entry(self, folder: str, name: str, stamp: str) -> Entry:
        path = posixpath.join(folder, name)
        if not (head := read_head(f"{self._vault.root}/{path}")):
            return Entry(name, stamp)
        topic = folder.partition("/")[0] or topics.INBOX
        row = index.row(path, head.title, head.summary)
        return Entry(name, stamp, head.identity, topic, row)
