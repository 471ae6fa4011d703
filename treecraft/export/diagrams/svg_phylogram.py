"""The SVG of a phylogeny, with its branch lengths to scale. Sizes are in pixels."""

from collections.abc import Iterable, Iterator
from math import ceil

from treecraft.export.diagrams.clade_labels import PhylogenyScale
from treecraft.export.diagrams.colors import SECONDARY_TEXT_COLOR, TEXT_COLOR
from treecraft.export.diagrams.diagram import Diagram
from treecraft.export.diagrams.node_labels import DETAIL_FONT, REGULAR_FONT, NodeLabel
from treecraft.export.diagrams.svg_elements import (
    EMPTY_FRAGMENT,
    SvgFragment,
    render_text,
    render_tooltip,
)
from treecraft.export.diagrams.text_metrics import sanitize_text, truncate_text

_TREE_WIDTH = 480  # From the root to the most distant leaf.
_ROOT_BRANCH_WIDTH = 8
_LEAF_ROW_HEIGHT = 20
_INTERNAL_ROW_OVERLAP = 2  # An internal node's row is this much shorter than its name's box.
_MAX_NAME_WIDTH, _NAME_MARGIN_LEFT = 420, 5
_SCALE_BAR_HEIGHT, _SCALE_BAR_MARGIN_TOP, _SCALE_CAPTION_MARGIN_LEFT = 14, 12, 8


def render_phylogram(diagram: Diagram, scale: PhylogenyScale) -> SvgFragment:
    """Return the branches, each name to the right of its node, and the scale bar if any."""
    children = diagram.compute_children()
    names = [
        _render_name(label, is_internal=bool(node_children))
        for label, node_children in zip(diagram.labels, children, strict=True)
    ]
    x_positions = [
        round(_ROOT_BRANCH_WIDTH + _TREE_WIDTH * distance, 2) for distance in scale.root_distances
    ]
    y_positions, height = _compute_y_positions(children, names)
    elements = [_render_paths(_generate_branch_paths(children, x_positions, y_positions))]
    width = ceil(max(x_positions))
    for name, x, y in zip(names, x_positions, y_positions, strict=True):
        name_left = round(x) + _NAME_MARGIN_LEFT
        elements.append(name.render_at(name_left, round(y - name.height / 2 + 1)))
        width = max(width, name_left + name.width)
    if scale.bar_length:
        scale_bar = _render_scale_bar(scale)
        elements.append(scale_bar.render_at(_ROOT_BRANCH_WIDTH, height + _SCALE_BAR_MARGIN_TOP))
        width = max(width, _ROOT_BRANCH_WIDTH + scale_bar.width)
        height += _SCALE_BAR_MARGIN_TOP + scale_bar.height
    return SvgFragment(width, height, "\n".join(filter(None, elements)))


def _generate_branch_paths(
    children: list[list[int]], x_positions: list[float], y_positions: list[float]
) -> Iterator[str]:
    """Yield path data: a horizontal line to each node, and a vertical line joining siblings."""
    yield f"M0 {y_positions[0]}H{_ROOT_BRANCH_WIDTH}"
    for parent, siblings in enumerate(children):
        for child in siblings:
            yield f"M{x_positions[parent]} {y_positions[child]}H{x_positions[child]}"
        if siblings:
            top = min(y_positions[parent], y_positions[siblings[0]])
            yield f"M{x_positions[parent]} {top}V{y_positions[siblings[-1]]}"


def _render_name(label: NodeLabel, is_internal: bool) -> SvgFragment:
    """Return the title and details of `label` on one line."""
    font, color = (DETAIL_FONT, SECONDARY_TEXT_COLOR) if is_internal else (REGULAR_FONT, TEXT_COLOR)
    parts = label.details
    if label.title:
        parts = (truncate_text(sanitize_text(label.title), font, _MAX_NAME_WIDTH), *parts)
    line = " ".join(parts)
    if not line:
        return EMPTY_FRAGMENT
    text = render_text((line,), font, color)
    return text._replace(markup=render_tooltip([label.title, *label.edge_items]) + text.markup)


def _compute_y_positions(
    children: list[list[int]], names: list[SvgFragment]
) -> tuple[list[float], int]:
    """Return the y coordinate of each node, and the total height.

    Each leaf has a row. So does a named internal node, in the middle of its children, so that no
    branch crosses its name. An unnamed internal node is centered on its children.
    """
    y_positions, height = [0.0] * len(children), 0
    stack = [(0, False)]
    while stack:
        node, is_internal_row = stack.pop()
        if is_internal_row or not children[node]:
            row_height = _LEAF_ROW_HEIGHT
            if is_internal_row:
                row_height = names[node].height - _INTERNAL_ROW_OVERLAP
            y_positions[node] = height + row_height / 2
            height += row_height
            continue
        entries = [(child, False) for child in children[node]]
        if names[node].markup:
            entries.insert(len(entries) // 2, (node, True))
        stack += reversed(entries)
    for node in reversed(range(len(children))):
        if children[node] and not names[node].markup:
            first_child, last_child = children[node][0], children[node][-1]
            y_positions[node] = round((y_positions[first_child] + y_positions[last_child]) / 2, 1)
    return y_positions, height


def _render_scale_bar(scale: PhylogenyScale) -> SvgFragment:
    """Return a horizontal line with a tick at each end, followed by its caption."""
    bar_width = _TREE_WIDTH * scale.bar_length
    lines = _render_paths([f"M0 6H{bar_width:.2f}", "M0 3v6", f"M{bar_width:.2f} 3v6"])
    caption = render_text((scale.bar_caption,), DETAIL_FONT, SECONDARY_TEXT_COLOR)
    caption_left = round(bar_width) + _SCALE_CAPTION_MARGIN_LEFT
    markup = lines + caption.render_at(caption_left, 0)
    return SvgFragment(caption_left + caption.width, _SCALE_BAR_HEIGHT, markup)


def _render_paths(path_data: Iterable[str]) -> str:
    paths = "".join(f'<path d="{commands}"/>' for commands in path_data)
    style = f'stroke="{SECONDARY_TEXT_COLOR}" stroke-width="1.5" stroke-linecap="square"'
    return f'<g fill="none" {style}>{paths}</g>'
