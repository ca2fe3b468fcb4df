"""Every test gets a scratch home and a bare environment, and so does each process it starts."""

import gc
import os
import re
import shutil
import sys
import threading
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kit import forking
from kit.model import Model
from kit.real_dsh import RealDsh
from kit.systems import IS_WINDOWS, IS_WINE
from kit.web import Web
from kit.world import World, cli, move_into, until
from study_note.cli.main import main

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
forking.enable()

ROOT = Path(__file__).parent.parent
# Our own copies of the hosts, which `.ci/install-hosts` puts here.
INSTALLED_HOSTS = Path(os.environ.get("TEST_HOSTS", ROOT / ".hosts"))
HOSTS_ARE_REQUIRED = bool(os.environ.get("TEST_HOSTS"))


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go through every test and library again


def _threads():
    """List the running threads, but for those that watchdog and Playwright keep between tests."""
    kept = re.compile("InotifyFD|asyncio_")
    return {thread for thread in threading.enumerate() if not kept.search(repr(thread))}


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    ambient = dict(os.environ)
    move_into(home)
    os.environ["PYTEST_CURRENT_TEST"] = ""
    monkeypatch.chdir(home)
    if IS_WINE:  # its call reports success, and makes nothing
        monkeypatch.setattr(os, "symlink", lambda *_, **__: pytest.skip("Wine has no links"))
    threads = _threads()
    yield home
    until(lambda: _threads() <= threads, seconds=10, what=_threads)
    os.environ.clear()
    os.environ.update(ambient)


@pytest.fixture
def model():
    with Model() as model:
        yield model


@pytest.fixture
def idle(home, model):
    """A configured machine whose daemon has not been started."""
    with World(home, model) as world:
        yield world


@pytest.fixture
def world(idle):
    """A machine with the daemon running."""
    idle.start()
    return idle


@pytest.fixture
def chat(world):
    """A dsh conversation that is being recorded."""
    return world.recording()


@pytest.fixture
def samples():
    """Logs written by the real hosts. They are optional, and read-only."""
    folder = ROOT.parent / "shared/samples"
    if not folder.is_dir():
        pytest.skip("no sample logs")
    return folder


@pytest.fixture
def installed():
    def find(pattern):
        if IS_WINDOWS:
            pytest.skip("needs a program that is installed for Linux")
        found = next(INSTALLED_HOSTS.glob(pattern), None)
        if not found:
            (pytest.fail if HOSTS_ARE_REQUIRED else pytest.skip)("run .ci/install-hosts first")
        return found

    return find


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Chromium, for one module: Playwright's event loop must not outlast the tests that use it."""
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if HOSTS_ARE_REQUIRED else pytest.skip)("needs Chromium")
    from playwright.sync_api import sync_playwright

    scratch = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.defpath}
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, env=scratch)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.loaded, page.errors = [], []
        page.on("request", lambda request: page.loaded.append(request.url))
        page.on("console", lambda message: page.errors.append(message.text))
        yield page


@pytest.fixture
def web(idle, page):
    """The web app, open in that page."""
    with Web("--no-open") as web:
        page.goto(web.link)
        yield web


@pytest.fixture
def as_plain_user():
    """Root ignores file modes, so its commands run without that power."""
    if sys.platform != "linux" or os.geteuid():
        return []
    return ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]


@pytest.fixture
def run(monkeypatch):
    """Run a command in this process."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["study-note", *map(str, words)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code

    return run


@pytest.fixture
def start_dsh(idle, installed):
    program, started = installed("dsh/bin/dsh"), []
    idle.configure(provider=None, model=None)
    assert cli("setup", "dsh", "--yes").returncode == 0

    def start():
        started.append(RealDsh(program, idle))
        return started[-1].sign_in()

    yield start
    for dsh in started:
        dsh.kill()
