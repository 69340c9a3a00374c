"""What is public keeps working in later releases."""

import re
from functools import cache
from pathlib import Path

import pytest
import surface

import arena

DOCS = Path(__file__).parents[2] / "docs"
_present = cache(surface.present)


@pytest.fixture
def present():
    """Within a test, where no name that another has registered is in sight."""
    return _present()


def test_nothing_public_is_removed_or_changed(present):
    gone = sorted(surface.listed() - present)
    assert not gone, "Users rely on these. Put them back:\n" + "\n".join(gone)


def test_what_is_added_is_listed(present):
    new = sorted(present - surface.listed())
    advice = "If these are meant to stay for good, run `python tests/support/surface.py`:\n"
    assert not new, advice + "\n".join(new)


def test_the_manual_has_each_name_and_no_other():
    named = set(re.findall(r"\barena\.([A-Za-z]\w*)", (DOCS / "reference.md").read_text()))
    assert named == set(arena.__all__)


def test_the_manual_has_each_flag_and_no_other(present):
    flags = set(re.findall(r"^command .*?(--[\w-]+)", "\n".join(present), re.M))
    assert set(re.findall(r"--[a-z][\w-]*", (DOCS / "cli.md").read_text())) == flags | {"--help"}
