"""Renders a tree, phylogeny or model as an SVG document."""

from html import escape

from treecraft.export.diagrams.colors import BACKGROUND_COLOR
from treecraft.export.diagrams.diagram import (
    Diagram,
    Direction,
    Drawable,
    LabelFormatter,
    build_diagram,
    validate_direction,
)
from treecraft.export.diagrams.svg_elements import EMPTY_FRAGMENT, SvgFragment, render_pattern
from treecraft.export.diagrams.svg_labels import render_legend
from treecraft.export.diagrams.svg_phylogram import render_phylogram
from treecraft.export.diagrams.svg_tree import PAGE_WIDTH, render_tree
from treecraft.export.diagrams.text_metrics import FONT_FAMILY, sanitize_text
from treecraft.runtime.gc_pause import pause_gc

# Sizes are in pixels.
_DOCUMENT_MARGIN = 16
_LEGEND_BOTTOM_MARGIN = 10
_MIN_LEGEND_WRAP_WIDTH = 400


def to_svg(
    tree: Drawable,
    *,
    label: LabelFormatter | None = None,
    max_depth: int | None = None,
    direction: Direction | None = None,
) -> str:
    """Return `tree`, down to `max_depth`, as an SVG document.

    `label` converts a node's value to its text. `direction` is "down" or "right"; the default is
    "down", unless that is wider than a page and "right" is narrower.

    >>> from treecraft import Leaf, Node
    >>> ">R&amp;D</text>" in to_svg(Node("firm", [Leaf("R&D"), Leaf("sales")]))
    True
    """
    validate_direction(direction)
    with pause_gc():
        return render_document(build_diagram(tree, label, max_depth), direction).markup


def render_document(diagram: Diagram, direction: Direction | None = None) -> SvgFragment:
    """Return the `<svg>` element. Its background is opaque, so it is legible on a dark page."""
    content = _render_content(diagram, direction)
    width = content.width + 2 * _DOCUMENT_MARGIN
    height = content.height + 2 * _DOCUMENT_MARGIN
    patterns = "".join(render_pattern(entry.fill) for entry in diagram.legend if entry.fill.pattern)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONT_FAMILY}" direction="ltr" '
        f'xml:space="preserve" aria-label="{escape(sanitize_text(diagram.title))}">',
        f'{patterns}<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND_COLOR}"/>',
        content.render_at(_DOCUMENT_MARGIN, _DOCUMENT_MARGIN),
        "</svg>\n",
    ]
    return SvgFragment(width, height, "\n".join(lines))


def _render_content(diagram: Diagram, direction: Direction | None) -> SvgFragment:
    """Return the phylogram or the tree, below the legend if there is one."""
    if not diagram.nodes:
        return EMPTY_FRAGMENT
    if diagram.scale:
        return render_phylogram(diagram, diagram.scale)
    tree = render_tree(diagram, direction)
    if not diagram.legend:
        return tree
    wrap_width = min(max(tree.width, _MIN_LEGEND_WRAP_WIDTH), PAGE_WIDTH)
    legend = render_legend(diagram.legend_title, diagram.legend, diagram.legend_note, wrap_width)
    width = max(tree.width, legend.width)
    tree_top = legend.height + _LEGEND_BOTTOM_MARGIN
    markup = f"{legend.markup}\n{tree.render_at((width - tree.width) // 2, tree_top)}"
    return SvgFragment(width, tree_top + tree.height, markup)
