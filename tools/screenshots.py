"""Takes a picture of every screen of the web app, in both themes, widths and languages.

python tools/screenshots.py FOLDER
"""

import shutil
import sys
import tempfile
from itertools import chain, product
from pathlib import Path

from playwright.sync_api import sync_playwright

from kit import learner
from kit.gallery import write_gallery
from kit.model import Model
from kit.web import Web, screens
from kit.world import World, move_into


def _gallery(page, web):
    for name, path in (("formulas", "maths/formulas.md"), ("obsidian", "own/2026-01-05.md")):
        page.goto(f"{web.url}/note?path={path}")
        yield name


if __name__ == "__main__":
    folder, chromium = Path(sys.argv[1]).absolute(), shutil.which("chromium")
    with tempfile.TemporaryDirectory() as scratch:
        move_into(home := Path(scratch))
        with Model() as model, World(home, model) as world, sync_playwright() as playwright:
            world.start()
            learner.fill(world)
            write_gallery(world)
            with Web("--no-open") as web:
                page = playwright.chromium.launch(executable_path=chromium).new_page()
                page.goto(web.link)
                for language, theme, width in product(("en", "zh"), ("light", "dark"), (1100, 390)):
                    page.set_extra_http_headers({"Accept-Language": language})
                    page.emulate_media(color_scheme=theme)
                    page.set_viewport_size({"width": width, "height": 700})
                    for name in chain(screens(page, web), _gallery(page, web)):
                        file = folder / f"{name}-{language}-{theme}-{width}.png"
                        page.screenshot(path=file, full_page=True)
