"""MkDocs hooks: a file outside docs/ that the manual links to becomes a page of the site.

So one relative link works both in a checkout and in the built manual. A link to a file that does
not exist is left alone, for the strict build to refuse.
"""

import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
_UPWARD = re.compile(r"(?<=\]\()\.\./[^)\s]+(?=\))")
_SOURCES = "source"


def on_files(files, config):
    linked = {
        _outside(page, link)
        for page in files.documentation_pages()
        for link in _UPWARD.findall(page.content_string)
    }
    for name in sorted(linked - {None}):
        listing = f"# `{name}`\n\n````\n{(ROOT / name).read_text('utf-8')}\n````\n"
        files.append(
            File.generated(
                config,
                f"{_SOURCES}/{name}.md",
                content=listing,
                inclusion=InclusionLevel.NOT_IN_NAV,
            )
        )
    return files


def on_page_markdown(markdown, page, **_):
    def inward(link):
        name = _outside(page.file, link[0])
        top = "../" * page.file.src_uri.count("/")
        return f"{top}{_SOURCES}/{name}.md" if name else link[0]

    return markdown if page.file.generated_by else _UPWARD.sub(inward, markdown)


def _outside(page, link):
    """The file's name in the repository; None unless it is there, and outside docs/."""
    target = ((DOCS / page.src_uri).parent / link).resolve()
    found = target.is_file() and target.is_relative_to(ROOT) and not target.is_relative_to(DOCS)
    return target.relative_to(ROOT).as_posix() if found else None
