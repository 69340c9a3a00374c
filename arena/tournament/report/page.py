"""The report's page. It holds its figures, and has no script."""

import base64

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from arena.tournament import prose
from arena.tournament.report.figures import margins
from arena.tournament.results import Tournament

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, ""),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(result: Tournament, figures: dict[str, str]) -> str:
    table = margins(result)
    pairs = {(pair.name, pair.rival): (pair, 1) for pair in result.pairs}
    pairs |= {(pair.rival, pair.name): (pair, -1) for pair in result.pairs}
    images = {name: base64.b64encode(svg.encode()).decode() for name, svg in figures.items()}
    return _TEMPLATES.get_template("page.html").render(
        result=result,
        prose=prose,
        pairs=pairs,
        widest=np.nanmax(table, initial=1e-12),
        images=images,
    )
