"""Nothing at a table is cut off or covered, on a desktop or on a phone."""

import pytest
from browsing import READY, layout_faults, needs_chromium, press, serving, visiting

from arena.games.registry import GAMES

pytestmark = needs_chromium

CROWDED = ["nolimit-holdem(players=6)", "leduc(players=10)", "uno(players=10)"]
CROWDED += ["liars-dice(dice=6,sides=20)", "limit-holdem(players=9)"]
OUTSIDE = [f"openspiel:{name}" for name in ("bridge", "hearts", "spades", "dou_dizhu", "skat")]
OUTSIDE += [f"openspiel:{name}" for name in ("crazy_eights", "euchre", "hanabi", "chess", "go")]
OUTSIDE += [f"rlcard:{name}" for name in ("gin-rummy", "doudizhu", "uno", "mahjong", "bridge")]
OUTSIDE += ["rlcard:no-limit-holdem"]

# Makes up to so many moves, and never folds. Says whether the game is over.
PLAY = """async (moves) => {
  const found = (selector) => [...document.querySelectorAll(selector)];
  for (let made = 0; ; made++) {
    do await new Promise((go) => setTimeout(go)); while (found("#controls[inert]").length);
    if (found("[aria-keyshortcuts=v]").length || made === moves) return made < moves;
    const legal = found("#table [data-action]:enabled, .move:enabled:not([hidden], .key-f)");
    const cards = legal.filter((each) => !each.matches(".key-d"));
    const move = cards[(7 * made) % cards.length] ?? legal[0];
    if (move) move.click();
    else [...found(".own .card").slice(0, 3), ...found(".next")].forEach((each) => each.click());
  }
}"""


def faults_in_a_game(browser, game, moves):
    """At the start with a hint, after each count of moves, and at the end with its review."""
    with serving(game, "random") as address, visiting(browser, address) as page:
        press(page, "?")
        faults = layout_faults(page)
        for count in moves:
            is_over = page.evaluate(PLAY, count)
            faults += layout_faults(page)
            if is_over:
                press(page, "v", "ArrowRight")
                return faults + layout_faults(page)
    return faults


@pytest.mark.parametrize("game", [name for name in GAMES.names() if GAMES.is_built_in(name)])
def test_a_built_in_game(browser, game):
    assert not faults_in_a_game(browser, game, [5, 25])


@pytest.mark.parametrize(
    "game",
    [
        "openspiel:gin_rummy",
        *(pytest.param(game, marks=pytest.mark.long) for game in CROWDED + OUTSIDE),
    ],
)
def test_a_crowded_table_or_another_librarys_game(browser, game):
    assert not faults_in_a_game(browser, game, [3, 10, 20])


@pytest.mark.long
@pytest.mark.parametrize("game", ["hearts", "gin-rummy", "doudizhu", "uno(players=4)"])
def test_a_watcher_who_sees_every_hand(browser, game):
    with serving(game, "rule", watch=True) as address, visiting(browser, address) as page:
        assert not layout_faults(page)


def test_the_check_finds_faults(browser):
    styles = {
        ".dealer": "position: relative; left: -3em",
        ".seat .name": "width: 1em; overflow: hidden; white-space: nowrap",
        "#status": "position: relative; left: 2000px",
    }
    with serving("limit-holdem", "call") as address, visiting(browser, address) as page:
        spoil = "(elements, style) => elements.forEach((each) => (each.style.cssText = style))"
        for selector, style in styles.items():
            page.locator(selector).evaluate_all(spoil, style)
        faults = " ".join(layout_faults(page))
        assert "meets" in faults and "does not fit" in faults and "scrolls sideways" in faults
        page.reload()
        page.wait_for_selector(READY)
