"""How often `search` has the right section first, and among its first five.

python tools/retrieval.py FILE.json [MODEL_FOLDER]

The file is {"sections": [{"question", "answer", "queries": [...]}]}. A section may also have a
`title` and `concepts`. Each becomes a note of its own, in a scratch vault.
"""

import json
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from kit.notes import lesson, write_note
from study_note.app.library.queries import search
from study_note.catalogue.files import Catalogue


def ranks(sections, vault, model_folder=None):
    """Yield, for each query, the place of its section from 1, or None if not among the five."""
    for number, section in enumerate(sections):
        question, concepts = section["question"], tuple(section.get("concepts", ()))
        first, _, rest = section["answer"].partition("\n")
        title = section.get("title", question.rstrip("?？")[:80])
        decision = lesson(title, rest, question=question, conclusion=first, concepts=concepts)
        write_note(vault, f"inbox/{number}.md", decision)
    with closing(Catalogue(None, vault, bool, model_folder=model_folder)) as catalogue:
        for number, section in enumerate(sections):
            for query in section["queries"]:
                found = search(catalogue, query, limit=5)
                assert not found.problems, found.problems
                paths = [hit.path for hit in (*found.hits, *found.similar)]
                wanted = f"inbox/{number}.md"
                yield paths.index(wanted) + 1 if wanted in paths else None


if __name__ == "__main__":
    file, *model = map(Path, sys.argv[1:])
    sections = json.loads(file.read_text())["sections"]
    with tempfile.TemporaryDirectory() as vault:
        places = list(ranks(sections, Path(vault), *model))
    first, five = places.count(1) / len(places), 1 - places.count(None) / len(places)
    print(f"{len(sections)} sections, {len(places)} queries: {first:.1%} first, {five:.1%} in five")
