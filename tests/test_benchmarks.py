"""The runner of `make bench`, and the pages that are made from its results."""

import json
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def bench(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "benchmarks")
    return __import__("bench")


def test_the_pages_hold_the_results_of_every_table(bench):
    pages = sys.modules["pages"]
    results = json.loads(pages.RESULTS.read_text("utf-8"))
    texts = [path.read_text("utf-8") for path in pages.PAGES]
    assert [pages.filled(text, results) for text in texts] == texts
    assert list(results["tables"]) == list(bench.TABLES)
    assert all(f"<!-- bench: {table} -->" in texts[-1] for table in bench.TABLES)


def test_a_stopped_run_goes_on_but_not_on_another_machine(bench, monkeypatch, tmp_path):
    measured, missing, page = [], ["c"], tmp_path / "page.md"
    page.write_text("<!-- bench: toy -->\nold\n<!-- end -->\n")

    @sys.modules["measuring"].cases("abc")
    def toy(case):
        measured.append(case)
        if measured == ["a", "b"]:
            raise KeyboardInterrupt
        if case in missing:
            raise bench.Skipped("Its peer is missing.")
        yield {"Case": case}

    monkeypatch.setattr(bench, "resolve_name", lambda name: toy)
    monkeypatch.setattr(bench, "TABLES", {"toy": "toy:toy"})
    monkeypatch.setattr(bench, "PROGRESS", tmp_path / "progress.json")
    for module in bench, sys.modules["pages"]:
        monkeypatch.setattr(module, "RESULTS", tmp_path / "results.json")
    monkeypatch.setattr("pages.PAGES", [page])
    monkeypatch.setattr(bench, "machine", lambda: machine.name)
    machine = SimpleNamespace(name="one")
    with pytest.raises(KeyboardInterrupt):
        bench.measure_all()
    machine.name = "another"
    with pytest.raises(SystemExit, match="another machine"):
        bench.measure_all()
    machine.name = "one"
    bench.measure_all()
    assert measured == ["a", "b", "b", "c"] and not bench.PROGRESS.exists()
    assert "| a |\n| b |\n\nNot measured: c. Its peer is missing." in page.read_text()
    missing.clear()
    bench.replace_table("toy")
    assert "| a |\n| b |\n| c |" in page.read_text()
    missing.append("a")
    with pytest.raises(SystemExit, match="nothing is saved"):
        bench.replace_table("toy")
    assert "| a |" in page.read_text()
    machine.name = "another"
    with pytest.raises(SystemExit, match="another machine"):
        bench.replace_table("toy")
