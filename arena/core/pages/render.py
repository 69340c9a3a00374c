"""A report's page. It holds its figures, and has no script."""

import base64
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


class Picture(NamedTuple):
    """A figure as SVG. Shrunk to a phone's width, the text of the wide one could not be read."""

    wide: str
    narrow: str


def render(package: str, template: str, figures: dict[str, Picture], **values: Any) -> str:
    """A template of that package, which may use the layout and the macros of this one."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package, ""), PackageLoader(__package__, "")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    images = {name: Picture(*map(_address, picture)) for name, picture in figures.items()}
    return templates.get_template(template).render(images=images, **values)


def _address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
