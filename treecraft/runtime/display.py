"""The SVG renderer behind `_repr_svg_`, which is registered because it lives in a higher layer."""

from collections.abc import Callable
from typing import Any

_svg_renderer: Callable[[Any], str]


def register_svg_renderer(renderer: Callable[[Any], str]) -> None:
    """Make `render_svg` call `renderer`."""
    global _svg_renderer
    _svg_renderer = renderer


def render_svg(tree_or_model: Any) -> str:
    """Return the SVG that Jupyter displays for a tree or a model."""
    return _svg_renderer(tree_or_model)
