"""Imports go one way, and what runs all day loads little."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

import study_note

PACKAGE = Path(study_note.__file__).parent
# A package may import those on later lines, and the single-file modules. Those import no package.
LAYERS = [
    {"cli"},
    {"evaluation", "export", "mcp"},
    {"recorder"},
    {"control"},
    {"service", "study"},
    {"hosts", "drafting", "providers", "vault", "state"},
    {"config"},
    {"system"},
    {"domain"},
    {"text"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
FRONT_DOORS = {"__init__.py", "__main__.py"}


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_every_package_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(DEPTH)


def test_no_import_goes_up_or_sideways():
    wrong = []
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).parts[0]
        ours = (name.split(".")[1] for name in imported_by(file) if name.startswith("study_note."))
        for other in set(ours) & set(DEPTH) - {own}:
            if own not in FRONT_DOORS and DEPTH[other] <= DEPTH.get(own, len(LAYERS)):
                wrong.append(f"{file.relative_to(PACKAGE)} imports {other}")
    assert wrong == []


@pytest.mark.parametrize(
    ("words", "avoided"),
    [
        (["status"], {"pathlib", "typing", "asyncio"}),
        (["hook", "claude-code"], {"pathlib", "typing", "asyncio"}),
        (["search", "closure"], {"asyncio"}),
    ],
)
def test_frequent_commands_load_only_the_standard_library(chat, words, avoided):
    chat.learn("What is a closure?")
    program = f"""
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))
sys.argv[1:] = {words}
from study_note.cli.main import main
main()
"""
    event = json.dumps({"session_id": "s1", "command_args": "off"})
    for _ in range(2):  # the first search fills its cache
        done = subprocess.run(
            [sys.executable, "-c", program], input=event, capture_output=True, text=True, check=True
        )
    loaded = {name.partition(".")[0] for name in done.stderr.split()}
    assert loaded - sys.stdlib_module_names == {"study_note"}
    assert not loaded & avoided
