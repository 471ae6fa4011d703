"""The "topdown" text style: the root at the top, and each parent centered over its children."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TypeAlias

from attrs import frozen

from treecraft.tree.nodes import Tree, fold_subtrees
from treecraft.tree.terminal_text import get_box_character, get_display_width, split_label_lines

SIBLING_SPACING = 2  # In terminal columns, like every width and offset in this module.


@frozen(eq=False)
class SubtreeLayout:
    """The bounding box of a subtree. Offsets are measured from its left edge."""

    label_lines: list[str]
    width: int
    center: int  # The offset of the middle of the root's label.
    children: list[tuple[int, SubtreeLayout]]  # (offset, layout) of each non-empty child.


# EMPTY has a width, so that an only child is drawn to the left or the right of its parent.
EMPTY_LAYOUT = SubtreeLayout(label_lines=[], width=1, center=0, children=[])


# For each subtree at one depth, the column of its left edge and its layout.
LevelLayout: TypeAlias = list[tuple[int, SubtreeLayout]]


def compute_level_layouts(label_tree: Tree[str]) -> list[LevelLayout]:
    """Return the layout of each level of `label_tree`, starting with the root."""
    root_layout = fold_subtrees(_compute_layout, label_tree, EMPTY_LAYOUT)
    levels = []
    level = [] if root_layout is EMPTY_LAYOUT else [(0, root_layout)]
    while level:
        levels.append(level)
        level = [
            (left + offset, child) for left, layout in level for offset, child in layout.children
        ]
    return levels


def estimate_topdown_characters(levels: list[LevelLayout]) -> int:
    """Return the size of the text if each level has two lines, which end at its last node."""
    return sum(2 * (left + layout.center) for left, layout in (level[-1] for level in levels))


def render_topdown_lines(levels: list[LevelLayout]) -> Iterator[str]:
    """Yield, for each of `levels`, its label lines and then a line of connectors."""
    for level in levels:
        for line_index in range(max(len(layout.label_lines) for _, layout in level)):
            yield _join_segments(_draw_label(left, layout, line_index) for left, layout in level)
        connectors = [_draw_connector(left, layout) for left, layout in level if layout.children]
        if connectors:
            yield _join_segments(connectors)


def _compute_layout(node: Tree[str], children: tuple[SubtreeLayout, ...]) -> SubtreeLayout:
    """Return the layout of `node`, given the layouts of its `children`."""
    label_lines = split_label_lines(node.value)
    label_width = max(1, *map(get_display_width, label_lines))
    *offsets, end = accumulate((child.width + SIBLING_SPACING for child in children), initial=0)
    children_center = 0
    if children:
        children_center = (children[0].center + offsets[-1] + children[-1].center) // 2
    center = max(children_center, (label_width - 1) // 2)
    shift = center - children_center  # A wide label moves the children to the right.
    positioned_children = [
        (offset + shift, child)
        for offset, child in zip(offsets, children, strict=True)
        if child is not EMPTY_LAYOUT
    ]
    width = max(shift + end - SIBLING_SPACING, center + label_width // 2 + 1)
    return SubtreeLayout(label_lines, width, center, positioned_children)


def _draw_label(left: int, layout: SubtreeLayout, line_index: int) -> tuple[int, str]:
    """Return the start column and the text of line `line_index` of a label."""
    if line_index < len(layout.label_lines):
        text = layout.label_lines[line_index]
    else:  # Another label on this level has more lines.
        text = "│" if layout.children else ""
    return left + layout.center - max(get_display_width(text) - 1, 0) // 2, text


def _draw_connector(left: int, layout: SubtreeLayout) -> tuple[int, str]:
    """Return the start column and the text of the line that joins a node to its children."""
    child_centers = {offset + child.center for offset, child in layout.children}
    first, last = min(layout.center, *child_centers), max(layout.center, *child_centers)
    return left + first, "".join(
        get_box_character(x == layout.center, x in child_centers, x > first, x < last)
        for x in range(first, last + 1)
    )


def _join_segments(segments: Iterable[tuple[int, str]]) -> str:
    """Return a line that contains each `(start_column, text)` of `segments`."""
    parts, end_column = [], 0
    for start_column, text in segments:
        parts.append(" " * (start_column - end_column) + text)
        end_column = start_column + get_display_width(text)
    return "".join(parts).rstrip()
