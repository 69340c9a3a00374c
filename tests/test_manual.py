"""The README and the manual: their code runs, and their site builds.

docs/development.md lists the comments by which a page says how to treat a block.
"""

import ast
import configparser
import csv
import functools
import inspect
import io
import re
import shlex
import shutil
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest
import typer
from bs4 import BeautifulSoup
from mkdocs.commands.build import build
from mkdocs.config import load_config
from mkdocs.exceptions import Abort
from surface import PRIVATE_ARGUMENTS

import arena
from arena.cli.app import app
from arena.core.system.executor import InProcess
from arena.selfplay.budget import Budget

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(p.relative_to(ROOT).as_posix() for p in ROOT.glob("docs/**/*.md"))]
SLOW = {
    *("batches", "coming-from", "inverse-rl", "networks", "terminal", "searches", "tournaments"),
    *("workers", "doom", "doudizhu", "uno", "gymnasium", "holdem", "outside"),
    *("hearts", "spades", "gin-rummy", "watching"),
}
"""Pages that start processes or engines, compile games of their own, or train many runs."""

FEW = 16
BUDGETS = {"games": FEW, "steps": 8 * FEW, "seconds": 0.01}
COMMANDS = typer.main.get_command(app).commands

_MARKS = r"(?P<marks>(?:^<!-- .* -->\n)*)"
_FENCE = r"^ *```(?P<language>\w*)\n(?P<text>(?s:.*?))^ *```$"
_FILE_AS_TABLE = r"^<!-- file: (.+) -->\n\n((?:\|.*\n)+)"


@dataclass(frozen=True)
class Step:
    """A command line, or a block of Python."""

    line: int
    text: str
    python: bool
    runs: bool = True
    signatures: bool = False


def read(page):
    """The files that a page shows, by name; and its steps."""
    files = {name: as_csv(table) for name, table in re.findall(_FILE_AS_TABLE, page, re.M)}
    steps = []
    for block in re.finditer(_MARKS + _FENCE, page, re.M):
        line, text = page.count("\n", 0, block.start("text")) + 1, block["text"]
        python, kind, left_out = block["language"] == "python", "code", []
        for mark in re.findall("<!-- (.*) -->", block["marks"]):
            head, _, rest = mark.partition(": ")
            match shlex.split(head):
                case ["given"]:
                    steps.append(Step(line, rest, python=False))
                case ["file"]:
                    kind, files[rest] = "file", text
                case ["not", "run", *words] if rest:
                    left_out += words or [""]
                case ["signatures"]:
                    kind = "signatures"
                case _:
                    raise ValueError(f"Line {line} has an unknown mark: {mark}")
        if kind == "signatures":
            steps.append(Step(line, text, python, runs=False, signatures=True))
        elif kind == "code":
            for at, each in enumerate([text] if python else text.splitlines(), line):
                if each.strip():
                    steps.append(Step(at, each, python, not any(w in each for w in left_out)))
    return files, steps


def as_csv(table):
    header, _, *rows = ([c.strip() for c in row.split("|")[1:-1]] for row in table.splitlines())
    csv.writer(sheet := io.StringIO()).writerows([header, *rows])
    return sheet.getvalue()


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def flags_of(command):
    return {flag for each in COMMANDS[command].params for flag in each.opts if flag[:2] == "--"}


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def check(step):
    """All that can be told without running it."""
    if step.signatures:
        (check_functions if step.python else check_synopsis)(step.text)
    elif step.python:
        ast.parse(step.text)
    else:
        program, *words = shlex.split(step.text, comments=True)
        assert program == "arena" or not step.runs, f"Line {step.line} needs a mark: {step.text}"
        if program == "arena":
            with mock.patch("arena.cli.options.load_plugin"):  # which parsing --plugin calls
                COMMANDS[words[0]].make_context(words[0], words[1:])


def check_functions(text):
    functions = re.findall(r"^arena\.(\w+)(\(.*?\))$", text, re.M | re.S)
    assert functions
    for name, parameters in functions:
        exec(f"def shown{parameters}: ...", scope := {})
        shown, real = (
            [(each.name, each.kind, each.default) for each in signature.parameters.values()]
            for signature in map(inspect.signature, (scope["shown"], getattr(arena, name)))
        )
        private = PRIVATE_ARGUMENTS.get(name, "").split()
        assert shown == [each for each in real if each[0] not in private], f"arena.{name}"


def check_synopsis(text):
    text = text.replace("SPREAD", "--jobs --executor --address")
    shown = dict(re.findall(r"^arena ([a-z]+)(.*(?:\n .*)*)", text, re.M))
    assert shown.keys() == COMMANDS.keys()
    for name, usage in shown.items():
        usual = {each.opts[0] for each in COMMANDS[name].params} & flags_of(name)
        assert flags_in(usage) == usual - {"--plugin"}, f"arena {name}"


class FewerGames(ast.NodeTransformer):
    """For the loops of a snippet itself, and of other libraries."""

    def visit_Constant(self, node):
        if type(node.value) is int and node.value >= 1000:
            node.value = FEW
        return node


def with_few(function, count, unless):
    """`function` with few for its argument `count`, `unless` the other arguments forbid any."""

    @functools.wraps(function)
    def shortened(*arguments, **keywords):
        given = inspect.signature(function).bind(*arguments, **keywords).arguments
        return function(**given if unless(given) else given | {count: FEW})

    return shortened


@pytest.fixture
def follow(cli, monkeypatch):
    """Does what a page says, in this process and on the smallest budgets."""
    whole = Budget.__init__

    def cut(self, unit, amount):
        whole(self, unit, min(amount, BUDGETS[unit]))

    def exact(given):
        return given.get("exact")

    def by_tree(given):
        asked = (given.get(key) for key in ("agent", "games", "time", "test_games"))
        return given.get("method") in (None, "exact") and not any(asked)

    def no_jobs(kind="local", jobs=None, address=None):
        assert (kind, address) == ("local", None), "Mark a command that needs Ray as not run."
        return nullcontext(InProcess())

    monkeypatch.setattr(Budget, "__init__", cut)
    monkeypatch.setattr("arena.selfplay.plan._EVALUATION_GAMES", (1, 1))
    monkeypatch.setattr("arena.play.watching.WATCHED_GAMES", 1)
    monkeypatch.setattr(arena, "evaluate", with_few(arena.evaluate, "games", exact))
    monkeypatch.setattr(arena, "exploit", with_few(arena.exploit, "test_games", by_tree))
    monkeypatch.setattr(arena, "executor", no_jobs)
    monkeypatch.setattr("arena.executors.choice.executor", no_jobs)
    for display in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(display, raising=False)
    shutil.copytree(ROOT / "examples", "examples")

    def run(page, path="page"):
        files, steps = read(page)
        for name, text in files.items():
            Path(name).write_text(text, "utf-8")
        scope = {"__name__": "__main__", "arena": arena}
        for step in steps:
            check(step)
            if step.runs and step.python:
                code = FewerGames().visit(ast.parse("\n" * (step.line - 1) + step.text))
                exec(compile(code, path, "exec"), scope)
            elif step.runs:
                monkeypatch.setattr("sys.stdin", io.StringIO("hint\nquit\n"))
                outcome = cli(*shlex.split(step.text, comments=True)[1:])
                assert outcome.status == 0, f"{path}:{step.line}: {step.text}\n{outcome.err}"

    return run


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.long] * (Path(page).stem in SLOW))
        for page in PAGES
        if "```" in text_of(page) and page != "docs/reference.md"  # see test_reference.py
    ],
)
def test_a_page_can_be_followed(page, follow):
    follow(text_of(page), ROOT / page)


@pytest.mark.parametrize("page", [page for page in PAGES if Path(page).stem in SLOW])
def test_a_slow_page_parses(page):
    _, steps = read(text_of(page))
    assert steps
    for step in steps:
        check(step)


@pytest.mark.parametrize(
    ("page", "complaint"),
    [
        ("```\narena train kuhn --gamez 5\n```", "--gamez"),
        ("```\narena train kuhn --set agent.hiden=[8]\n```", "hiden"),
        ("```\narena train kuhn --time soon\n```", "soon"),
        ("```\narena exploit kuhn runs/none\n```", "runs/none"),
        ("```\nmake demo\n```", "needs a mark"),
        ("```python\narena.evaluate('kuhn', ['rule', 'random']).winner\n```", "winner"),
        ("```python\narena.evaluate('kuhn', ['rule', 'random'], rounds=5)\n```", "rounds"),
        ("<!-- not run: it waits -->\n```\narena play kuhn --webb\n```", "--webb"),
        ('<!-- not run "--web": it waits -->\n```\narena play khun\n```', "khun"),
        ("<!-- not run -->\n```\narena games\n```", "unknown mark"),
        ("<!-- signatures -->\n```python\narena.load(entrant, game='kuhn')\n```", "arena.load"),
    ],
)
def test_a_mistake_on_a_page_is_found(page, complaint, follow):
    with pytest.raises(Exception, match=complaint):
        follow(page)


def test_the_names_in_running_text_exist(cli):
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    settings = re.findall(r"\b(?:agent|selfplay|train|irl)\.\w+", cli("agents").out)
    formats = re.findall(r"(?m)^\| `arena (\w+)", text_of("docs/files.md"))
    known = {
        r"`((?:agent|selfplay|train|irl)\.\w+)[`=]": {*settings, "agent.safetensors"},
        r"`arena\.(\w+)": set(dir(arena)),
        r"`arena ([a-z]+)": {*COMMANDS, *formats},
        r"(?:^|`)make ([a-z-]+)(?:`| +#|$)": set(re.findall(r"(?m)^(\S+):", text_of("Makefile"))),
        r"(?:arena-rl|'\.)\[([a-z0-9,]+)\]": set(setup["options.extras_require"]),
    }
    wrong = []
    for page in PAGES:
        text = text_of(page)
        for pattern, names in known.items():
            used = (name for found in re.findall(pattern, text, re.M) for name in found.split(","))
            wrong += [(page, name) for name in used if name not in names]
        for command, rest in re.findall(r"`arena ([a-z]+)([^`]*)`", text):
            if command in COMMANDS:
                wrong += [(page, flag) for flag in flags_in(rest) - flags_of(command)]
    assert wrong == []


def test_the_readme_is_short_and_its_links_lead_somewhere(site):
    readme = text_of("README.md")
    assert len(readme.splitlines()) <= 70
    for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", readme):
        assert (ROOT / path).is_file()
        if anchor:
            built = site / Path(path).relative_to("docs").with_suffix(".html")
            assert f'id="{anchor}"' in built.read_text("utf-8")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(folder)))
    return folder


def test_the_site_holds_all_that_it_loads_and_the_examples_that_it_links_to(site):
    page = BeautifulSoup((site / "games/deeprts.html").read_text("utf-8"), "html.parser")
    example = site / "games" / page.find("a", string="solve_deeprts.py")["href"]
    listing = BeautifulSoup(example.read_text("utf-8"), "html.parser").pre.text
    assert listing.strip() == text_of("examples/solve_deeprts.py").strip()
    loading = r"""<(?:script|link|img|iframe)\b[^>]*?\b(?:src|href)="([^"]*)"|url\(["']?([^"')]*)"""
    loaded = {
        "".join(found)
        for file in [*site.rglob("*.html"), *site.rglob("*.css")]
        for found in re.findall(loading, file.read_text("utf-8"))
    }
    assert "table.png" in loaded
    assert [address for address in loaded if re.match("(https?:)?//", address)] == []


@pytest.mark.parametrize("link", ["none.md", "index.md#none", "../examples/none.py", "../examples"])
def test_a_broken_link_stops_the_build(link, caplog):
    Path("docs").mkdir()
    shutil.copy(ROOT / "docs/hooks.py", "docs")
    shutil.copy(ROOT / "mkdocs.yml", ".")
    Path("docs/index.md").write_text(f"# Home\n\n[There]({link})\n")
    with pytest.raises(Abort):
        build(load_config("mkdocs.yml", nav=["index.md"]))
    assert link.removeprefix("index.md") in caplog.text
