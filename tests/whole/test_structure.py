"""What import-linter cannot check of the layout, and that what runs all day loads little."""

import ast
import json
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import study_note
from study_note.hosts import HOSTS, every_host

PACKAGE = Path(study_note.__file__).parent
FRONT_DOORS = {"__init__.py", "__main__.py"}
SOURCES = sorted(PACKAGE.rglob("*.py"))
# These name a file format or a model, and not a host.
NOT_A_HOST = r'dsh-study-note|dsh-teacher|PLUGIN_HOST = "dsh"|r"claude-\(\?:opus'
# A vendor's name is also that of its API, of its models, and part of its agent's.
ALSO_A_VENDOR = {
    "chatgpt": ("providers", "hosts/agents/codex"),
    "deepseek": ("providers", "config", "hosts/running", "hosts/agents/dsh"),
    "gemini": ("providers", "hosts/running", "hosts/agents/gemini_cli"),
    "gemini-cli": ("providers", "hosts/running", "hosts/chats/gemini"),
    "claude-code": ("hosts/chats/claude_ai", "hosts/agents/opencode"),
}
ALSO_A_WORD = {"cursor": r'\bCursor\b|"cursor"', "pi": r'hosts\.pi\b|\bPI_[A-Z]|[( ]"pi"[):]'}
ALSO_A_WORD["transcript"] = r'chats\.transcript|[( ]"transcript"[):]'
# A saved chat may come from any host, whose name is then a speaker's.
KNOWS_EVERY_NAME = PACKAGE / "hosts/chats/transcript"
OF_ONE_SYSTEM = {"fcntl", "termios", "tty", "pty", "signal", "resource", "pwd", "readline"}
OF_ONE_SYSTEM |= {"socket", "_socket", "shlex", "platform", "ctypes", "msvcrt", "_winapi", "winreg"}
CALLS_THAT_DIFFER = (
    "AF_UNIX|st_ino|st_ctime|getuid|geteuid|killpg|fchmod|fsync\\(|O_NOFOLLOW|O_DIRECTORY"
    r"|add_signal_handler|unix_(?:server|connection)|os\.(?:link|open|dup2|pread|name)\b"
    r"|sys\.platform|import win32|shutil\.which|islink|commonpath|os\.replace"
)


def imported_by(file):
    """Yield what a file imports when it runs."""
    tree = ast.parse(file.read_text())
    tree.body = [n for n in tree.body if not ast.unparse(n).startswith("if TYPE_CHECKING")]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_a_package_can_be_read_as_a_table_of_contents():
    modules = Counter(file.parent for file in SOURCES if file.name != "__init__.py")
    assert [package for package, number in modules.items() if number > 16] == []


def test_no_module_lies_outside_a_package():
    assert {path.name for path in PACKAGE.glob("*.py")} == FRONT_DOORS


def test_no_modules_import_each_other_in_a_circle():
    names = {".".join(f.relative_to(PACKAGE.parent).with_suffix("").parts): f for f in SOURCES}
    graph = {}
    for name, file in names.items():
        imported = set(imported_by(file))
        graph[name] = (imported | {each.rpartition(".")[0] for each in imported}) & set(names)
    assert len(list(TopologicalSorter(graph).static_order())) == len(SOURCES)


def test_a_use_case_prints_nothing():
    for file in (PACKAGE / "app").rglob("*.py"):
        assert not re.search(r"\bprint\(|\binput\(", file.read_text()), file


@pytest.mark.parametrize("host", every_host(), ids=HOSTS)
def test_a_host_is_named_only_in_its_folder_and_the_table(host):
    folder = PACKAGE.parent / HOSTS[host.name].replace(".", "/")
    spellings = {host.name, host.label, folder.name, host.program, host.home_variable} - {""}
    named = re.compile(rf"(?i)(?<![a-z])(?:{'|'.join(map(re.escape, spellings))})(?![a-z])")
    if host.name in ALSO_A_WORD:
        named = re.compile(ALSO_A_WORD[host.name])
    others = (f for f in SOURCES if folder not in f.parents and f != PACKAGE / "hosts/__init__.py")
    allowed = {PACKAGE / each for each in ALSO_A_VENDOR.get(host.name, ())}
    others = (f for f in others if f.parent not in {*allowed, KNOWS_EVERY_NAME})
    assert [f for f in others if named.search(re.sub(NOT_A_HOST, "", f.read_text()))] == []


def test_calls_that_differ_between_systems_are_all_in_one_package():
    over_ssh = PACKAGE / "hosts/agents/deeptutor/program.py"  # quotes for the other end's shell
    for file in SOURCES:
        if PACKAGE / "system" not in file.parents and file != over_ssh:
            assert not {name.partition(".")[0] for name in imported_by(file)} & OF_ONE_SYSTEM, file
            assert not re.search(CALLS_THAT_DIFFER, file.read_text()), file


def test_both_systems_offer_the_same_calls():
    def calls_in(*files):
        found = {}
        for node in (node for file in files for node in ast.parse(file.read_text()).body):
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    found[node.name] = ast.unparse(node.args)
                case (
                    ast.ClassDef(name)
                    | ast.Assign([ast.Name(name)])
                    | ast.AnnAssign(ast.Name(name))
                ):
                    found[name] = ""
        return {name: each for name, each in found.items() if name[0] != "_"}

    posix = calls_in(PACKAGE / "system/posix.py")
    del posix["TYPE_CHECKING"]
    windows = calls_in(*(PACKAGE / "system/windows").glob("*.py"))
    listed = (PACKAGE / "system/windows/__init__.py").read_text().partition("__all__")[2]
    assert {name: windows[name] for name in re.findall(r'"(\w+)"', listed)} == posix


def test_no_text_is_read_or_written_in_the_systems_code_page():
    for file in SOURCES:
        for node in ast.walk(ast.parse(file.read_text())):
            call = ast.unparse(node) if isinstance(node, ast.Call) else ""
            if re.search(r"\.(read|write)_text$|^open$", ast.unparse(node.func) if call else ""):
                assert re.search(r"'(utf-8|ascii|[rwxa]b')|devnull", call), f"{file}: {call}"


@pytest.mark.parametrize(
    ("words", "avoided"),
    [
        (["status"], {"pathlib", "typing", "asyncio"}),
        (["hook", "claude-code"], {"pathlib", "typing", "asyncio"}),
        (["search", "closure"], {"pathlib", "typing", "asyncio"}),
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
    for_access_lists = {name for name in loaded if re.match("_?win32|pywintypes", name)}
    assert loaded - sys.stdlib_module_names - for_access_lists == {"study_note"}
    assert not loaded & avoided


def test_the_idle_daemon_has_loaded_nothing_for_requests_or_for_the_terminal():
    program = "import sys, study_note.control.daemon; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    heavy = {"openai", "anthropic", "httpx2", "typer", "markdown_it", "fsrs", "mcp", "yaml"}
    heavy |= {"starlette", "uvicorn", "jinja2", "numpy", "onnxruntime"}
    assert "study_note.recorder.recorder" in loaded.split()
    assert not {*heavy, "study_note.drafting.decision"} & set(loaded.split())


def test_the_daemon_loads_no_companion_and_nothing_for_anki():
    program = "import sys, study_note.control.daemon; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout
    assert "study_note.recorder" in loaded
    assert (
        re.findall(r"study_note\S*(?:companion|extensions|panel|manag[ie]|anki)\S*", loaded) == []
    )
