"""Drawing a phylogeny as text, with branch lengths to scale.

The module is not named `phylogram`, because it would then shadow the function in `treecraft.phylo`.
"""

from collections.abc import Iterator
from math import isfinite
from typing import Any, NamedTuple

from treecraft.errors import TreecraftError
from treecraft.phylo.clade import convert_to_clade
from treecraft.tree.limits import MAX_DRAWN_NODES, validate_expanded_size
from treecraft.tree.nodes import EMPTY, Tree, filter_non_empty
from treecraft.tree.terminal_text import escape_unprintable, get_box_character, get_display_width
from treecraft.tree.traversal import preorder

MIN_BRANCH_COLUMNS = 10  # Reserved for branches, even if a name then exceeds the width.
NAME_PREFIX_COLUMNS = 2  # The last character of the branch, and a space.
SCALE_BAR_FRACTION = 0.25  # Of the greatest distance from the root.
MAX_SCALE_BAR_LENGTH = 1e308  # A larger float could be rounded to infinity.


class NodeRow(NamedTuple):
    """The line of one node. Its branch spans the distances `start` to `end` from the root."""

    name: str
    start: float
    end: float
    # 1 if this row opens the vertical line of the node's parent, -1 if it closes it, otherwise 0.
    vertical_line_change: int
    child_count: int
    is_root: bool


def phylogram(tree: Tree[Any], *, width: int = 80) -> str:
    """Return `tree` drawn to scale in `width` columns, followed by a scale bar.

    >>> from treecraft.phylo import from_newick
    >>> print(phylogram(from_newick("((p:1,q:2)95:2,r:3);"), width=19))
            ┌──── p
    ┌───────┤ 95
    │       └──────── q
    ┤
    └──────────── r
    <BLANKLINE>
    ├───┤ 1
    """
    if tree is EMPTY:
        return ""
    validate_expanded_size(tree, MAX_DRAWN_NODES)
    # The root's branch is not drawn.
    lengths = [convert_to_clade(node.value).length for node in preorder(tree)][1:]
    if not all(map(isfinite, filter(None, lengths))):
        raise TreecraftError("Cannot draw tree: each length must be a finite number or None.")
    # Distances are measured in units of the longest branch, so that no sum overflows.
    unit_length = max([0.0, *filter(None, lengths)])
    rows = list(_generate_rows(tree, unit_length))
    columns_per_unit = _compute_columns_per_unit(rows, width)
    lines = list(_draw_rows(rows, columns_per_unit))
    if unit_length:
        scale_bar = _draw_scale_bar(unit_length, columns_per_unit, max(row.end for row in rows))
        lines += ["", scale_bar + _format_invalid_length_note(lengths)]
    return "\n".join(lines)


def _generate_rows(tree: Tree[Any], unit_length: float) -> Iterator[NodeRow]:
    """Yield the rows from top to bottom, with each node after the first half of its children.

    If `unit_length` is 0, every branch is one unit long.
    """
    # Each entry is a complete row, or a subtree with its row's start and vertical_line_change.
    stack: list[NodeRow | tuple[Tree[Any], float, int]] = [(tree, 0.0, 0)]
    while stack:
        if isinstance(entry := stack.pop(), NodeRow):
            yield entry
            continue
        node, start, vertical_line_change = entry
        clade, children = convert_to_clade(node.value), filter_non_empty(node.children)
        length = max(clade.length or 0.0, 0.0) / unit_length if unit_length else 1.0
        end = start if node is tree else start + length
        last_index = len(children) - 1
        entries: list[Any] = [
            (child, end, -1 if index == last_index else 1 if index == 0 else 0)
            for index, child in enumerate(children)
        ]
        name = escape_unprintable(clade.name)
        row = NodeRow(name, start, end, vertical_line_change, len(children), node is tree)
        entries.insert(len(entries) // 2, row)
        stack += reversed(entries)


def _compute_columns_per_unit(rows: list[NodeRow], width: int) -> float:
    """Return the largest scale at which every row's branch and name fit in `width` columns."""
    max_scales = (
        max(width - NAME_PREFIX_COLUMNS - get_display_width(row.name), MIN_BRANCH_COLUMNS) / row.end
        for row in rows
        if row.end
    )
    return min(max_scales, default=0.0)


def _draw_rows(rows: list[NodeRow], columns_per_unit: float) -> Iterator[str]:
    """Yield each row as text: its ancestors' vertical lines, its branch, and its name."""
    # The number of open vertical lines by column. Short branches put several in one column.
    line_counts = [0] * (round(max(row.end for row in rows) * columns_per_unit) + 1)
    for row in rows:
        left, right = round(row.start * columns_per_unit), round(row.end * columns_per_unit)
        lines_above_left, lines_above_right = line_counts[left], line_counts[right]
        line_counts[left] += row.vertical_line_change
        # An only child is drawn below its parent, so the parent opens the vertical line.
        line_counts[right] += row.child_count == 1
        text = "".join(["│" if count else " " for count in line_counts[:left]])
        if left < right:
            text += get_box_character(lines_above_left, line_counts[left], left=False, right=True)
            text += "─" * (right - left - 1)
        text += get_box_character(
            lines_above_right,
            line_counts[right],
            left=left < right or row.is_root,
            right=not row.child_count,
        )
        yield f"{text} {row.name}".rstrip()


def _draw_scale_bar(unit_length: float, columns_per_unit: float, max_distance: float) -> str:
    """Return a labeled scale bar whose length has one significant digit."""
    exact_length = min(max_distance * SCALE_BAR_FRACTION * unit_length, MAX_SCALE_BAR_LENGTH)
    length = float(f"{exact_length:.0e}") or unit_length  # exact_length can underflow to 0.
    return f"├{'─' * (round(length / unit_length * columns_per_unit) - 1)}┤ {length:g}"


def _format_invalid_length_note(lengths: list[float | None]) -> str:
    """Return a note that counts the missing or negative `lengths`, or "" if there are none."""
    invalid_count = sum(length is None or length < 0 for length in lengths)
    if not invalid_count:
        return ""
    return f"  (absent or negative, and drawn as 0: {invalid_count} of {len(lengths)} lengths)"
