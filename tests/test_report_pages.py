"""The reports that stand alone: on a phone, in the dark, and with names that look like code."""

import csv
import io
import shutil
from pathlib import Path

import pytest
import tomli_w
from browsing import needs_chromium
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

import arena
from arena.core.storage.sheets import sheet, unguarded

NAMES = ["</script><img src=x>", '" onclick="x', "=1+1 &amp; " + "long" * 30]
FONT_PIXELS = 10 * 96 / 72  # of a figure at its natural size


def tournament():
    entrants = [arena.load("random", "kuhn") for _ in NAMES]
    for entrant, name in zip(entrants, NAMES, strict=True):
        entrant.name = name
    arena.evaluate("kuhn", entrants, 20, report="out")
    return "out/index.html", NAMES


def review():
    hand = {"variant": "NT", "antes": [0] * 3, "blinds_or_straddles": [1, 2, 0], "min_bet": 2}
    actions = ["d dh p1 ????", "d dh p2 ????", "d dh p3 AsKs", "p3 cc", "p1 f", "p2 f"]
    hand |= {"starting_stacks": [200] * 3, "actions": actions, "players": NAMES}
    hands = {"<i>judged": hand, "<u>refused": hand | {"actions": ["<s>move"]}}
    Path("hands.phhs").write_text(tomli_w.dumps(hands))
    with pytest.warns(match="Left out"):
        arena.review("hands.phhs", agent="call", report="out", progress=False)
    return "out/report.html", [*NAMES, *hands, "<s>move"]


def comparison():
    for games, name in enumerate(["short", NAMES[-1]], 2):
        settings = {"train.evaluations": 2}
        arena.train(
            "kuhn", "cfr", games=games, out=f"runs/{name}", settings=settings, progress=False
        )
    arena.compare("runs", report="out")
    return "out/index.html", NAMES[-1:]


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


def brightness(shown):
    return imread(io.BytesIO(shown.screenshot()))[..., :3].mean()


@needs_chromium
@pytest.mark.parametrize(
    "write", [tournament, review, pytest.param(comparison, marks=pytest.mark.long)]
)
def test_a_report_fits_its_screen_and_keeps_names_as_text(page, write):
    file, names = write()
    for width, scheme in (390, "dark"), (1280, "light"):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        page.goto(Path(file).resolve().as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == width
        scales = page.evaluate("[...document.images].map(i => i.clientWidth / i.naturalWidth)")
        assert all(FONT_PIXELS * scale > 11 for scale in scales)
        shown = page.locator("img" if scales else "summary").first
        assert (brightness(shown) < 0.5) == (scheme == "dark")
    assert all(name in page.text_content("main") for name in names)
    assert not page.locator("script, [onclick], img[src=x]").count()


@pytest.mark.parametrize("start", [*"=+-@\t\r\uff1d\uff0b\uff0d\uff20", " =", "\n=", "'="])
def test_a_name_that_starts_like_a_formula_stays_text_in_a_sheet(start):
    name = f'{start}1,"x"'
    _, (cell, number) = csv.reader(io.StringIO(sheet("ab", [{"a": name, "b": -1}]), newline=""))
    assert (cell, unguarded(cell), number) == (f"'{name}", name, "-1")
