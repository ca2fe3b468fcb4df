"""Stands in for `deeptutor notebook`, with its habit of reporting success whatever happened."""

import json
import os
import sys
import uuid
from pathlib import Path

if __name__ == "__main__":
    folder = Path(os.environ["DEEPTUTOR_HOME"], "data/user/workspace/notebook")
    folder.mkdir(parents=True, exist_ok=True)
    verb, *words = sys.argv[2:]
    if verb == "create":
        index = {"notebooks": [{"id": "ab12cd34", "name": words[-1]}]}
        (folder / "notebooks_index.json").write_text(json.dumps(index))
        (folder / "ab12cd34.json").write_text('{"records": []}')
    elif not os.environ.get("STORE_NOTHING"):
        notebook = json.loads((folder / "ab12cd34.json").read_text())
        if verb == "add-md":
            notebook["records"].append(
                {"id": uuid.uuid4().hex, "title": words[0].partition("=")[2]}
            )
        record = next((r for r in notebook["records"] if r["id"] in words), notebook["records"][-1])
        record["output"] = Path(words[-1]).read_text()
        (folder / "ab12cd34.json").write_text(json.dumps(notebook))
    print("Added record")
