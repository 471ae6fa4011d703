"""Renders a tree, phylogeny or model as a self-contained HTML page.

The page is page.html, page.css and page.js, with the diagram embedded as JSON.
"""

import json
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

from treecraft.export.diagrams.colors import CLASS_FILLS, FillStyle, get_pattern_color
from treecraft.export.diagrams.diagram import Diagram, Drawable, LabelFormatter, build_diagram
from treecraft.export.diagrams.node_labels import BarSegment, NodeLabel
from treecraft.export.diagrams.text_metrics import sanitize_text
from treecraft.export.diagrams.truncation import DiagramNode
from treecraft.export.path_conditions import (
    PathConditions,
    format_premise,
    merge_condition,
    simplify_conditions,
)
from treecraft.model.formatting import format_percentage
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model
from treecraft.runtime.gc_pause import pause_gc

_BRANCH_LENGTH_FILL = CLASS_FILLS[0]
_BAR_POSITION_DECIMALS = 4


def to_html(
    tree: Drawable,
    *,
    label: LabelFormatter | None = None,
    max_depth: int | None = None,
    title: str | None = None,
) -> str:
    """Return `tree`, down to `max_depth`, as a page with collapsible subtrees, search and rules.

    `label` converts a node's value to its text. `title` is the page's heading.

    >>> from treecraft import level_tree
    >>> "<h1>R&amp;D</h1>" in to_html(level_tree(3), title="R&D")
    True
    """
    with pause_gc():
        diagram = build_diagram(tree, label, max_depth)
        page_data = _encode_diagram(tree, diagram)
        page_json = json.dumps(page_data, separators=(",", ":"), check_circular=False)
    return Template(_read_asset("page.html")).substitute(
        title=escape(sanitize_text(diagram.title if title is None else title)),
        style=_read_asset("page.css"),
        script=_read_asset("page.js"),
        data=page_json.replace("<", "\\u003c"),  # So that no label can close the script element.
    )


def _read_asset(file_name: str) -> str:
    return (files("treecraft.export.diagrams") / file_name).read_text("utf-8")


def _encode_diagram(tree: Drawable, diagram: Diagram) -> dict[str, Any]:
    """Return the data that page.js reads. The node list is flat, as nesting would limit depth."""
    encoded_nodes = list(map(_encode_node, diagram.nodes, diagram.labels))
    diagram_type = "tree"
    if isinstance(tree, Model):
        diagram_type = "model"
        conditions = _generate_merged_conditions(tree.node_table, diagram.nodes)
        for fields, label, condition in zip(encoded_nodes, diagram.labels, conditions, strict=True):
            fields.update(_encode_model_fields(label), condition=condition)
    elif diagram.scale:
        diagram_type = "phylogeny"
        if diagram.scale.bar_length:
            _add_branch_length_bars(encoded_nodes, diagram.scale.root_distances)
    return {
        "diagramType": diagram_type,
        "legendTitle": sanitize_text(diagram.legend_title),
        "outputNames": [
            sanitize_text(output.name) for label in diagram.labels[:1] for output in label.outputs
        ],
        "legend": [(sanitize_text(text), _encode_fill(fill)) for text, fill in diagram.legend],
        "legendNote": diagram.legend_note,
        "nodes": encoded_nodes,
    }


def _encode_node(node: DiagramNode, label: NodeLabel) -> dict[str, Any]:
    """Return the fields for every type of diagram, omitting the empty ones."""
    fields: dict[str, Any] = {"parent": node.parent, "title": sanitize_text(label.title)}
    if label.edge_items:
        fields["edgeLabel"] = sanitize_text(", ".join(label.edge_items))
    if label.edge_suffix:
        fields["edgeSuffix"] = label.edge_suffix
    if label.details:
        fields["details"] = label.details
    if label.outputs:
        fields["outputValues"] = [(output.value_text, output.raw_text) for output in label.outputs]
    if node.hidden_leaf_count:
        fields["hiddenLeafCount"] = node.hidden_leaf_count
    return fields


def _encode_model_fields(label: NodeLabel) -> dict[str, Any]:
    total_weight = sum([count.weight for count in label.class_counts])
    return {
        "annotation": label.annotation,
        "leafFill": label.leaf_fill and _encode_fill(label.leaf_fill),
        "bar": list(map(_encode_bar_segment, label.bar_segments)),
        "classCounts": [
            (
                sanitize_text(class_name),
                weight_text,
                format_percentage(weight / total_weight, min_decimals=1),
                _encode_fill(fill),
            )
            for class_name, weight, weight_text, fill in label.class_counts
        ],
    }


def _add_branch_length_bars(encoded_nodes: list[dict[str, Any]], distances: list[float]) -> None:
    """Give each node except the root a bar from its parent's distance to its own."""
    for fields, distance in zip(encoded_nodes[1:], distances[1:], strict=True):
        segment = BarSegment(distances[fields["parent"]], distance, _BRANCH_LENGTH_FILL)
        fields["bar"] = [_encode_bar_segment(segment)]


def _generate_merged_conditions(
    table: NodeTable, nodes: list[DiagramNode]
) -> Iterator[tuple[str, str] | None]:
    """Yield the column and the text of each node's condition; None for the root.

    The text includes the ancestors' conditions on the same column. page.js assembles a rule from
    these, because storing every rule would be quadratic in the depth.
    """
    # For each column, the subtree end and the merged conditions of each ancestor that tests it.
    stacks: dict[str, list[tuple[int, PathConditions]]] = {}
    for node in (diagram_node.source for diagram_node in nodes):
        condition = table.conditions[node]
        if condition is None:
            yield None
            continue
        stack = stacks.setdefault(condition.column, [(table.node_count, {})])
        while stack[-1][0] <= node:
            stack.pop()
        merged_conditions = merge_condition(stack[-1][1], table, node)
        stack.append((table.subtree_ends[node], merged_conditions))
        text = format_premise(*simplify_conditions(merged_conditions))
        yield condition.column, sanitize_text(text)


def _encode_bar_segment(segment: BarSegment) -> tuple[float, float, str]:
    return (
        round(segment.start, _BAR_POSITION_DECIMALS),
        round(segment.end, _BAR_POSITION_DECIMALS),
        _encode_fill(segment.fill),
    )


def _encode_fill(fill: FillStyle) -> str:
    """Return "color", or "color pattern pattern_color" if `fill` has a pattern."""
    return f"{fill.color} {fill.pattern} {get_pattern_color(fill)}" if fill.pattern else fill.color
