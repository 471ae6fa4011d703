"""Renders a tree, phylogeny or model in Graphviz's DOT language."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape

from treecraft.export.diagrams.colors import (
    BACKGROUND_COLOR,
    LINE_COLOR,
    NODE_BACKGROUND_COLOR,
    SECONDARY_TEXT_COLOR,
    TEXT_COLOR,
    compute_background_color,
    compute_border_color,
)
from treecraft.export.diagrams.diagram import (
    Diagram,
    Direction,
    Drawable,
    LabelFormatter,
    build_diagram,
    get_rank_direction,
)
from treecraft.export.diagrams.node_labels import (
    NodeLabel,
    compute_bar_pixels,
    format_detail_lines,
    wrap_edge_label,
    wrap_title,
)
from treecraft.runtime.gc_pause import pause_gc

# Sizes are in points.
_BAR_WIDTH, _BAR_HEIGHT = 96, 7
_MIN_EDGE_WIDTH, _EDGE_WIDTH_RANGE = 1, 4


def to_dot(
    tree: Drawable,
    *,
    label: LabelFormatter | None = None,
    max_depth: int | None = None,
    direction: Direction | None = None,
) -> str:
    """Return `tree`, down to `max_depth`, as source code for Graphviz's `dot`.

    `label` converts a node's value to its text. `direction` is "down" or "right".

    >>> from treecraft import Leaf, Node
    >>> print(to_dot(Node("firm", [Leaf("R&D")])).split("\\n\\n")[1])
      n0 [label="firm"]
      n1 [label="R&amp;D"]
      n0 -> n1
    }
    <BLANKLINE>
    """
    with pause_gc():
        diagram = build_diagram(tree, label, max_depth)
        return "\n".join(_generate_lines(diagram, get_rank_direction(diagram, direction)))


def _generate_lines(diagram: Diagram, rank_direction: str) -> Iterator[str]:
    font = f'fontname=Arial fontcolor="{TEXT_COLOR}"'
    background = f'bgcolor="{BACKGROUND_COLOR}"'
    node_colors = f'color="{LINE_COLOR}" fillcolor="{NODE_BACKGROUND_COLOR}"'
    yield "digraph tree {"
    yield f"  graph [rankdir={rank_direction} ordering=out {background} pad=0.2 ranksep=0.3]"
    yield f'  node [shape=box style="rounded,filled" {node_colors}]'
    yield f"  node [{font} fontsize=12 width=0.2 height=0.2]"
    yield f'  edge [{font} fontsize=11 color="{LINE_COLOR}" arrowhead=none]\n'
    for index, (node, label) in enumerate(zip(diagram.nodes, diagram.labels, strict=True)):
        format_attributes = _format_model_node if label.bar_segments else _format_plain_node
        yield f"  n{index} [{format_attributes(label)}]"
        if index:
            yield f"  n{node.parent} -> n{index}{_format_edge_attributes(label)}"
    yield "}\n"


def _format_edge_attributes(label: NodeLabel) -> str:
    if not label.edge_items:
        return ""
    text = _quote_lines(
        f" {line} " for line in wrap_edge_label(label.edge_items, label.edge_suffix)
    )
    edge_width = _MIN_EDGE_WIDTH + _EDGE_WIDTH_RANGE * label.weight_fraction
    return f" [label={text} penwidth={edge_width:.1f}]"


def _format_plain_node(label: NodeLabel) -> str:
    """Return the attributes of a node that has only text; without any, it is a point."""
    if not (label.title or label.details):
        return 'label="" shape=point width=0.06'
    return f"label={_quote_lines([*wrap_title(label), *label.details])}"


def _format_model_node(label: NodeLabel) -> str:
    """Return the attributes of a model's node: an HTML-like table of title, bar and details."""
    title = "<BR/>".join(f"<B>{_escape_text(line) or ' '}</B>" for line in wrap_title(label))
    details = "<BR/>".join(map(_escape_text, format_detail_lines(label)))
    cells = (
        f"{title} {_escape_text(label.annotation)}".rstrip(),
        _format_bar(label),
        f'<FONT POINT-SIZE="10" COLOR="{SECONDARY_TEXT_COLOR}">{details}</FONT>',
    )
    table = _format_table("".join(f"<TR><TD>{cell}</TD></TR>" for cell in cells), cell_spacing=2)
    if label.leaf_fill is None:
        return f"label=<{table}>"
    border_color = compute_border_color(label.leaf_fill)
    background_color = compute_background_color(label.leaf_fill)
    return f'label=<{table}> color="{border_color}" fillcolor="{background_color}"'


def _format_bar(label: NodeLabel) -> str:
    cells = "".join(
        f'<TD WIDTH="{right - left}" HEIGHT="{_BAR_HEIGHT}" BGCOLOR="{fill.color}"></TD>'
        for left, right, fill in compute_bar_pixels(label, _BAR_WIDTH)
    )
    return _format_table(f"<TR>{cells}</TR>", cell_spacing=0)


def _format_table(rows: str, cell_spacing: int) -> str:
    return f'<TABLE BORDER="0" CELLPADDING="0" CELLSPACING="{cell_spacing}">{rows}</TABLE>'


def _quote_lines(lines: Iterable[str]) -> str:
    return '"' + "\\n".join(map(_escape_text, lines)) + '"'


@lru_cache(maxsize=4096)
def _escape_text(line: str) -> str:
    """Escape `line`: Graphviz expands entities and \\N in both quoted and HTML-like labels."""
    return escape(line).replace("&#x27;", "'").replace("\\", "\\\\")
